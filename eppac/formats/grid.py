"""Rows from the cells of a CSV file or a sheet: finds the header, and names each cell by it."""

import logging
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import zip_longest

from eppac.formats import columns
from eppac.formats.context import PlacedRow, bad_row
from eppac.formats.options import ReadOptions
from modeling_eppac.errors import EppacError

logger = logging.getLogger(__name__)

HEADER_SEARCH_ROWS = 30
NO_HEADER = (
    f'found no header with a "text" or "sentence" column in the first {HEADER_SEARCH_ROWS} rows. '
    "Add a header, or name the column with --column text=NAME."
)


def find_header(top: Sequence[Sequence[str]], options: ReadOptions) -> tuple[int, int] | None:
    """Give the number of known columns in the likeliest header, and its index. The first wins a tie."""
    roles = [columns.candidates(cells, options.columns) for cells in top]
    headers = [(len(found), index) for index, found in enumerate(roles) if "text" in found]
    return max(headers, key=lambda header: header[0], default=None)


def named_cells(
    above: Iterable[Sequence[str]], header: Sequence[str], body: Iterable[tuple[str, Sequence[str] | str]], name: str
) -> Iterator[PlacedRow]:
    """`body` has each row's place, and its cells or what is wrong with it."""
    if skipped := sum(not _is_empty(cells) for cells in above):
        logger.warning("%s: skipped %d row(s) above the header.", name, skipped)
    names = [cell.strip() or f"column {number}" for number, cell in enumerate(header, 1)]
    repeated, count = Counter(names).most_common(1)[0]
    if count > 1:
        raise EppacError(f"{name}: the header has the column {repeated!r:.60} twice. Rename one.")
    for place, cells in body:
        if isinstance(cells, str):
            yield bad_row(place, cells)
        elif not _is_empty(cells[len(names) :]):
            problem = "the row has more cells than the header. Quote the cells that hold the separator."
            yield bad_row(place, problem, cells)
        elif not _is_empty(cells):
            row = zip_longest(names, header, cells[: len(names)], fillvalue="")
            yield place, {column: cell for column, title, cell in row if cell or title.strip()}


def _is_empty(cells: Sequence[str]) -> bool:
    return not "".join(cells).strip()
