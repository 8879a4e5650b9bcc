"""Rows from JSON Lines, from a JSON array, or from indented objects that follow each other."""

import json
import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice, tee
from typing import Any

from eppac.formats.context import PlacedRow, bad_row
from eppac.formats.text_files import UNDECODABLE, is_undecodable
from modeling_eppac.errors import EppacError

MAX_NESTING = 64
_TOO_DEEP = f"the JSON is nested more than {MAX_NESTING} levels deep, which is the limit. Flatten it."
_SPACE = re.compile(r"\s*")
_SEPARATOR = re.compile(r"\s*,?\s*")


def json_rows(lines: Iterator[str], name: str) -> Iterator[PlacedRow]:
    lines, ahead = tee(lines)
    is_json_lines = _has_a_row_per_line(line for line in ahead if line.strip())
    del ahead  # or `tee` would keep every line for it
    if not is_json_lines:
        yield from _document_rows("".join(lines), name)
        return
    for number, line in enumerate(lines, 1):
        if line.strip():
            place = f"{name}, line {number}"
            try:
                yield place, _checked(_DECODER.decode(line.rstrip()), line)
            except (ValueError, RecursionError) as error:
                yield bad_row(place, _describe(error), line.rstrip("\r\n"))


def _has_a_row_per_line(lines: Iterator[str]) -> bool:
    first = next(lines, "").strip()
    if first.startswith("["):
        return False
    try:
        json.loads(first)
    except ValueError, RecursionError:
        # Either a broken row or the start of an indented one.
        return "}{" not in first and all(line.startswith("{") for line in islice(lines, 1))
    return True


def _document_rows(document: str, name: str) -> Iterator[PlacedRow]:
    """Decode a value at a time, to learn the line that each starts on."""
    position = _skip(_SPACE, document, 0)
    in_array = document.startswith("[", position)
    position = _skip(_SPACE, document, position + in_array)
    line, counted, item = 1, 0, 0
    while position < len(document) and not (in_array and document[position] == "]"):
        line, counted, item = line + document.count("\n", counted, position), position, item + 1
        place = f"{name}, line {line}" + (f", item {item}" if in_array else "")
        try:
            value, end = _DECODER.raw_decode(document, position)
        except (ValueError, RecursionError) as error:
            raise EppacError(f"{name}, line {getattr(error, 'lineno', line)}: {_describe(error)}") from None
        try:
            yield place, _checked(value, document[position:end])
        except EppacError as error:
            yield bad_row(place, error, document[position:end])
        position = _skip(_SEPARATOR, document, end)
    if in_array and document[position:].strip() != "]":
        raise EppacError(f'{name}: the file must be one JSON array that ends with "]". Is it cut off, or two in one?')


def _skip(pattern: re.Pattern[str], document: str, position: int) -> int:
    match = pattern.match(document, position)
    return match.end() if match else position


def _checked(value: Any, source: str) -> Any:
    if is_undecodable(source):
        raise EppacError(UNDECODABLE)
    if source.count("[") + source.count("{") > MAX_NESTING:
        level = [value]
        for _ in range(MAX_NESTING):
            level = [child for child in chain.from_iterable(map(_children, level)) if type(child) in (dict, list)]
        if level:
            raise EppacError(_TOO_DEEP)
    return value


def _children(value: Any) -> Iterable[Any]:
    return value.values() if isinstance(value, dict) else value


def _describe(error: Exception) -> str:
    if isinstance(error, json.JSONDecodeError):
        return f"the JSON is broken at column {error.colno} ({error.msg.removesuffix(' at')}). Mend or remove the row."
    return _TOO_DEEP if isinstance(error, RecursionError) else str(error)


def _without_repeated_keys(items: list[tuple[str, Any]]) -> dict[str, Any]:
    fields = dict(items)
    if len(fields) < len(items):
        repeated = next(key for key, _ in items if fields.pop(key, fields) is fields)
        raise EppacError(f"the key {repeated!r:.60} occurs twice in one object. Keep one.")
    return fields


_DECODER = json.JSONDecoder(object_pairs_hook=_without_repeated_keys)
