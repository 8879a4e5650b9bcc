"""brat standoff: a .txt and an .ann file for each document, character offsets with an exclusive end."""

import logging
import re
from collections.abc import Iterator, Mapping
from itertools import pairwise, permutations
from pathlib import Path
from typing import Any

from eppac.formats.context import Context, PlacedRow, Row, bad_row
from eppac.formats.exports import index_ids, link, same_words
from eppac.formats.text_files import read_text
from modeling_eppac.errors import EppacError

logger = logging.getLogger(__name__)

MAX_EQUIVALENT_SPANS = 500

_LINES = {
    "T": re.compile(r"(T\S*)\s+(\S+) (\d+ \d+(?:;\d+ \d+)*)(?:\s(.*))?"),
    "R": re.compile(r"R\S*\s+(\S+) (\S+):(\S+) (\S+):(\S+)(?:\t.*)?"),
    "E": re.compile(r"(E\S*)\s+\S+:(\S+).*"),
    "*": re.compile(r"\*\s+(\S+) ([^\t]+).*"),
}
_UNREAD_KINDS = "AMN#"


def documents(path: Path, encoding: str) -> Iterator[PlacedRow]:
    # Hidden files are the leftovers of editors and archivers, such as ._news.ann.
    files = sorted(path.rglob("[!.]*.ann")) if path.is_dir() else [path]
    if not files:
        raise EppacError(f"{path}: this folder has no brat .ann files. Name one data file in it.")
    if lonely := [text for text in sorted(path.rglob("[!.]*.txt")) if not text.with_suffix(".ann").exists()]:
        logger.warning("%s: left out %d .txt file(s) with no .ann file, such as %s.", path, len(lonely), lonely[0])
    for file in files:
        name = (file.relative_to(path) if path.is_dir() else Path(file.name)).with_suffix("").as_posix()
        try:
            text, standoff = (read_text(str(file.with_suffix(suffix)), encoding) for suffix in (".txt", ".ann"))
            yield str(file), {"id": name, "text": text, "standoff": standoff}
        except EppacError as error:
            yield str(file), error
        except OSError as error:
            yield bad_row(str(file), f"cannot read {error.filename} ({error.strerror}).")


def matches(row: Row, context: Context) -> bool:
    return "standoff" in row and "text" in row


def convert(row: Row, context: Context) -> Iterator[Row]:
    lines = _parse(row["standoff"], context)
    entities = [_entity(row["text"], *fields, context=context) for fields in lines["T"]]
    indices = index_ids(id_ for _, id_, *_ in lines["T"])
    for _, event, trigger in lines["E"]:
        context.note("left out an event's arguments; its trigger is an entity, and stands for it in relations")
        if trigger in indices:
            indices[event] = indices[trigger]
    relations = _relations(lines, indices, context) if context.labelled else []
    yield {"id": row["id"], "text": row["text"], "entities": entities, "relations": relations}


def _parse(standoff: str, context: Context) -> dict[str, list[tuple[Any, ...]]]:
    """Give each kind's lines, as their number and their fields."""
    lines: dict[str, list[tuple[Any, ...]]] = {kind: [] for kind in _LINES}
    for number, line in enumerate(map(str.strip, re.split(r"\r\n?|\n", standoff.removeprefix("\ufeff"))), 1):
        if not line:
            continue
        if line[0] in _UNREAD_KINDS and "\t" in line:
            context.note("left out an attribute, a normalisation or a note")
        elif line[0] in _LINES and (match := _LINES[line[0]].fullmatch(line)):
            lines[line[0]].append((number, *match.groups()))
        else:
            raise EppacError(f"line {number} is not a brat annotation: {line!r:.80}. Mend or remove it.")
    return lines


def _entity(text: str, number: int, id_: str, kind: str, offsets: str, claimed: str | None, *, context: Context) -> Row:
    parts = sorted((int(start), int(end)) for start, end in map(str.split, offsets.split(";")))
    if claimed is not None and not same_words(_covered(text, parts), claimed):
        remedy = "Count characters, with an exclusive end."
        if same_words(_covered(text.removeprefix("\ufeff").replace("\r\n", "\n"), parts), claimed):
            remedy = "The .txt file has gained CRLF line ends or a byte-order mark. Save it with LF and no mark."
        raise EppacError(f"line {number}: {id_} covers {_covered(text, parts)!r:.80}, not {claimed!r:.80}. {remedy}")
    # brat also cuts a span at each line break, and joining those parts changes nothing.
    if any(text[end:start].strip() for (_, end), (start, _) in pairwise(parts)):
        context.note("widened a discontinuous span to cover its gaps")
    return {"start": parts[0][0], "end": max(end for _, end in parts), "type": kind, "id": id_}


def _covered(text: str, parts: list[tuple[int, int]]) -> str:
    return " ".join(text[start:end] for start, end in parts)


def _relations(lines: Mapping[str, list[tuple[Any, ...]]], indices: Mapping[str, int], context: Context) -> list[Row]:
    arcs = [
        (number, *((second, first) if (first_role, second_role) == ("Arg2", "Arg1") else (first, second)), label)
        for number, label, first_role, first, second_role, second in lines["R"]
    ]
    for number, label, listed in lines["*"]:
        members = dict.fromkeys(listed.split())
        if len(members) > MAX_EQUIVALENT_SPANS:
            raise EppacError(f"line {number} joins more than {MAX_EQUIVALENT_SPANS} spans, the limit. Split the text.")
        context.note("turned an equivalence set into a relation on each of its pairs, both ways")
        arcs += [(number, *ends, label) for ends in permutations(members, 2)]
    relations: list[Row] = []
    for number, subject, object_, label in arcs:
        try:
            relations.append(link(indices, subject, object_, label))
        except EppacError as error:
            raise EppacError(f"line {number}: {error}") from None
    return relations
