"""What the exports of annotation tools share: spans with ids, and offsets that a browser counted."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from eppac.formats.context import Context, Row
from modeling_eppac.errors import EppacError
from modeling_eppac.records import parse_text

_TWO_UNIT_CHARACTER = re.compile("[\U00010000-\U0010ffff]")


def index_ids(ids: Iterable[Any]) -> dict[Any, int]:
    indices: dict[Any, int] = {}
    for index, id_ in enumerate(ids):
        if indices.setdefault(id_, index) != index and id_ is not None:
            raise EppacError(f"two spans have the id {id_!r:.60}. Give each its own.")
    return indices


def link(indices: Mapping[Any, int], subject_id: Any, object_id: Any, label: Any) -> dict[str, Any]:
    for id_ in (subject_id, object_id):
        if id_ is None or id_ not in indices:
            raise EppacError(f"a relation {label!r:.60} refers to {id_!r:.60}, but no span has that id. Remove it.")
    return {"subject": indices[subject_id], "object": indices[object_id], "label": label}


def same_words(covered: str, claimed: str) -> bool:
    """Tools collapse the white space in a span's text, or write a line break as a backslash and an n."""
    return covered.replace("\\n", " ").split() == claimed.replace("\\n", " ").split()


def checked_spans(text: str, spans: Sequence[Row], context: Context, evidence: Sequence[Row] = ()) -> list[Row]:
    """Give spans in characters. One that disagrees with its text keeps that text, for `parse_record` to refuse."""
    for span in spans:
        if type(span["start"]) is not int or type(span["end"]) is not int:
            raise EppacError(f"a span has the offsets ({span['start']!r:.20}, {span['end']!r:.20}). Give integers.")
    wide = [match.start() + seen for seen, match in enumerate(_TWO_UNIT_CHARACTER.finditer(parse_text(text)))]
    if (
        wide
        and any(span["end"] > wide[0] for span in spans)
        and _counts_utf16(text, wide, [*spans, *evidence], context)
    ):
        context.note("read offsets as UTF-16 units, as browsers count them")
        spans = _from_utf16(spans, wide)
    return [{key: span[key] for key in span if key != "text"} if _fits(text, span) else span for span in spans]


def _counts_utf16(text: str, wide: list[int], spans: Sequence[Row], context: Context) -> bool:
    if context.options.offset_unit:
        return context.options.offset_unit == "utf-16"
    as_characters, as_utf16 = (all(_fits(text, s) for s in reading) for reading in (spans, _from_utf16(spans, wide)))
    if as_characters and as_utf16:
        raise EppacError(
            f"the character {text[wide[0]]!r} at {wide[0]} takes two UTF-16 units, and no span's text shows whether "
            "the offsets count characters or those units, as browsers do. Say which with --offset-unit."
        )
    return as_utf16


def _from_utf16(spans: Sequence[Row], wide: list[int]) -> list[Row]:
    """`wide` has the UTF-16 offset of each character that takes two units."""
    return [{**span, **{key: span[key] - bisect_left(wide, span[key]) for key in ("start", "end")}} for span in spans]


def _fits(text: str, span: Row) -> bool:
    return span.get("text") is None or same_words(text[span["start"] : span["end"]], span["text"])
