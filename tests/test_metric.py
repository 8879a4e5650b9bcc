import datetime
import json
import socket
import tempfile
from itertools import permutations

import evaluate
import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st
from sklearn.metrics import accuracy_score, precision_recall_fscore_support

from eppac_training.metric import RelationMetric, score_predictions
from eppac_training.misses import RouteTable, classify_miss
from eppac_training.score_table import format_scores
from modeling_eppac.errors import EppacError

LABELS = ["founded", "runs", "owns"]
PAIRS = list(permutations(range(3), 2))


def record(*relations, entities=({}, {}, {}), **fields):
    """Relations are (subject, object, label) with an optional score; entities are their fields besides the span."""
    return {
        "text": "x" * len(entities),
        "entities": [{"start": index, "end": index + 1, **entity} for index, entity in enumerate(entities)],
        "relations": [dict(zip(("subject", "object", "label", "score"), r, strict=False)) for r in relations],
        **fields,
    }


def route(subject_type, object_type, *allowed):
    return {"subject_type": subject_type, "object_type": object_type, "allowed": list(allowed)}


def guessed(*types):
    return [{"predicted_type": name} for name in types]


def typed(*types):
    return [{"type": name} for name in types]


RELATIONS = st.sets(st.sampled_from([(*pair, label) for pair in PAIRS for label in [*LABELS, "no_relation"]]))
CANDIDATES = st.none() | st.lists(st.sampled_from(PAIRS), min_size=1, unique=True)


@seed(0)
@settings(max_examples=60, deadline=None, database=None)
@given(st.lists(st.tuples(RELATIONS, RELATIONS, CANDIDATES), min_size=1, max_size=4))
def test_agrees_with_scikit_learn(cases):
    gold, predictions = ([record(*case[side], pairs=case[2]) for case in cases] for side in (0, 1))
    true, found = (
        [[(*pair, label) in case[side] for label in LABELS] for case in cases for pair in case[2] or PAIRS]
        for side in (0, 1)
    )
    scores = score_predictions(gold, predictions)

    micro = precision_recall_fscore_support(true, found, average="micro", zero_division=0)
    assert (scores["precision"], scores["recall"], scores["f1"]) == pytest.approx(micro[:3])
    seen = [column for column in range(len(LABELS)) if any(row[column] for row in true + found)]
    macro = precision_recall_fscore_support(true, found, labels=seen or None, average="macro", zero_division=0)
    assert scores["macro_f1"] == pytest.approx(macro[2])
    assert scores["accuracy"] == pytest.approx(accuracy_score(true, found))
    assert scores["pairs"] == len(true)


@pytest.mark.parametrize("answer", [[], [(0, 1, "no_relation", 0.9), (1, 0, "no_relation", 0.9)]])
def test_always_saying_no_scores_zero(answer):
    scores = score_predictions([record((0, 1, "runs"), (1, 0, "no_relation"))], [record(*answer)])
    assert (scores["f1"], scores["macro_f1"], scores["accuracy"]) == (0, 0, 5 / 6)
    assert scores["calibration_error"] is None


def test_a_label_unseen_in_training_is_a_miss():
    gold = record((0, 1, "runs"), (0, 2, "sued"))
    scores = score_predictions([gold], [record((0, 1, "runs"))], routes=[route(None, None, "runs")])
    assert (scores["precision"], scores["recall"], scores["errors"]["lost_at_routing"]) == (1, 0.5, 1)
    assert scores["by_relation"]["sued"] == {"precision": 0, "recall": 0, "f1": 0, "support": 1, "predicted": 0}


@pytest.mark.parametrize("pairs", [None, [[1, 0]]])
def test_symmetric_labels_have_no_direction(pairs):
    gold, prediction = [record((1, 0, "wed"), pairs=pairs)], [record((0, 1, "wed"))]
    assert score_predictions(gold, prediction)["f1"] == 0
    scores = score_predictions(gold, prediction, symmetric=["wed"])
    assert (scores["f1"], scores["accuracy"], sum(scores["errors"].values())) == (1, 1, 0)


def test_a_symmetric_relation_listed_both_ways_counts_once():
    both = [record((0, 1, "wed"), (1, 0, "wed"))]
    row = score_predictions(both, both, symmetric=["wed"])["by_relation"]["wed"]
    assert (row["support"], row["predicted"]) == (1, 1)


@pytest.mark.parametrize(
    ("entities", "label", "default", "expected"),
    [
        (guessed("per", "org"), "runs", [], "wrong_relation"),
        (guessed("per", "org"), "owns", [], "lost_at_routing"),
        (guessed("per", "loc"), "runs", [], "lost_at_typing"),
        (guessed("per", "loc"), "owns", [], "lost_at_routing"),
        (guessed("org", "org"), "runs", [], "wrong_relation"),
        (guessed("org", "org"), "runs", [route(None, None)], "lost_at_typing"),
        (typed("per", "loc"), "runs", [], "lost_at_typing"),
        ([{"type": "per"}, {"type": "org", "predicted_type": "loc"}], "runs", [], "lost_at_typing"),
        ([{"type": "per"}, {"predicted_type": "org", "predicted_object_type": "loc"}], "runs", [], "lost_at_typing"),
    ],
)
def test_a_miss_is_laid_to_the_stage_that_lost_it(entities, label, default, expected):
    gold = record((0, 1, label), entities=typed("per", "org"))
    routes = RouteTable([route("per", "org", "runs"), route("per", "loc"), *default])
    assert classify_miss(gold["relations"][0], gold, record(entities=entities), routes) == expected


