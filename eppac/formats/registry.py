"""The formats by name, and which of them a row is in."""

from collections.abc import Iterator
from typing import Protocol

from eppac.formats import (
    brat,
    doccano,
    dygie,
    label_studio,
    opennre,
    own_records,
    prodigy,
    semeval,
    spert,
    table,
    tacred,
    untagged,
)
from eppac.formats.context import Context, Row
from modeling_eppac.errors import EppacError


class Format(Protocol):
    def matches(self, row: Row, context: Context) -> bool: ...

    def convert(self, row: Row, context: Context) -> Iterator[Row]: ...


# The first that matches wins, so a format comes before any whose fields it also has.
FORMATS: dict[str, Format] = {
    "doccano": doccano,
    "spert": spert,
    "records": own_records,
    "tacred": tacred,
    "opennre": opennre,
    "dygie": dygie,
    "label-studio": label_studio,
    "prodigy": prodigy,
    "brat": brat,
    "table": table,
    "semeval": semeval,
    "text": untagged,
}


def detect(row: Row, context: Context) -> str | None:
    if "vertexSet" in row:
        raise EppacError(
            f"{context.place}: this is DocRED, whose relations join clusters of mentions. That is not supported: "
            "choose a mention for each end of a relation, and write records."
        )
    if untagged.matches(row, context) and "entities" in row:  # A column with gaps leaves null.
        return "text"
    return next((name for name, format_ in FORMATS.items() if format_.matches(row, context)), None)


def describe_unknown(row: Row, context: Context) -> str:
    if {"text", "tokens", "entities"} <= row.keys():
        return "these offsets might count characters or tokens. Say which with --format records or --format spert."
    if not context.labelled and untagged.has_only_text(row, context):
        return (
            f"{untagged.NEEDS_TAGGER} If it is a table that names a subject and an object, "
            "say which columns do with --column ROLE=NAME."
        )
    return (
        f'the fields {list(row)[:12]!r:.400} fit no format. A record needs "text" and "entities". A table needs '
        "a text, a subject and an object column; name yours with --column ROLE=NAME."
    )
