import json

import pytest
import tiny

from benchmarks import marker_baseline, speed
from benchmarks.marker_model import MarkerClassifier
from modeling_eppac.records import parse_record


@pytest.mark.parametrize(
    ("given_types", "expected"),
    [
        (False, "[CLS] # nimra # hired @ mira @ . [SEP]"),
        (True, "[CLS] # * organization * nimra # hired @ * person * mira @. [SEP]"),
    ],
)
def test_the_baseline_marks_both_mentions(encoders, given_types, expected):
    model = MarkerClassifier(encoders["bert"], ["a", "b"], given_types=given_types)
    _, row = model.rows([parse_record(tiny.RECORDS[2])])
    assert row["input_ids"] == model.tokenizer(expected, add_special_tokens=False)["input_ids"]
    assert [model.tokenizer.decode(row["input_ids"][place]) for place in row["marks"]] == ["@", "#"]


def test_the_baseline_learns_and_is_listed_beside_each_effort(encoder, shared_bundle, tmp_path, capsys):
    data, folder = str(tiny.write_records(tmp_path / "data.jsonl", tiny.RECORDS[:5])), tmp_path / "baseline"
    options = ["--encoder", str(encoder), "--learning-rate", "5e-3", "--num-train-epochs", "60"]
    marker_baseline.main([data, "--dev", data, "--output", str(folder), *options])
    assert json.loads((folder / "scores.json").read_text())["f1"] == 1
    speed.main([str(shared_bundle), str(folder), data, "--rounds", "1", "--dtype", "float32"])
    assert [line.split(" | ")[1] for line in capsys.readouterr().out.splitlines()[-4:]] == ["100.0"] * 4
