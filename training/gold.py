"""Labelled records as arrays: the class of each candidate pair and the type of each entity."""

import json
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from modeling_eppac.arrays import Array
from modeling_eppac.candidates import Mentions
from modeling_eppac.records import NO_RELATION, Record
from modeling_eppac.schema import Schema

UNKNOWN = -1
# A few related pairs cross a boundary in any corpus of sentences. That does not make it a corpus of documents.
_REACH_COVERAGE = 0.98


class GoldIds(NamedTuple):
    """Indices into a schema, or `UNKNOWN`: each entity's type, and each candidate pair's class and route."""

    types: Array
    classes: Array
    routes: Array


class Gold:
    """The candidates of labelled records. Without a `sentence_reach`, it is learnt from the related pairs.

    Attributes:
        pair_classes: for each candidate pair, its class by name.
        combinations: the labels of each class that stands for several.
        out_of_reach: the related pairs that are not candidates.
    """

    def __init__(
        self, records: Sequence[Record], symmetric: Collection[str], sentence_reach: int | None = None
    ) -> None:
        self.mentions = mentions = Mentions(records)
        labels: dict[tuple[int, int], set[str]] = defaultdict(set)
        listed = set()
        for first, record in zip(mentions.entity_offsets.tolist(), records, strict=False):
            for relation in record.relations:
                pair = (first + relation.subject, first + relation.object)
                listed.add(pair)
                for ends in (pair, pair[::-1]) if relation.label in symmetric else (pair,):
                    labels[ends].add(relation.label)
        if sentence_reach is None:
            crossed = mentions.boundaries_between(np.array(list(listed), np.int64).reshape(-1, 2))
            sentence_reach = int(np.quantile(crossed, _REACH_COVERAGE, method="lower")) if listed else 0
        self.sentence_reach = sentence_reach
        self.pairs = mentions.candidate_pairs(sentence_reach)
        self.combinations: dict[str, list[str]] = {}
        candidates = list(zip(*self.pairs.T.tolist(), strict=True))
        self.pair_classes = [self._class_of(labels[pair]) if pair in labels else NO_RELATION for pair in candidates]
        self.out_of_reach = sorted(listed.difference(candidates))
        self.entity_types = [entity.type for record in records for entity in record.entities]

    def ids(self, schema: Schema) -> GoldIds:
        class_ids = {name: index for index, name in enumerate(schema.classes)}
        classes = np.array([class_ids.get(name, UNKNOWN) for name in self.pair_classes], np.int64)
        types = np.array([schema.type_ids.get(name, UNKNOWN) for name in self.entity_types], np.int64)
        return GoldIds(types, classes, schema.router[types[self.pairs[:, 0]], types[self.pairs[:, 1]]])

    def reverses(self) -> Array:
        """The number of each candidate pair's reverse, or -1 if that is no candidate."""
        numbers = {(subject, object_): number for number, (subject, object_) in enumerate(self.pairs.tolist())}
        return np.array([numbers.get((object_, subject), -1) for subject, object_ in self.pairs.tolist()], np.int64)

    def _class_of(self, labels: set[str]) -> str:
        if len(labels) == 1:
            return next(iter(labels))
        name = json.dumps(sorted(labels), ensure_ascii=False)
        self.combinations[name] = sorted(labels)
        return name


def without_types(records: Iterable[Record]) -> list[Record]:
    return [replace(record, entities=[replace(entity, type=None) for entity in record.entities]) for record in records]


def with_reverse_pairs(records: Sequence[Record], symmetric: Collection[str]) -> Sequence[Record]:
    """Add to `pairs` the reverses whose answer is known, so that a symmetric relation is routed both ways.

    That is the reverse of a symmetric relation, and of any pair where the reverse route has only symmetric relations.
    """
    if not symmetric:
        return records

    def route(record: Record, subject: int, object_: int) -> tuple[str | None, str | None]:
        return record.entities[subject].type, record.entities[object_].type

    undirected, directed = set(), set()
    for record in records:
        for relation in record.relations:
            if relation.label in symmetric:
                undirected.add(route(record, relation.object, relation.subject))
            else:
                directed.add(route(record, relation.subject, relation.object))
    known = undirected - directed

    def extend(record: Record, pairs: list[tuple[int, int]]) -> Record:
        related = {(each.subject, each.object) for each in record.relations if each.label in symmetric}
        reverses = [(o, s) for s, o in pairs if (s, o) in related or route(record, o, s) in known]
        return replace(record, pairs=list(dict.fromkeys(pairs + reverses)))

    return [extend(record, record.pairs) if record.pairs else record for record in records]
