"""Flattens prediction records into triples, each with the sentence that supports it."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from eppac.formats.context import other_fields
from eppac.formats.json_lines import json_line
lazy from modeling_eppac.sentences import sentence_starts

# Text with no sentence boundaries would otherwise be repeated whole in every row.
_MAX_CONTEXT = 500


class Triple(NamedTuple):
    """`record` counts the answered records from 1. The offsets are into that record's text."""

    record: int
    id: str | None
    subject: str
    subject_type: str | None
    relation: str
    object: str
    object_type: str | None
    score: float
    evidence: str
    subject_start: int
    subject_end: int
    object_start: int
    object_end: int
    other_fields: str | None


def triples(predictions: Iterable[Mapping[str, Any]]) -> Iterator[Triple]:
    for number, prediction in enumerate(predictions, 1):
        if not prediction["relations"]:
            continue
        text, id_ = prediction["text"], prediction.get("id")
        bounds = [*sentence_starts(text), len(text)]
        others = other_fields(prediction, ("id", "text", "entities", "relations", "pairs"))
        for relation in prediction["relations"]:
            subject, object_ = (prediction["entities"][relation[role]] for role in ("subject", "object"))
            subject_type, object_type = relation["route"] or (subject.get("type"), object_.get("type"))
            start, end = min(subject["start"], object_["start"]), max(subject["end"], object_["end"])
            first = max(bounds[bisect_right(bounds, start) - 1], start - _MAX_CONTEXT)
            last = min(bounds[bisect_left(bounds, end)], end + _MAX_CONTEXT)
            yield Triple(
                record=number,
                id=None if id_ is None else _as_text(id_),
                subject=text[subject["start"] : subject["end"]],
                subject_type=subject_type and _as_text(subject_type),
                relation=relation["label"],
                object=text[object_["start"] : object_["end"]],
                object_type=object_type and _as_text(object_type),
                score=relation["score"],
                evidence=text[first:last].strip(),
                subject_start=subject["start"],
                subject_end=subject["end"],
                object_start=object_["start"],
                object_end=object_["end"],
                other_fields=_as_text(others) if others else None,
            )


def _as_text(value: Any) -> str:
    """Only the text is known to be free of halves of surrogate pairs, which no file can hold."""
    encoded = value.encode(errors="backslashreplace") if isinstance(value, str) else json_line(value)[:-1]
    return encoded.decode()
