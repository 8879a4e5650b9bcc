"""Turns any source into rows, each with its place, without asking what their fields mean."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

from eppac.formats import brat, plain_text, semeval
from eppac.formats.arrow_rows import dataset_rows, parquet_rows, stored_dataset_rows
from eppac.formats.context import PlacedRow, bad_row
from eppac.formats.delimited_rows import delimited_rows, is_header
from eppac.formats.json_rows import json_rows
from eppac.formats.options import ReadOptions, StrPath
from eppac.formats.text_files import UNDECODABLE, is_undecodable, read_lines
from modeling_eppac.errors import EppacError
lazy from eppac.formats.excel_rows import excel_rows  # openpyxl is slow to import

type Source = StrPath | Iterable[Mapping[str, Any] | str]

_HUB_ID = re.compile(r"\w[\w.-]*/[\w.-]+")
_DATA_SUFFIXES = frozenset({".json", ".jsonl", ".csv", ".tsv"})
_FILE_SUFFIXES = _DATA_SUFFIXES | {".txt", ".xlsx", ".parquet", ".ann"}
_JSON_START = re.compile(r"\s*(\{|\[\s*(\{|\[|\]|$))")
# Prose may start with a bracket too, as in [[Oslo]] or {{Infobox.
_SURE_JSON_START = re.compile(r'\s*(\[\s*)?(\{\s*["}]|[{[]\s*$|\[\s*\]\s*$)')


def source_name(source: Source) -> str:
    if isinstance(source, str | os.PathLike):
        return "stdin" if source == "-" else os.fspath(source)
    return "the data"


def iter_rows(source: Source, options: ReadOptions, may_be_prose: bool = False) -> Iterator[PlacedRow]:
    """Yield `(place, row)`, or `(place, error)` for a bad row. A source that cannot be read at all raises."""
    for place, row in _raw_rows(source, options, may_be_prose):
        if isinstance(row, Mapping | EppacError):
            yield place, row
        elif may_be_prose and isinstance(row, str):
            yield place, {"text": row}
        else:
            yield bad_row(place, f"expected an object with named fields, found {row!r:.60}.", row)


def _raw_rows(source: Source, options: ReadOptions, may_be_prose: bool) -> Iterable[tuple[str, Any]]:
    if isinstance(source, str | os.PathLike):
        return _named_rows(source, options, may_be_prose)
    if any(kind.__module__.startswith("datasets.") for kind in type(source).__mro__):
        return dataset_rows(source, source_name(source), options)
    if isinstance(source, Mapping) or not isinstance(source, Iterable):
        raise EppacError(f"expected a path, a data set or a list of rows, found a {type(source).__name__}.")
    return ((f"row {number}", row) for number, row in enumerate(source, 1))


def _named_rows(source: StrPath, options: ReadOptions, may_be_prose: bool) -> Iterable[PlacedRow]:
    name = os.fspath(source)
    if not Path(name).exists() and (match := re.fullmatch(r"(.{2,}):([^/\\:]+)", name)):
        name, options = match[1], replace(options, split=match[2])
        if Path(name).is_file() and not name.lower().endswith(".xlsx"):
            raise EppacError(f"{name} has no splits or sheets. Leave out :{match[2]}.")
    path = Path(name)
    if name == "-":
        return _text_rows(name, options, may_be_prose)
    if path.exists():
        return _local_rows(path, options, may_be_prose)
    if isinstance(source, str) and _HUB_ID.fullmatch(name) and not _looks_local(path):
        return stored_dataset_rows(name, options)
    raise EppacError(f"{source}: there is no such file or folder. A Hub data set is named as owner/name.")


def _looks_local(path: Path) -> bool:
    return path.suffix.lower() in _FILE_SUFFIXES or path.parent.is_dir()


def _local_rows(path: Path, options: ReadOptions, may_be_prose: bool) -> Iterable[PlacedRow]:
    if path.is_dir() and any((path / marker).exists() for marker in ("dataset_dict.json", "state.json")):
        return stored_dataset_rows(str(path), options)
    if path.is_dir() and may_be_prose and (options.text_unit or not any(path.rglob("[!.]*.ann"))):
        return plain_text.folder_rows(path, options)
    if path.is_dir() or path.suffix == ".ann":
        return brat.documents(path, options.encoding)
    signature = b""
    if path.is_file():  # What is read from a pipe cannot be read again.
        with path.open("rb") as file:
            signature = file.read(4)
    if signature == b"PAR1" or path.suffix.lower() == ".parquet":
        return parquet_rows(str(path))
    if signature == b"PK\x03\x04" or path.suffix.lower() in (".xlsx", ".xls"):
        return excel_rows(str(path), options)
    return _text_rows(str(path), options, may_be_prose)


def _text_rows(path: str, options: ReadOptions, may_be_prose: bool) -> Iterable[PlacedRow]:
    name, lines, top = source_name(path), read_lines(path, options.encoding), []
    for line in lines:
        top.append(line.removeprefix("\ufeff"))
        if top[-1].strip():
            break
    else:
        return ()
    first, lines = top[-1], chain(top, lines)
    if may_be_prose and _is_prose(first, path, options):
        return plain_text.text_rows(lines, name, options)
    if _JSON_START.match(first) and "\x00" not in first:
        return json_rows(lines, name)
    if is_undecodable(first):
        raise EppacError(f"{name}, line {len(top)}: {UNDECODABLE}")
    if Path(path).suffix.lower() in (".json", ".jsonl"):
        return json_rows(lines, name)
    if semeval.starts_example(first):
        return semeval.examples(lines, name)
    return delimited_rows(lines, name, options)


def _is_prose(first_line: str, path: str, options: ReadOptions) -> bool:
    """In doubt it is, since prose keeps every line, whereas a table skips those above its header."""
    if options.text_unit:
        return True
    if options.columns or options.format not in (None, "text") or Path(path).suffix.lower() in _DATA_SUFFIXES:
        return False
    is_data = _SURE_JSON_START.match(first_line) or semeval.starts_example(first_line) or is_undecodable(first_line)
    return not (is_data or is_header(first_line, options))
