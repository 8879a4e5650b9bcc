import json

import pytest
import tiny

import eppac
from benchmarks import marker_baseline, running_text, speed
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


def test_joining_sentences_keeps_their_relations(shared_bundle):
    document = running_text.join([parse_record(each) for each in tiny.RECORDS[:3]])
    assert tiny.gold_triples(document.to_dict()) == {(0, 1, "works_for"), (2, 3, "works_for"), (5, 4, "works_for")}
    assert eppac.evaluate(shared_bundle, [document.to_dict()])["f1"] == 1


@pytest.mark.parametrize(("exact", "f1"), [(True, 0.5), (False, 1)])
def test_end_to_end_a_relation_needs_both_spans(exact, f1):
    tagged = [
        tiny.record("[U Mira] [U joined] [U Tolvex].", (0, 2, "works_for")),
        tiny.record("[U Omar] joined [U Nim]ra.", (0, 1, "works_for")),
    ]
    records = [parse_record(each) for each in tiny.RECORDS[:2]]
    assert running_text.end_to_end_scores(records, tagged, exact=exact)["f1"] == f1
