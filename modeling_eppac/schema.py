"""The entity types, relation classes and routes of a model."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from .arrays import Array
from .records import NO_RELATION


@dataclass
class Route:
    """Where the pairs with these two types go. Types of `None` mark the default route, for all that are not listed.

    `allowed` lists the classes that the route can give, or is `None` for all. `bank` is its index among the routes of
    the checkpoint's relation bank. A route with no checkpoint is closed. `pairs` and `related` count training pairs.
    """

    subject_type: str | None
    object_type: str | None
    allowed: list[str] | None
    checkpoint: str | None
    bank: int = 0
    pairs: int = 0
    related: int = 0


@dataclass
class Schema:
    """What a model can answer. `routes[0]` is the default route.

    A class is one answer for a pair: `no_relation`, a relation, or a key of `combinations`, which stands for several
    relations that were seen together on a pair. `sentence_reach` is how many boundaries an unnamed pair may cross.
    """

    types: list[str]
    classes: list[str]
    routes: list[Route]
    combinations: dict[str, list[str]] = field(default_factory=dict)
    symmetric: list[str] = field(default_factory=list)
    sentence_reach: int = 0

    @classmethod
    def from_dict(cls, fields: dict[str, Any]) -> Schema:
        return cls(**{**fields, "routes": [Route(**route) for route in fields["routes"]]})

    @cached_property
    def labels(self) -> list[str]:
        """Every relation, and `no_relation` if the training data had negatives."""
        return list(dict.fromkeys(label for name in self.classes for label in self.labels_of(name)))

    @cached_property
    def negative(self) -> int | None:
        """The index of `no_relation`, both among the classes and among the labels."""
        return 0 if self.classes[0] == NO_RELATION else None

    @property
    def first_relation(self) -> int:
        """Where the classes and the labels other than `no_relation` begin."""
        return 0 if self.negative is None else 1

    @cached_property
    def membership(self) -> Array:
        """(classes, labels): whether a class stands for a label."""
        return np.array([np.isin(self.labels, self.labels_of(name)) for name in self.classes])

    @cached_property
    def type_ids(self) -> dict[str | None, int]:
        return {name: index for index, name in enumerate(self.types)}

    @cached_property
    def router(self) -> Array:
        """(types + 1, types + 1): the route for a subject's and an object's type id. Id -1 is an unknown type."""
        table = np.zeros((len(self.types) + 1,) * 2, np.int64)
        for index, route in enumerate(self.routes[1:], start=1):
            table[self.type_ids[route.subject_type], self.type_ids[route.object_type]] = index
        return table

    @cached_property
    def checkpoints(self) -> list[str]:
        return list(dict.fromkeys(route.checkpoint for route in self.routes if route.checkpoint))

    @cached_property
    def route_checkpoints(self) -> Array:
        """(routes,): an index into `checkpoints`, or -1 for a closed route."""
        ids: dict[str | None, int] = {name: index for index, name in enumerate(self.checkpoints)}
        return np.array([ids.get(route.checkpoint, -1) for route in self.routes])

    @cached_property
    def route_banks(self) -> Array:
        return np.array([route.bank for route in self.routes])

    def labels_of(self, name: str) -> list[str]:
        return self.combinations.get(name, [name])

    def likeliest_relations(self, probabilities: Array) -> tuple[Array, Array]:
        """Each pair's likeliest class apart from `no_relation`, and its probability."""
        chances = probabilities[:, self.first_relation :]
        return self.first_relation + chances.argmax(axis=1), chances.max(axis=1)

    def route_table(self) -> list[dict[str, Any]]:
        """The routes as plain data, with the relations that each allows."""
        table = []
        for route in self.routes:
            classes = self.classes if route.allowed is None else route.allowed
            relations = {label for name in classes for label in self.labels_of(name)} - {NO_RELATION}
            shown = {key: getattr(route, key) for key in ("subject_type", "object_type", "pairs", "related")}
            table.append({**shown, "allowed": sorted(relations)})
        return table
