"""The `evaluate` module that scores finished predictions against gold records. It never sees a model."""

import json
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from statistics import fmean
from tempfile import TemporaryDirectory
from typing import Any

import datasets
import evaluate

from modeling_eppac.errors import EppacError
from modeling_eppac.records import NO_RELATION, Relation

from .misses import MISSES, ROLES, RouteTable, classify_miss, predicted_type
from .semeval import semeval_macro_f1

CALIBRATION_BINS = 10

RecordDict = Mapping[str, Any]


def score_predictions(
    gold: Sequence[RecordDict],
    predictions: Sequence[RecordDict],
    *,
    routes: Sequence[Mapping[str, Any]] = (),
    symmetric: Sequence[str] = (),
) -> dict[str, Any]:
    """Score predicted records against the same gold records, in the same order. Rates run from 0 to 1.

    `routes` is the router's table, which only decides how misses are split. `symmetric` labels have no direction.
    A prediction on a pair that a gold record's `pairs` leaves out is ignored, as nobody labelled that pair.
    """
    # `evaluate` creates its cache folder even when it works in memory.
    with TemporaryDirectory() as cache_dir:
        metric = RelationMetric(keep_in_memory=True, cache_dir=cache_dir)
        return metric.compute(predictions=predictions, references=gold, routes=routes, symmetric=symmetric)


class RelationMetric(evaluate.Metric):
    """`score_predictions` as an `evaluate` module, for callers that add records batch by batch."""

    def _info(self) -> evaluate.MetricInfo:
        # Stored as JSON, because records have optional fields and `evaluate` needs one fixed schema.
        record = datasets.Value("large_string")
        return evaluate.MetricInfo(
            description="Micro and macro F1 of relations, without the negative label, and where errors arise.",
            citation="",
            inputs_description="`references` are gold records, `predictions` the same with predicted relations.",
            features=datasets.Features({"predictions": record, "references": record}),
        )

    def add(self, *, prediction: RecordDict, reference: RecordDict) -> None:
        """Add one predicted record and its gold record."""
        self.add_batch(predictions=[prediction], references=[reference])

    def add_batch(self, *, predictions: Sequence[RecordDict], references: Sequence[RecordDict]) -> None:
        """Add predicted records and their gold records."""
        if len(predictions) != len(references):
            raise EppacError(
                f"There are {len(references):,} gold records but {len(predictions):,} predictions. "
                "Give one prediction for each record, in the same order."
            )
        super().add_batch(predictions=_as_json(predictions), references=_as_json(references))

    def _compute(
        self,
        predictions: Sequence[str],
        references: Sequence[str],
        routes: Sequence[Mapping[str, Any]] = (),
        symmetric: Sequence[str] = (),
    ) -> dict[str, Any]:
        tally = _Tally(RouteTable(routes), frozenset(symmetric))
        for gold, prediction in zip(references, predictions, strict=True):
            tally.add(json.loads(gold), json.loads(prediction))
        return tally.scores()