def test_a_symmetric_miss_may_take_either_route():
    gold = record((0, 1, "near"), entities=typed("per", "org"))
    routes = RouteTable([route("per", "org"), route("org", "per", "near")])
    assert classify_miss(gold["relations"][0], gold, gold, routes, ["near"]) == "wrong_relation"


def test_errors_are_split():
    gold = record((0, 1, "runs"), (0, 2, "runs"), (0, 1, "owns"), entities=typed("per", "org", "org"))
    prediction = record((0, 1, "founded"), (1, 0, "runs"), entities=guessed("per", "org", "loc"))
    scores = score_predictions(
        [gold], [prediction], routes=[route("per", "org", "runs", "founded"), route("per", "loc")]
    )
    assert scores["errors"] == {"lost_at_typing": 1, "lost_at_routing": 1, "wrong_relation": 1, "spurious": 1}


def test_typing_accuracy_counts_the_roles_that_entities_play():
    entities = [{"predicted_type": "per", "predicted_object_type": "org"}] * 3
    gold, prediction = record(entities=typed("per", "per", "loc"), pairs=[[0, 1]]), record(entities=entities)
    assert score_predictions([gold], [prediction])["typing_accuracy"] == 0.5
    assert score_predictions([gold], [gold])["typing_accuracy"] is None
    assert score_predictions([record()], [prediction])["typing_accuracy"] is None


def test_calibration_error_weighs_each_bin_by_its_size():
    prediction = record((0, 1, "runs", 1.0), (0, 2, "runs", 0.9), (1, 2, "runs", 0.55))
    scores = score_predictions([record((0, 1, "runs"), (1, 2, "runs"))], [prediction])
    assert scores["calibration_error"] == pytest.approx(2 / 3 * (0.95 - 0.5) + 1 / 3 * (1 - 0.55))


def test_pairs_are_counted_without_being_listed():
    crowded = record((0, 1, "runs"), entities=[{}] * 20_000)
    assert score_predictions([crowded], [crowded])["pairs"] == 20_000 * 19_999


@pytest.mark.parametrize(
    ("predictions", "message"),
    [
        ([], "1 gold records but 0 predictions"),
        ([record(text="xyz")], r"Record 1 \(id 'a1'\).* text"),
        ([record(entities=[{}, {}, {"start": 0}])], "entity spans"),
    ],
)
def test_other_records_are_refused(predictions, message):
    with pytest.raises(EppacError, match=message):
        score_predictions([record(id="a1")], predictions)


def test_nothing_to_score():
    scores = score_predictions([], [])
    assert (scores["records"], scores["f1"], scores["by_relation"]) == (0, 0, {})
    assert "gold" not in format_scores(scores)


def test_the_module_takes_records_one_by_one(tmp_path):
    gold, predictions = [record((0, 1, "runs"), seen=datetime.date.min)] * 2, [record((0, 1, "runs", 0.8)), record()]
    metric = RelationMetric(cache_dir=str(tmp_path))
    for reference, prediction in zip(gold, predictions, strict=True):
        metric.add(prediction=prediction, reference=reference)
    assert json.loads(json.dumps(metric.compute())) == score_predictions(gold, predictions)


def test_opens_no_connection_and_leaves_no_file(monkeypatch, tmp_path):
    attempts = []
    monkeypatch.setattr(socket.socket, "connect", lambda *args: attempts.append(args))
    monkeypatch.setattr(socket, "getaddrinfo", lambda *args, **kwargs: attempts.append(args))
    monkeypatch.setattr(evaluate.config, "HF_METRICS_CACHE", str(tmp_path))
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    score_predictions([record((0, 1, "runs"))], [record()])
    assert attempts == []
    assert list(tmp_path.iterdir()) == []


def test_the_table_shows_given_types_beside_the_headline():
    gold = [record((0, 1, "runs"), (0, 2, "a\nb"))]
    scores = score_predictions(gold, [record((0, 1, "runs"))])
    assert "given types" not in format_scores({**scores, "given_types": None})
    table = format_scores({**scores, "given_types": score_predictions(gold, gold)})
    rows = [" ".join(line.split()) for line in table.splitlines()]
    assert {"predicted types given types", "F1 66.7 100.0", "wrong relation 1 0", r"'a\nb' 0.0 0.0 0.0 1 0"} <= set(
        rows
    )
    assert "SemEval" not in table
