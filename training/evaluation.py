"""Scores a pipeline on labelled records."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from modeling_eppac import EppacPipeline
from modeling_eppac.arrays import group_by
from modeling_eppac.candidates import Mentions
from modeling_eppac.records import Record

from .calibration import without_types
from .metric import score_predictions


def evaluate_pipeline(classify: EppacPipeline, records: Sequence[Record], **options: Any) -> dict[str, Any]:
    """The scores with predicted types. `given_types` holds those with the records' own types, if they have any."""
    schema = classify.model.schema
    gold = [record.to_dict() for record in records]

    def score(inputs: Sequence[Record]) -> dict[str, Any]:
        predictions = predict_for_scoring(classify, inputs, **options)
        return score_predictions(gold, predictions, routes=schema.route_table(), symmetric=schema.symmetric)

    has_types = any(entity.type in schema.type_ids for record in records for entity in record.entities)
    return {**score(without_types(records)), "given_types": score(records) if has_types else None}


def predict_for_scoring(classify: EppacPipeline, records: Sequence[Record], **options: Any) -> list[dict[str, Any]]:
    """Predictions made without sight of the gold relations. Where not all pairs were asked, `pairs` says which were."""
    predictions = list(classify.annotate((replace(record, relations=[]) for record in records), **options))
    mentions = Mentions(records)
    pairs = mentions.candidate_pairs(classify.model.schema.sentence_reach)
    for index, asked in enumerate(group_by(mentions.record_of[pairs[:, 0]], len(records))):
        count = len(records[index].entities)
        if len(asked) < count * (count - 1):
            predictions[index]["pairs"] = (pairs[asked] - mentions.entity_offsets[index]).tolist()
    return predictions
