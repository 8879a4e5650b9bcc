"""Rows that have only a text. A tagger finds their entities."""

from collections.abc import Iterator

from eppac.formats import columns
from eppac.formats.context import Context, Row, other_fields
from modeling_eppac.errors import EppacError
from modeling_eppac.records import parse_text

NEEDS_TAGGER = (
    "this text comes with no entities. To find them, add a tagger: "
    'eppac predict MODEL FILE --ner dslim/bert-base-NER, or ner="dslim/bert-base-NER" in Python.'
)
_RECORD_FIELDS = ("text", "entities", "relations", "pairs")


def has_only_text(row: Row, context: Context) -> bool:
    return row.get("entities") is None and bool(_text_columns(row, context))


def matches(row: Row, context: Context) -> bool:
    return context.has_tagger and has_only_text(row, context)


def convert(row: Row, context: Context) -> Iterator[Row]:
    headers = _text_columns(row, context)
    if not headers:
        raise EppacError('the row has no "text". Add one, or name its field with --column text=NAME.')
    column = "text" if "text" in headers else headers[0]
    if len(headers) > 1 and column != "text":
        raise EppacError(f"each of {headers} could be the text. Choose with --column text=NAME.")
    fields = other_fields(row, [column])
    for key in _RECORD_FIELDS:
        if (value := fields.pop(key, None)) is not None:
            context.note(f'kept the field "{key}" as "input_{key}", since a record has its own')
            fields[f"input_{key}"] = value
    yield {**fields, "text": parse_text(row[column]), "entities": []}


def _text_columns(row: Row, context: Context) -> list[str]:
    return columns.candidates(row, context.options.columns).get("text", [])
