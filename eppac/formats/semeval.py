"""SemEval-2010 Task 8: a sentence with <e1> and <e2> tags, in the task's text files or in a column."""

import re
from collections.abc import Iterator

from eppac.formats import columns
from eppac.formats.context import Context, PlacedRow, Row, bad_row, other_fields
from eppac.formats.pair_rows import pair_fields
from eppac.formats.text_files import UNDECODABLE, is_undecodable
from modeling_eppac.errors import EppacError

_EXAMPLE_START = re.compile(r'\s*(\d+)\s+"')
_TAG = re.compile(r"(</?e[12]>)")


def starts_example(line: str) -> bool:
    return _EXAMPLE_START.match(line) is not None and _TAG.search(line) is not None


def examples(lines: Iterator[str], name: str) -> Iterator[PlacedRow]:
    """Read the task's files: a numbered sentence in quotes, then a label and a comment if there are any."""
    place, block = "", list[str]()
    for number, line in enumerate(lines, 1):
        if _EXAMPLE_START.match(line):
            if block:
                yield _example(place, block)
            place, block = f"{name}, line {number}", []
        if line.strip():
            block.append(line.strip())
    yield _example(place, block)


def _example(place: str, block: list[str]) -> PlacedRow:
    id_, sentence = block[0].split(maxsplit=1)
    labels = [line for line in block[1:] if not line.startswith("Comment")]
    if is_undecodable("".join(block)):
        return bad_row(place, UNDECODABLE)
    if not sentence.endswith('"') or len(labels) > 1:
        return bad_row(place, 'expected a numbered sentence in quotes, one label line and a "Comment:" line.')
    return place, {"id": id_, "sentence": sentence[1:-1], "relation": labels[0] if labels else None}


def matches(row: Row, context: Context) -> bool:
    headers = columns.candidates(row, context.options.columns).get("text", ())
    return any(isinstance(row[header], str) and _TAG.search(row[header]) for header in headers)


def convert(row: Row, context: Context) -> Iterator[Row]:
    found = columns.assign(row, context.options.columns)
    parts = _TAG.split(row[found["text"]])
    tags = parts[1::2]
    if sorted(tags) != ["</e1>", "</e2>", "<e1>", "<e2>"]:
        raise EppacError(f"the sentence needs <e1>...</e1> and <e2>...</e2> once each, but has {tags!r:.80}.")
    offsets = {tag: len("".join(parts[: 2 * index + 1 : 2])) for index, tag in enumerate(tags)}
    entities = [{"start": offsets[f"<{name}>"], "end": offsets[f"</{name}>"]} for name in ("e1", "e2")]
    label = row[found["label"]] if "label" in found else None
    used = [found["text"], found.get("label", "")]
    yield other_fields(row, used) | pair_fields("".join(parts[::2]), entities, label, context)
