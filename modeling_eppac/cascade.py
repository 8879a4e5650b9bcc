"""Prediction: type the entities, route the pairs, answer them, and read the doubtful ones again."""

from collections.abc import Iterator
from itertools import product

import numpy as np

from .answers import Answers, blend, soften
from .arrays import Array, group_by
from .bundle import EppacModel
from .sweeps import Questions, ReadBatch, sweep
from .windows import WindowedText

EFFORTS = ("fast", "auto", "full")
# A pair with less than this chance of lying on an open route is not asked about.
_MIN_OPEN_CHANCE = 0.1
_NOTHING = np.empty(0, np.int64)


class Cascade:
    """The state of one prediction over many records.

    Attributes:
        given_types: (entities,) type ids from the caller, or -1.
        types, type_chances: (2, entities, likely types), as subject and as object, likeliest first; -1 if untyped.
        probabilities: (pairs, classes).
        was_asked: (pairs,) whether a classifier saw the pair, which it does not on a closed route.
    """

    def __init__(self, bundle: EppacModel, text: WindowedText, effort: str, batch_size: int | None = None) -> None:
        self.bundle, self.text, self.effort, self.batch_size = bundle, text, effort, batch_size
        self.schema = schema = bundle.schema
        given = [schema.type_ids.get(entity.type, -1) for record in text.mentions.records for entity in record.entities]
        self.given_types = np.array(given, np.int64)
        shape = (2, len(given), max(1, min(bundle.config.likely_types, len(schema.types))))
        self.types = np.broadcast_to(self.given_types[:, None], shape).copy()
        self.type_chances = np.zeros(shape, np.float32)
        self.type_chances[:, :, 0] = 1
        self.probabilities = np.zeros((len(text.pairs), len(schema.classes)), np.float32)
        if schema.negative is not None:
            self.probabilities[:, schema.negative] = 1
        self.was_asked = np.zeros(len(text.pairs), bool)

    def run(self) -> None:
        config, negative = self.bundle.config, self.schema.negative
        for answers in self.first_read():
            self.probabilities[answers.pairs] = answers.averaged(config.score_temperature, negative)
        if config.reader:
            is_doubtful = self.probabilities.max(axis=1) < doubt_limit(self.effort, config.reread_below)
            for answers in self.second_read(np.flatnonzero(self.was_asked & is_doubtful)):
                first, second = self.probabilities[answers.pairs], answers.averaged(config.reader_temperature, negative)
                self.probabilities[answers.pairs] = blend(first, second, config.reader_weight)

    def first_read(self) -> Iterator[Answers]:
        """Type the entities, and answer each pair that has an open route."""
        yield from self._type_entities()
        waiting = np.flatnonzero(~self.was_asked)
        names = self.schema.checkpoints
        _, *groups = group_by(self._checkpoints_of(waiting) + 1, len(names) + 1)
        # Those in memory go first, before loading another pushes them out.
        for name, group in sorted(zip(names, groups, strict=True), key=lambda item: not self.bundle.is_loaded(item[0])):
            yield from self._ask(name, waiting[group])

    def second_read(self, pairs: Array) -> Iterator[Answers]:
        return self._ask(self.bundle.config.reader, pairs)

    def _type_entities(self) -> Iterator[Answers]:
        """Type the entities of candidate pairs that have no known type. A skimmer answers pairs in the same read."""
        typers = self.bundle.config.typers or []
        for name in dict.fromkeys(typers):
            roles = [role for role, typer in enumerate(typers) if typer == name]
            entities = np.flatnonzero(np.bincount(self.text.pairs[:, roles].ravel()))
            entities = entities[self.given_types[entities] < 0]
            if not len(entities):
                continue
            pairs = _NOTHING
            if name in self.schema.checkpoints:
                pairs = np.flatnonzero(np.isin(self.text.pair_window, self.text.entity_window[entities]))
            for batch in sweep(self.bundle.checkpoint(name), self.text, entities, pairs, self.batch_size):
                self._type(batch, roles)
                # In a long text, a pair's entities may be typed in other windows. Such pairs wait for the next sweep.
                is_typed = (self.types[[0, 1], self.text.pairs[batch.pairs.ids], 0] >= 0).all(axis=1)
                ready = batch.pairs[is_typed & (self._checkpoints_of(batch.pairs.ids) >= 0)]
                if len(ready.ids):
                    yield self._answer(batch, ready)

    def _ask(self, checkpoint: str, pairs: Array) -> Iterator[Answers]:
        if len(pairs):
            for batch in sweep(self.bundle.checkpoint(checkpoint), self.text, _NOTHING, pairs, self.batch_size):
                yield self._answer(batch, batch.pairs)

    def _type(self, batch: ReadBatch, roles: list[int]) -> None:
        if not len(entities := batch.entities.ids):
            return
        chances = soften(batch.log_probabilities("type", batch.entities)[:, 0], self.bundle.config.typing_temperature)
        likeliest = np.argsort(-chances, axis=1, kind="stable")[:, : self.types.shape[2]]
        # A typer for one role knows only the types that were seen in that role.
        type_ids = np.array([self.schema.type_ids[name] for name in batch.model.bank("type").labels])
        for role in roles:
            self.types[role, entities] = type_ids[likeliest]
            self.type_chances[role, entities] = np.take_along_axis(chances, likeliest, axis=1)

    def _routes_of(self, pairs: Array) -> tuple[Array, Array]:
        """(pairs, k) routes, and their chances with 0 for the closed ones."""
        subjects, objects = self.text.pairs[pairs].T
        # Pairs run along the last axis, as numpy is slow over a short one.
        type_pairs = product(self.types[0, subjects].T, self.types[1, objects].T)
        chance_pairs = product(self.type_chances[0, subjects].T, self.type_chances[1, objects].T)
        routes = np.stack([self.schema.router[first, second] for first, second in type_pairs])
        chances = np.stack([first * second for first, second in chance_pairs])
        return routes.T, (chances / chances.sum(axis=0) * (self.schema.route_checkpoints[routes] >= 0)).T

    def _checkpoints_of(self, pairs: Array) -> Array:
        """The checkpoint of each pair's likeliest open route, or -1."""
        routes, chances = self._routes_of(pairs)
        checkpoints = self.schema.route_checkpoints[routes[np.arange(len(pairs)), chances.argmax(axis=1)]]
        return np.where(chances.sum(axis=1) >= _MIN_OPEN_CHANCE, checkpoints, -1)

    def _answer(self, batch: ReadBatch, pairs: Questions) -> Answers:
        self.was_asked[pairs.ids] = True
        routes, chances = self._routes_of(pairs.ids)
        by_route = np.full((*routes.shape, len(self.schema.classes)), -np.inf, np.float32)
        columns = [self.schema.classes.index(label) for label in batch.model.bank("relation").labels]
        by_route[:, :, columns] = batch.log_probabilities("relation", pairs, self.schema.route_banks[routes])
        return Answers(pairs.ids, chances, by_route)


def doubt_limit(effort: str, reread_below: float) -> float:
    """The confidence under which a pair is read again."""
    return {"fast": 0.0, "auto": reread_below, "full": np.inf}[effort]
