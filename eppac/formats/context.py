"""What a format's reader knows besides its row, and where it says what it left out or changed."""

import logging
from collections import Counter
from collections.abc import Collection, Mapping
from typing import Any

from eppac.formats.options import ReadOptions
from modeling_eppac.errors import EppacError

logger = logging.getLogger(__name__)

type Row = Mapping[str, Any]
# A row that cannot be read is passed on as its error, so that the rows after it are still read.
type PlacedRow = tuple[str, Row | EppacError]


class BadRow(EppacError):
    """One row is at fault, and the others can still be used. `row` is as much of it as could be read."""

    def __init__(self, message: str, row: Any = None) -> None:
        super().__init__(message)
        self.row = row


class Context:
    def __init__(self, options: ReadOptions, labelled: bool, has_tagger: bool = False) -> None:
        self.options = options
        self.labelled = labelled
        self.has_tagger = has_tagger
        self.place = ""
        self._counts: Counter[str] = Counter()

    def note(self, message: str) -> None:
        """Log a fixed message the first time that it applies, and count the others."""
        self._counts[message] += 1
        if self._counts[message] == 1:
            logger.warning("%s: %s.", self.place, message)

    def log_totals(self, source_name: str) -> None:
        for message, count in self._counts.items():
            if count > 1:
                logger.warning("%s: %s (%s times in all).", source_name, message, f"{count:,}")


def other_fields(row: Row, used: Collection[str]) -> dict[str, Any]:
    return {key: value for key, value in row.items() if key not in used}


def bad_row(place: str, problem: object, row: Any = None) -> PlacedRow:
    return place, BadRow(f"{place}: {problem}", row)


def first_has(row: Row, field: str, key: str) -> bool:
    """Tell whether `row[field]` is a list of objects with this key."""
    items = row.get(field)
    return isinstance(items, list | tuple) and bool(items) and isinstance(items[0], Mapping) and key in items[0]
