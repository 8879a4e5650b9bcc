"""From a checkpoint's answers on each likely route to one probability for each class."""

from typing import NamedTuple

import numpy as np

from .arrays import Array


class Answers(NamedTuple):
    """A checkpoint's answers for some pairs.

    Attributes:
        pairs: (n,) the pairs' numbers.
        route_chances: (n, k) the chance of each likely route, or 0 if it is closed.
        log_probabilities: (n, k, classes) on those routes.
    """

    pairs: Array
    route_chances: Array
    log_probabilities: Array

    def averaged(self, temperature: float, negative: int | None) -> Array:
        """(n, classes). The chance of the closed routes goes to the `negative` class."""
        # Softening the average would soften the types' chances too, and then fit predicted types but not given ones.
        probabilities = np.einsum("nk,nkc->nc", self.route_chances, soften(self.log_probabilities, temperature))
        if negative is not None:
            probabilities[:, negative] += np.maximum(1 - self.route_chances.sum(axis=1), 0)
        return probabilities


def soften(log_probabilities: Array, temperature: float) -> Array:
    """Probabilities along the last axis, after temperature scaling."""
    softened = np.exp(log_probabilities / temperature)
    return softened / softened.sum(axis=-1, keepdims=True)


def blend(first: Array, second: Array, weight: float) -> Array:
    return first + weight * (second - first)
