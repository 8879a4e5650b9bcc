"""Chooses on dev how sure a model must be to return a relation: for the best F1, or for a given precision."""

import logging
import math
from collections.abc import Callable

import numpy as np

from modeling_eppac.arrays import Array
from modeling_eppac.decoding import decide
from modeling_eppac.errors import EppacError
from modeling_eppac.schema import Schema

from .gold import UNKNOWN

logger = logging.getLogger(__name__)

_GRID = np.concatenate([np.arange(100) / 100, [0.993, 0.996, 0.998, 0.999, 0.9999]])
# A dev set's F1 is jagged, so a threshold is judged by its neighbours too.
_NEIGHBOURS = 7
_MIN_RELATIONS = 100  # with fewer, the best threshold is mostly noise
_Z = 1.2816  # 90% confidence, one-sided


class TradeOff:
    """Precision, recall and F1 at each threshold, if a pair gets its likeliest relation whenever that reaches it.

    On a very small dev set, `best_threshold` is `None` and `best_f1` is that of the likeliest classes.
    `reverses` numbers each pair's reverse, or has -1, so that a symmetric relation counts once.
    """

    def __init__(self, schema: Schema, probabilities: Array, gold: Array, reverses: Array | None = None) -> None:
        first = schema.first_relation
        relations = schema.membership[:, first:]
        classes, chances = schema.likeliest_relations(probabilities)
        once_each = _surer_direction_only(schema, chances, reverses)
        found, wanted = once_each(relations[classes]), relations[gold] & (gold != UNKNOWN)[:, None]
        steps = np.searchsorted(_GRID, chances, side="right") - 1
        correct, self._returned = (
            np.bincount(steps, labels.sum(axis=1), len(_GRID))[::-1].cumsum()[::-1]
            for labels in (found & wanted, found)
        )
        relation_count = int(once_each(wanted).sum() + (gold == UNKNOWN).sum())
        self._precision = correct / np.maximum(self._returned, 1)
        self._recall = correct / max(relation_count, 1)
        f1 = 2 * correct / np.maximum(self._returned + relation_count, 1)
        smooth = np.convolve(f1, np.full(2 * _NEIGHBOURS + 1, 1 / (2 * _NEIGHBOURS + 1)), mode="same").round(9)
        # Without a negative class every pair has a relation. Among equals, the threshold nearest to a half wins.
        self._best = 0 if schema.negative is None else int(np.lexsort((np.abs(_GRID - 0.5), -smooth))[0])
        self.best_f1 = float(f1[0] if schema.negative is None else smooth[self._best])
        self.best_threshold: float | None = float(_GRID[self._best])
        if relation_count < _MIN_RELATIONS:
            likeliest = once_each(decide(schema, probabilities, None)[:, first:])
            self.best_f1 = 2 * int((likeliest & wanted).sum()) / max(int(likeliest.sum()) + relation_count, 1)
            self.best_threshold = None

    def threshold_for(self, precision: float, name: str) -> float:
        """The lowest threshold that dev shows to give this precision. Failing that, the one that comes closest."""
        assured = _wilson_lower_bound(self._precision, np.maximum(self._returned, 1))[self._best :]
        step = self._best + int(np.minimum(assured, precision).argmax())
        outcome = (
            f"A threshold of {_GRID[step]:g} gives precision {self._precision[step]:.1%} and recall "
            f"{self._recall[step]:.1%} on dev, which costs {100 * (self._recall[self._best] - self._recall[step]):.1f} "
            "points of recall."
        )
        if assured.max() >= precision:
            logger.info("%s: %s", name, outcome)
        elif self._precision.max() >= precision:
            logger.warning("%s: dev is too small to tell whether precision reaches %g. %s", name, precision, outcome)
        else:
            logger.warning("%s: precision does not reach %g at any threshold. %s", name, precision, outcome)
        return float(_GRID[step])


def check_dev_can_show(precision: float, relation_count: int) -> None:
    """Refuse a precision that not even a faultless model could show on this many relations."""
    if relation_count < (needed := math.ceil(_Z**2 * precision / (1 - precision))):
        raise EppacError(
            f"Dev is too small to tell whether precision reaches {precision:g}: it has {relation_count:,} relations "
            f"and needs at least {needed:,}. Give a larger dev file, or lower min_precision."
        )


def _surer_direction_only(schema: Schema, chances: Array, reverses: Array | None) -> Callable[[Array], Array]:
    """A filter for (pairs, relations). As in decoding, a symmetric relation in both directions stays on the surer."""
    if reverses is None:
        return lambda labels: labels
    rank = chances.argsort().argsort()
    is_symmetric = np.isin(schema.labels[schema.first_relation :], schema.symmetric)
    yields = np.outer((reverses >= 0) & (rank < rank[reverses]), is_symmetric)
    return lambda labels: labels & ~(labels[reverses] & yields)


def _wilson_lower_bound(share: Array, count: Array) -> Array:
    spread = _Z * np.sqrt(share * (1 - share) / count + (_Z / (2 * count)) ** 2)
    return (share + _Z**2 / (2 * count) - spread) / (1 + _Z**2 / count)
