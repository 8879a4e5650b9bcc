"""Scores a pipeline on labelled records."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from modeling_eppac import EppacPipeline
from modeling_eppac.records import Record

from .calibration import without_types
from .gold import Gold
from .metric import score_predictions

logger = logging.getLogger(__name__)


def evaluate_pipeline(classify: EppacPipeline, records: Sequence[Record], **options: Any) -> dict[str, Any]:
    """The scores with predicted types. `given_types` holds those with the records' own types, if they have any."""
    schema = classify.model.schema
    if unseen := {relation.label for record in records for relation in record.relations} - set(schema.labels):
        message = "The model never learnt %s, so they count as misses. If one means no relation, use --negative-label."
        logger.warning(message, sorted(unseen))
    gold = [record.to_dict() for record in records]

    def score(inputs: Sequence[Record]) -> dict[str, Any]:
        predictions = list(classify.annotate((replace(record, relations=[]) for record in inputs), **options))
        mark_out_of_reach(records, predictions, schema.sentence_reach)
        return score_predictions(gold, predictions, routes=schema.route_table(), symmetric=schema.symmetric)

    has_types = any(entity.type in schema.type_ids for record in records for entity in record.entities)
    return {**score(without_types(records)), "given_types": score(records) if has_types else None}


def mark_out_of_reach(records: Sequence[Record], predictions: list[dict[str, Any]], sentence_reach: int) -> None:
    """List on each prediction the gold pairs that were no candidates, so that the scorer blames the right stage."""
    gold = Gold(records, (), sentence_reach)
    for pair in gold.out_of_reach:
        index = gold.mentions.record_of[pair[0]]
        first = int(gold.mentions.entity_offsets[index])
        predictions[index].setdefault("out_of_reach", []).append([end - first for end in pair])
