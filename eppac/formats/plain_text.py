"""Rows from running text: one for each paragraph, line or file."""

import logging
from collections.abc import Iterable, Iterator
from pathlib import Path

from eppac.formats.context import PlacedRow, bad_row
from eppac.formats.options import ReadOptions
from eppac.formats.text_files import UNDECODABLE, is_undecodable, read_lines
from modeling_eppac.errors import EppacError
from modeling_eppac.records import MAX_TEXT_LENGTH

logger = logging.getLogger(__name__)

TEXT_UNITS = ("paragraph", "line", "file")
_SUFFIXES = (".txt", ".md")
_LONG_PARAGRAPH_LINES = 100


def text_rows(lines: Iterable[str], name: str, options: ReadOptions, id_prefix: str = "") -> Iterator[PlacedRow]:
    # Paragraphs are the default because a line may end in mid-sentence.
    unit, has_warned = options.text_unit or "paragraph", False
    for number, passage in _passages(lines, name, unit):
        place, text = f"{name}, line {number}", "".join(passage)
        if len(passage) > _LONG_PARAGRAPH_LINES and not (options.text_unit or has_warned):
            has_warned = True
            message = "%s: a paragraph has %d lines. If each is a text of its own, add --text-unit line."
            logger.warning(message, place, len(passage))
        row = {"id": f"{id_prefix or name}:{number}", "text": text if unit == "file" else text.rstrip("\r\n")}
        yield bad_row(place, UNDECODABLE, row) if is_undecodable(text) else (place, row)


def folder_rows(folder: Path, options: ReadOptions) -> Iterator[PlacedRow]:
    names = sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*") if not path.is_dir())
    visible = [name for name in names if "/." not in f"/{name}"]
    texts = [name for name in visible if name.lower().endswith(_SUFFIXES)]
    if not texts:
        raise EppacError(f"{folder}: this folder has no .txt, .md or brat .ann files. Name the data files in it.")
    if others := set(visible).difference(texts):
        logger.warning(
            "%s: left out %d file(s) that are not .txt or .md, such as %s.", folder, len(others), min(others)
        )
    for name in texts:
        path = str(folder / name)
        try:
            yield from text_rows(read_lines(path, options.encoding), path, options, id_prefix=name)
        except OSError as error:
            yield bad_row(path, f"cannot read this file ({error.strerror}). Mend or remove it.")


def _passages(lines: Iterable[str], name: str, unit: str) -> Iterator[tuple[int, list[str]]]:
    """Give the lines of each passage, and the number of its first."""
    first, passage, length = 1, list[str](), 0
    for number, line in enumerate(lines, 1):
        line = line.removeprefix("\ufeff") if number == 1 else line
        belongs = unit == "file" or bool(line.strip())
        if passage and (unit == "line" or not belongs):
            yield first, passage
            passage, length = [], 0
        if belongs:
            first = first if passage else number
            passage.append(line)
            length += len(line)
        if length > MAX_TEXT_LENGTH and len(passage) > 1:
            raise EppacError(
                f"{name}, line {first}: this {unit} has over {MAX_TEXT_LENGTH:,} characters, the limit. "
                "Split it, or add --text-unit line."
            )
    if passage:
        yield first, passage
