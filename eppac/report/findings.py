"""A model's answers on some records, each set against the gold relations as the metric counts them."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from tqdm import tqdm

from eppac_training.evaluation import pairs_out_of_reach
from eppac_training.gold import without_types
from eppac_training.metric import RecordDict, positives, score_predictions
from eppac_training.misses import RouteTable, classify_miss, predicted_type
from modeling_eppac import EppacPipeline
from modeling_eppac.records import NO_RELATION, Record, Relation


class Answer(NamedTuple):
    """A predicted relation, a gold one, or one of each on the same pair.

    `outcome` is `right`, one of the metric's errors, `extra` for a wrong label beside a related pair's right one, or
    `found` where there are no gold labels. `route` is an index into the schema's routes.
    """

    subject: int
    object: int
    predicted: str
    gold: str
    score: float | None
    outcome: str
    route: int


class Findings:
    """The predictions for `records`, with a list of answers for each.

    As in `eppac evaluate`, records with gold relations have their types hidden, unless `given_types` is set.
    """

    def __init__(
        self, classify: EppacPipeline, records: Sequence[Record], given_types: bool, options: dict[str, Any]
    ) -> None:
        self.classify, self.records, self.schema = classify, records, classify.model.schema
        self.routes = self.schema.route_table()
        self.has_gold = any(record.relations for record in records)
        self.hides_types = self.has_gold and not given_types
        self.inputs = [
            replace(record, relations=[]) for record in (without_types(records) if self.hides_types else records)
        ]
        predictions = classify.annotate(self.inputs, **options)
        self.predictions = list(
            tqdm(predictions, total=len(records), unit="record", disable=None, leave=False, delay=2)
        )
        for index, pairs in pairs_out_of_reach(records, self.schema.sentence_reach).items():
            self.predictions[index]["out_of_reach"] = pairs
        self.gold = [record.to_dict() for record in records]
        self._route_table = RouteTable(self.routes)
        self.answers = [list(self._answers(*both)) for both in zip(self.gold, self.predictions, strict=True)]

    def scores(self) -> dict[str, Any]:
        return score_predictions(self.gold, self.predictions, routes=self.routes, symmetric=self.schema.symmetric)

    def route_of(self, prediction: RecordDict, subject: int, object_: int) -> int:
        ends = (prediction["entities"][subject], "subject"), (prediction["entities"][object_], "object")
        types = (predicted_type(entity, role) or entity.get("type") for entity, role in ends)  # type: ignore[arg-type]
        return int(self.schema.router[tuple(self.schema.type_ids.get(name, -1) for name in types)])

    def pairs_of(self, subject: int, object_: int, label: str) -> set[tuple[int, int]]:
        """The ordered pairs that a relation lies on."""
        return {(subject, object_), (object_, subject)} if label in self.schema.symmetric else {(subject, object_)}

    def _answers(self, gold: RecordDict, prediction: RecordDict) -> Iterator[Answer]:
        def answer(relation: RecordDict, predicted: str, expected: str, outcome: str) -> Answer:
            ends = relation["subject"], relation["object"]
            return Answer(*ends, predicted, expected, relation.get("score"), outcome, self.route_of(prediction, *ends))

        def pairs(key: Relation) -> set[tuple[int, int]]:
            return self.pairs_of(key.subject, key.object, key.label)

        expected, found = (positives(record, self.schema.symmetric) for record in (gold, prediction))
        misses = {
            key: classify_miss(relation, gold, prediction, self._route_table, self.schema.symmetric)
            for key, relation in expected.items()
            if key not in found
        }
        on_pair: dict[tuple[int, int], list[Relation]] = {}
        for key in expected:
            for pair in pairs(key):
                on_pair.setdefault(pair, []).append(key)
        for key, relation in found.items():
            rivals = [rival for pair in sorted(pairs(key)) for rival in on_pair.get(pair, ())]
            if key in expected:
                yield answer(relation, key.label, key.label, "right")
            elif mistaken := next((rival for rival in rivals if rival in misses), None):
                yield answer(relation, key.label, mistaken.label, misses.pop(mistaken))
            else:
                outcome = "extra" if rivals else "spurious" if self.has_gold else "found"
                yield answer(relation, key.label, NO_RELATION, outcome)
        for key, miss in misses.items():
            yield answer(expected[key], NO_RELATION, key.label, miss)