class _Tally:
    """Running counts. The work follows the number of relations, not the number of candidate pairs."""

    def __init__(self, routes: RouteTable, symmetric: Collection[str]) -> None:
        self.routes, self.symmetric = routes, symmetric
        self.records = self.pairs = self.wrong_pairs = self.typed = self.typed_right = 0
        self.support: Counter[str] = Counter()
        self.predicted: Counter[str] = Counter()
        self.correct: Counter[str] = Counter()
        self.errors = dict.fromkeys((*MISSES, "spurious"), 0)
        self.confidences: list[tuple[float, bool]] = []

    def add(self, gold: RecordDict, prediction: RecordDict) -> None:
        self.records += 1
        _check_same_record(gold, prediction, self.records)
        listed = None if gold.get("pairs") is None else {(subject, object_) for subject, object_ in gold["pairs"]}
        entity_count = len(gold["entities"])
        self.pairs += entity_count * (entity_count - 1) if listed is None else len(listed)
        self._add_relations(gold, prediction, listed)
        self._add_types(gold, prediction, listed)

    def _add_relations(self, gold: RecordDict, prediction: RecordDict, listed: set[tuple[int, int]] | None) -> None:
        def candidate_pairs(relations: Iterable[Relation]) -> set[tuple[int, int]]:
            pairs = set()
            for relation in relations:
                pairs.add((relation.subject, relation.object))
                if relation.label in self.symmetric:
                    pairs.add((relation.object, relation.subject))
            return pairs if listed is None else pairs & listed

        expected, found = (
            {key: relation for key, relation in positives(record, self.symmetric).items() if candidate_pairs([key])}
            for record in (gold, prediction)
        )
        self.support.update(key.label for key in expected)
        self.predicted.update(key.label for key in found)
        self.correct.update(key.label for key in found if key in expected)
        self.wrong_pairs += len(candidate_pairs(expected.keys() ^ found.keys()))
        for key in expected.keys() - found.keys():
            self.errors[classify_miss(expected[key], gold, prediction, self.routes, self.symmetric)] += 1
        related = candidate_pairs(expected)
        for key, relation in found.items():
            self.errors["spurious"] += related.isdisjoint(candidate_pairs([key]))
            if relation.get("score") is not None:
                self.confidences.append((float(relation["score"]), key in expected))

    def _add_types(self, gold: RecordDict, prediction: RecordDict, listed: set[tuple[int, int]] | None) -> None:
        """An entity is typed right if it is so in every role that it plays in a candidate pair."""
        everyone = range(len(gold["entities"]) if len(gold["entities"]) > 1 else 0)
        players = [everyone if listed is None else {pair[end] for pair in listed} for end in (0, 1)]
        for index, (labelled, entity) in enumerate(zip(gold["entities"], prediction["entities"], strict=True)):
            roles = [role for role, indices in zip(ROLES, players, strict=True) if index in indices]
            guesses = {predicted_type(entity, role) for role in roles} - {None}
            if guesses and labelled.get("type"):
                self.typed += 1
                self.typed_right += guesses == {labelled["type"]}

    def scores(self) -> dict[str, Any]:
        by_relation = {
            label: {
                **_rates(self.support[label], self.predicted[label], self.correct[label]),
                "support": self.support[label],
                "predicted": self.predicted[label],
            }
            for label in sorted(self.support | self.predicted)
        }
        return {
            **_rates(self.support.total(), self.predicted.total(), self.correct.total()),
            "macro_f1": fmean(row["f1"] for row in by_relation.values()) if by_relation else 0.0,
            "accuracy": _share(self.pairs - self.wrong_pairs, self.pairs),
            "typing_accuracy": self.typed_right / self.typed if self.typed else None,
            "semeval_macro_f1": semeval_macro_f1(self.support, self.predicted, self.correct),
            "calibration_error": _calibration_error(self.confidences),
            "records": self.records,
            "pairs": self.pairs,
            "by_relation": by_relation,
            "errors": self.errors,
        }


def positives(record: RecordDict, symmetric: Collection[str]) -> dict[Relation, Mapping[str, Any]]:
    """A record's relations as they are counted: without negatives or repeats, and symmetric ones without direction."""
    counted: dict[Relation, Mapping[str, Any]] = {}
    for relation in record.get("relations") or ():
        label, ends = relation["label"], [int(relation["subject"]), int(relation["object"])]
        subject, object_ = sorted(ends) if label in symmetric else ends
        if label != NO_RELATION:
            counted.setdefault(Relation(subject, object_, label), relation)
    return counted


def _as_json(records: Iterable[RecordDict]) -> list[str]:
    # The user's own fields may hold anything, and are not scored.
    return [json.dumps(dict(record), default=str, skipkeys=True) for record in records]


def _check_same_record(gold: RecordDict, prediction: RecordDict, number: int) -> None:
    gold_spans, predicted_spans = (
        [(int(entity["start"]), int(entity["end"])) for entity in record["entities"]] for record in (gold, prediction)
    )
    for what, same in (("text", gold["text"] == prediction["text"]), ("entity spans", gold_spans == predicted_spans)):
        if not same:
            named = "" if gold.get("id") is None else f" (id {gold['id']!r})"
            raise EppacError(
                f"Record {number:,}{named} and its prediction differ in their {what}. "
                "Predictions must be the gold records, in the same order, with the same entities."
            )


def _rates(support: int, predicted: int, correct: int) -> dict[str, float]:
    return {
        "precision": _share(correct, predicted),
        "recall": _share(correct, support),
        "f1": _share(2 * correct, support + predicted),
    }


def _share(part: int, whole: int) -> float:
    return part / whole if whole else 0.0


def _calibration_error(confidences: Sequence[tuple[float, bool]]) -> float | None:
    gaps = [0.0] * CALIBRATION_BINS
    for score, right in confidences:
        gaps[min(int(score * CALIBRATION_BINS), CALIBRATION_BINS - 1)] += score - right
    return sum(map(abs, gaps)) / len(confidences) if confidences else None
