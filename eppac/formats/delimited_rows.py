"""Rows from CSV and TSV. The header decides the separator."""

import csv
from collections.abc import Iterator, Sequence
from itertools import islice

from eppac.formats import columns
from eppac.formats.context import PlacedRow
from eppac.formats.grid import HEADER_SEARCH_ROWS, NO_HEADER, find_header, named_cells
from eppac.formats.options import ReadOptions
from eppac.formats.text_files import UNDECODABLE, is_undecodable
from modeling_eppac.errors import EppacError
from modeling_eppac.records import MAX_TEXT_LENGTH

_MAX_HEADER_LENGTH = 100_000
_SEPARATORS = ",;\t|"


def delimited_rows(lines: Iterator[str], name: str, options: ReadOptions) -> Iterator[PlacedRow]:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_TEXT_LENGTH))
    top = list(islice(lines, HEADER_SEARCH_ROWS))
    grids = {separator: [_split(line, separator) for line in top] for separator in _SEPARATORS}
    headers = {separator: found for separator, grid in grids.items() if (found := find_header(grid, options))}
    ranks = {
        separator: (known, -index, len(grids[separator][index]))
        for separator, (known, index) in headers.items()
        # Further down, one known word between spaced commas is prose, and no reason to skip the lines above it.
        if known > 1 or not "".join(top[:index]).strip() or f"{separator} " not in top[index]
    }
    if not ranks:
        raise EppacError(f"{name}: this is not JSON or SemEval, and as a table, {NO_HEADER}")
    separator = max(ranks, key=ranks.__getitem__)
    index = headers[separator][1]
    if len(grids[separator][index]) == 1:
        separator = "\t"  # With only one column, a comma is part of the text, quoted or not.
    # A text may begin with a space, so spaces after separators are dropped only if the header has them too.
    padded = f"{separator} " in top[index]
    body = _cells((line for part in (top[index + 1 :], lines) for line in part), index + 2, separator, padded)
    placed = ((f"{name}, line {number}", cells) for number, cells in body)
    return named_cells(grids[separator][:index], grids[separator][index], placed, name)


def is_header(line: str, options: ReadOptions) -> bool:
    """Tell a header from prose, which may well have the word "context" between commas, but with spaces after them."""
    for separator in _SEPARATORS:
        cells = _split(line, separator)
        roles = columns.candidates(cells, options.columns).keys()
        is_tight = len(cells) > 1 and f"{separator} " not in line
        if "text" in roles and (is_tight or roles >= {"subject", "object"}):
            return True
    return False


def _split(line: str, separator: str) -> list[str]:
    return next(csv.reader([line[:_MAX_HEADER_LENGTH]], delimiter=separator, skipinitialspace=True))


def _cells(
    lines: Iterator[str], number: int, separator: str, padded: bool
) -> Iterator[tuple[int, Sequence[str] | str]]:
    consumed: list[str] = []

    def remembered() -> Iterator[str]:
        for line in lines:
            consumed.append(line)
            yield line

    reader = csv.reader(remembered(), delimiter=separator, skipinitialspace=padded, strict=True)
    while True:
        rows: Sequence[Sequence[str] | str]
        try:
            rows = [next(reader)]
        except StopIteration:
            return
        except csv.Error as error:
            rows = [f"{error}, in a row that runs to line {number + len(consumed) - 1}. Check its quotes."]
        if separator == "\t" and _is_unquoted(rows[0], consumed):
            rows = [line.rstrip("\r\n").split("\t") for line in consumed]
        for offset, cells in enumerate(rows):
            yield number + offset, UNDECODABLE if is_undecodable("".join(cells)) else cells
        number += len(consumed)
        consumed.clear()


def _is_unquoted(cells: Sequence[str] | str, lines: list[str]) -> bool:
    """TSV is often written with no quoting. Then a quote in a text breaks the rules, or swallows whole rows."""
    return isinstance(cells, str) or (len(lines) > 1 and all(line.count("\t") == len(cells) - 1 > 0 for line in lines))
