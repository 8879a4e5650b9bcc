"""Small array helpers, which keep loops over entities and pairs out of Python."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


def offsets_of(counts: Iterable[int]) -> Array:
    """Where each of several consecutive runs starts, followed by the total."""
    return np.concatenate([[0], np.fromiter(counts, np.int64).cumsum()])


def ranges(starts: Array, stops: Array) -> Array:
    """All of `range(start, stop)` for each start and stop, joined."""
    counts = stops - starts
    return np.arange(counts.sum()) + np.repeat(stops - counts.cumsum(), counts)


def unique_rows(rows: Array) -> tuple[Array, Array]:
    """The distinct rows in sorted order and each row's index among them. Far faster than `np.unique(axis=0)`."""
    order = np.lexsort(rows.T[::-1])
    ordered = rows[order]
    is_new = np.ones(len(rows), bool)
    is_new[1:] = (ordered[1:] != ordered[:-1]).any(axis=1)
    inverse = np.empty(len(rows), np.int64)
    inverse[order] = is_new.cumsum() - 1
    return ordered[is_new], inverse


def group_by(groups: Array, group_count: int) -> list[Array]:
    """For each group from 0 up, the positions that hold it."""
    order = np.argsort(groups, kind="stable")
    bounds = np.searchsorted(groups[order], np.arange(group_count + 1)).tolist()
    return [order[bounds[group] : bounds[group + 1]] for group in range(group_count)]
