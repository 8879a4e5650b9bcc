"""Scores a pipeline on labelled records."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from modeling_eppac import EppacPipeline
from modeling_eppac.records import Record

from .calibration import without_types
from .metric import score_predictions


def evaluate_pipeline(classify: EppacPipeline, records: Sequence[Record], **options: Any) -> dict[str, Any]:
    """The scores with predicted types. `given_types` holds those with the records' own types, if they have any."""
    schema = classify.model.schema
    gold = [record.to_dict() for record in records]

    def score(inputs: Sequence[Record]) -> dict[str, Any]:
        predictions = list(classify.annotate((replace(record, relations=[]) for record in inputs), **options))
        return score_predictions(gold, predictions, routes=schema.route_table(), symmetric=schema.symmetric)

    has_types = any(entity.type in schema.type_ids for record in records for entity in record.entities)
    return {**score(without_types(records)), "given_types": score(records) if has_types else None}
