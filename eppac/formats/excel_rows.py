"""Rows from an xlsx workbook."""

from collections.abc import Iterator
from contextlib import closing
from datetime import datetime
from pathlib import Path
from typing import Any

from openpyxl import load_workbook
from openpyxl.utils.escape import unescape

from eppac.formats.context import PlacedRow
from eppac.formats.grid import HEADER_SEARCH_ROWS, NO_HEADER, find_header, named_cells
from eppac.formats.options import ReadOptions
from eppac.formats.splits import choose_split
from modeling_eppac.errors import EppacError


def excel_rows(path: str, options: ReadOptions) -> Iterator[PlacedRow]:
    sheets = _load_sheets(path)
    found = {title: find_header(cells[:HEADER_SEARCH_ROWS], options) for title, cells in sheets.items()}
    header_indices = {title: header[1] for title, header in found.items() if header}
    if not header_indices:
        raise EppacError(f"{path}: {NO_HEADER}")
    title = choose_split(header_indices, options.split, path)
    cells, index, name = sheets[title], header_indices[title], f"{path}:{title}"
    body = ((f"{name}, row {number}", row) for number, row in enumerate(cells[index + 1 :], index + 2))
    return named_cells(cells[:index], cells[index], body, name)


def _load_sheets(path: str) -> dict[str, list[list[str]]]:
    try:
        with Path(path).open("rb") as file, closing(load_workbook(file, read_only=True, data_only=True)) as book:
            return {sheet.title: _cells(sheet) for sheet in book.worksheets}
    except Exception as error:  # A damaged workbook fails in the zip, XML or cell parser, with no common base class.
        raise EppacError(f"{path}: cannot read this as a workbook ({error}). Save it again as .xlsx.") from error


def _cells(sheet: Any) -> list[list[str]]:
    sheet.reset_dimensions()  # Some writers state too small a size, which would cut rows off.
    return [[_as_text(value) for value in row] for row in sheet.iter_rows(values_only=True)]


def _as_text(value: Any) -> str:
    if isinstance(value, datetime):
        return str(value).removesuffix(" 00:00:00")
    return "" if value is None else unescape(str(value))
