"""Turns a finished cascade into pipeline results or prediction records."""

from typing import Any, NamedTuple

import numpy as np

from .arrays import Array
from .cascade import Cascade
from .records import NO_RELATION, Record
from .schema import Schema

_TYPING_FIELDS = ("predicted_type", "predicted_type_score", "predicted_object_type")


class Finding(NamedTuple):
    """A label on a pair, whose entities are numbered within their record."""

    subject: int
    object: int
    label: str
    score: float


class Decoder:
    """Picks the labels to return: those of each pair's one answer, or with another `top_k` its likeliest."""

    def __init__(self, cascade: Cascade, top_k: int | None = 1, threshold: float = 0.0) -> None:
        self._cascade, self._schema, self._mentions = cascade, cascade.schema, cascade.text.mentions
        self._findings = self._find(top_k, threshold)
        names = np.array([*self._schema.types, None], object)
        self._types = names[cascade.types[:, :, 0]].tolist()
        self._firsts = self._mentions.entity_offsets.tolist()

    def results(self) -> list[list[dict[str, Any]]]:
        return [
            [
                {
                    "label": finding.label,
                    "score": finding.score,
                    "subject": self._describe(record, first, finding.subject, role=0),
                    "object": self._describe(record, first, finding.object, role=1),
                }
                for finding in findings
            ]
            for record, first, findings in zip(self._mentions.records, self._firsts, self._findings, strict=False)
        ]

    def records(self) -> list[dict[str, Any]]:
        """The input records, with predicted types and with the predicted relations in place of any gold ones."""
        predictions = []
        is_given = (self._cascade.given_types >= 0).tolist()
        type_scores = self._cascade.type_chances[:, :, 0].tolist()
        subject_types, object_types = self._types
        for record, first, findings in zip(self._mentions.records, self._firsts, self._findings, strict=False):
            prediction = record.to_dict()
            for number, entity in enumerate(prediction["entities"], start=first):
                for stale in _TYPING_FIELDS:  # the input may itself be a prediction
                    entity.pop(stale, None)
                as_subject, as_object = subject_types[number], object_types[number]
                if not is_given[number] and (as_subject or as_object):
                    entity["predicted_type"] = as_subject or as_object
                    entity["predicted_type_score"] = type_scores[0 if as_subject else 1][number]
                    if as_object not in (None, entity["predicted_type"]):
                        entity["predicted_object_type"] = as_object
            prediction["relations"] = [
                {**finding._asdict(), "route": self._route(first, finding)}
                for finding in findings
                if finding.label != NO_RELATION
            ]
            predictions.append(prediction)
        return predictions

    def _route(self, first: int, finding: Finding) -> list[str] | None:
        if not self._schema.types:
            return None
        return [self._types[0][first + finding.subject], self._types[1][first + finding.object]]

    def _describe(self, record: Record, first: int, index: int, role: int) -> dict[str, Any]:
        entity = record.entities[index]
        kind = self._types[role][first + index] or entity.type
        text = record.text[entity.start : entity.end]
        return {"index": index, "text": text, "start": entity.start, "end": entity.end, "type": kind}

    def _find(self, top_k: int | None, threshold: float) -> list[list[Finding]]:
        schema, mentions, pairs = self._schema, self._mentions, self._cascade.text.pairs
        probabilities = self._cascade.probabilities
        scores = np.minimum(probabilities @ schema.membership.astype(np.float32), 1)
        if top_k == 1:
            thresholds = self._cascade.bundle.config.thresholds
            is_chosen = decide(schema, probabilities, thresholds[self._cascade.effort] if thresholds else None)
        else:
            is_chosen = ((-scores).argsort(kind="stable").argsort() < (top_k or scores.shape[1])) & (scores > 0)
        is_chosen &= scores >= threshold
        record_of = mentions.record_of[pairs[:, 0]]
        if schema.negative is not None:
            is_named = np.array([record.pairs is not None for record in mentions.records], bool)
            is_chosen[:, schema.negative] &= is_named[record_of]
        chosen, labels = is_chosen.nonzero()
        order = np.lexsort((-scores[chosen, labels], chosen))
        chosen, labels = chosen[order], labels[order]
        return self._by_record(record_of[chosen], pairs[chosen], labels, scores[chosen, labels])

    def _by_record(self, records: Array, pairs: Array, labels: Array, scores: Array) -> list[list[Finding]]:
        findings: list[list[Finding]] = [[] for _ in self._mentions.records]
        local = pairs - self._mentions.entity_offsets[records, None]
        columns = (records.tolist(), local.tolist(), labels.tolist(), scores.tolist())
        for record, (subject, object_), label, score in zip(*columns, strict=True):
            findings[record].append(Finding(subject, object_, self._schema.labels[label], score))
        if self._schema.symmetric:
            return [_once_each(some, self._schema.symmetric) for some in findings]
        return findings


def decide(schema: Schema, probabilities: Array, threshold: float | None) -> Array:
    """(pairs, labels): the likeliest relation if it reaches the threshold, or without one, if it leads."""
    if threshold is None:
        return schema.membership[probabilities.argmax(axis=1)]
    classes, chances = schema.likeliest_relations(probabilities)
    return np.where(chances[:, None] >= threshold, schema.membership[classes], np.array(schema.labels) == NO_RELATION)


def _once_each(findings: list[Finding], symmetric: list[str]) -> list[Finding]:
    """Of a symmetric relation found in both directions, keep the surer one."""
    kept: dict[tuple[Any, ...], Finding] = {}
    for finding in findings:
        key = (*(sorted(finding[:2]) if finding.label in symmetric else finding[:2]), finding.label)
        if key not in kept or finding.score > kept[key].score:
            kept[key] = finding
    return list(kept.values())
