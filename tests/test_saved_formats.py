"""Bundles and prediction files of released formats. These fixtures are never regenerated."""

import json
from pathlib import Path

import pytest

import eppac

FORMAT_1 = Path(__file__).parent / "fixtures" / "format_1"


def read_lines(path, **options):
    return [json.loads(line, **options) for line in path.read_text("utf-8").splitlines()]


def test_a_format_1_bundle_gives_its_saved_answers(recipe):
    saved = FORMAT_1 / f"{recipe}_predictions.jsonl"
    expected = read_lines(saved, parse_float=lambda number: pytest.approx(float(number), abs=1e-4))
    assert list(eppac.predict(FORMAT_1 / recipe, saved, dtype="float32", effort="full")) == expected


def test_a_format_1_prediction_file_reads_whole(recipe):
    saved = FORMAT_1 / f"{recipe}_predictions.jsonl"
    expected = read_lines(saved)
    assert any(relation["score"] for each in expected for relation in each["relations"])
    assert eppac.read(saved) == expected


def test_predicting_a_prediction_again_leaves_nothing_stale(recipe):
    stale = {"start": 0, "end": 4, "predicted_type": "ship", "predicted_type_score": 0.5}
    [again] = eppac.predict(FORMAT_1 / recipe, [{"text": "Mira left.", "entities": [stale]}])
    assert again["entities"] == [{"start": 0, "end": 4}]
