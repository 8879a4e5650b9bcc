"""Scores a pipeline on labelled records."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from modeling_eppac import EppacPipeline
from modeling_eppac.records import Record

from .gold import Gold, without_types
from .metric import score_predictions

logger = logging.getLogger(__name__)


def evaluate_pipeline(classify: EppacPipeline, records: Sequence[Record], **options: Any) -> dict[str, Any]:
    """The scores with predicted types. `given_types` holds those with the records' own types, if they have any."""
    schema = classify.model.schema
    if unseen := {relation.label for record in records for relation in record.relations} - set(schema.labels):
        message = "The model never learnt %s, so they count as misses. If one means no relation, use --negative-label."
        logger.warning(message, sorted(unseen))
    gold = [record.to_dict() for record in records]
    out_of_reach = pairs_out_of_reach(records, schema.sentence_reach)

    def score(inputs: Sequence[Record]) -> dict[str, Any]:
        predictions = list(classify.annotate((replace(record, relations=[]) for record in inputs), **options))
        for index, pairs in out_of_reach.items():
            predictions[index]["out_of_reach"] = pairs
        return score_predictions(gold, predictions, routes=schema.route_table(), symmetric=schema.symmetric)

    has_types = any(entity.type in schema.type_ids for record in records for entity in record.entities)
    return {**score(without_types(records)), "given_types": score(records) if has_types else None}


def pairs_out_of_reach(records: Sequence[Record], sentence_reach: int) -> dict[int, list[list[int]]]:
    """By record, the gold pairs that are no candidates. As a prediction's `out_of_reach`, they tell the scorer so."""
    gold = Gold(records, (), sentence_reach)
    by_record: dict[int, list[list[int]]] = {}
    for pair in gold.out_of_reach:
        index = int(gold.mentions.record_of[pair[0]])
        first = int(gold.mentions.entity_offsets[index])
        by_record.setdefault(index, []).append([end - first for end in pair])
    return by_record
