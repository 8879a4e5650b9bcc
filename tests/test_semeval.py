import re
from pathlib import Path

import pytest

from eppac_training.metric import score_predictions

SAMPLES = Path(__file__).parents[2] / "shared/formats/semeval/scorer-samples"


def record(label):
    relations = [] if label == "Other" else [{"subject": 0, "object": 1, "label": label}]
    entities = [{"start": 0, "end": 1}, {"start": 2, "end": 3}]
    return {"text": "a b", "entities": entities, "relations": relations, "pairs": [[0, 1]]}


def official_score(gold, predicted):
    return score_predictions(list(map(record, gold)), list(map(record, predicted)))["semeval_macro_f1"]


def read_answers(name):
    return dict(line.split() for line in (SAMPLES / name).read_text().splitlines())


@pytest.mark.skipif(not SAMPLES.is_dir(), reason="the official scorer's samples are not beside this checkout")
@pytest.mark.parametrize("sample", [1, 2, 3, 5])
def test_equals_the_official_scorer(sample):
    key, proposed = read_answers(f"answer_key{sample}.txt"), read_answers(f"proposed_answer{sample}.txt")
    expected = re.search(r"official score.* = ([\d.]+)%", (SAMPLES / f"result_scores{sample}.txt").read_text())[1]
    score = official_score(key.values(), [proposed.get(number, "Other") for number in key])
    assert f"{100 * score:.2f}" == expected


def test_directions_are_pooled_and_only_gold_relations_are_averaged():
    forward, backward = "Cause-Effect(e1,e2)", "Cause-Effect(e2,e1)"
    gold = [forward, forward, backward, "Other"]
    assert official_score(gold, [forward, forward, forward, "Message-Topic(e1,e2)"]) == pytest.approx(2 / 3)


@pytest.mark.parametrize("labels", [["Cause-Effect(e1,e2)", "works_for"], ["Owns(e1,e2)"], ["Other"]])
def test_other_labels_have_no_semeval_score(labels):
    assert official_score(labels, labels) is None
