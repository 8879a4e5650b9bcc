import logging

import numpy as np
import pytest
import tiny

from eppac_training.gold import Gold
from eppac_training.thresholds import TradeOff
from modeling_eppac.errors import EppacError
from modeling_eppac.records import parse_record
from modeling_eppac.schema import Schema


def trade_off(*groups, classes=("no_relation", "a")):
    """Each group is a score for "a", and how many pairs with that score have and lack it."""
    scores = np.concatenate([[score] * (right + wrong) for score, right, wrong in groups])
    gold = np.concatenate([[1] * right + [0] * wrong for _, right, wrong in groups])
    return TradeOff(Schema([], list(classes), []), np.stack([1 - scores, scores], axis=1), gold)


def test_a_timid_model_gets_a_low_threshold():
    fitted = trade_off((0.9, 100, 0), (0.305, 90, 10), (0.055, 10, 900))
    assert (fitted.best_threshold, fitted.best_f1) == (0.23, pytest.approx(0.95))


def test_a_small_dev_set_fits_none():
    fitted = trade_off((0.9, 10, 0), (0.3, 10, 0))
    assert (fitted.best_threshold, fitted.best_f1) == (None, pytest.approx(2 / 3))


def test_without_a_negative_label_every_pair_is_answered():
    assert trade_off((0.9, 100, 0), (0.6, 0, 100), classes=("b", "a")).best_threshold == 0


@pytest.mark.parametrize(
    ("sure", "level", "message"),
    [
        ((190, 10), logging.INFO, "precision 95.0% and recall 50.0% on dev, which costs 50.0 points of recall"),
        ((19, 1), logging.WARNING, "dev is too small to tell whether precision reaches 0.9"),
        ((170, 30), logging.WARNING, "precision does not reach 0.9 at any threshold"),
    ],
)
def test_a_precision_is_promised_only_if_dev_shows_it(caplog, sure, level, message):
    caplog.set_level(logging.INFO, "eppac_training")
    assert trade_off((0.955, *sure), (0.705, 190, 100), (0.005, 0, 900)).threshold_for(0.9, "") == 0.71
    (entry,) = caplog.records
    assert (entry.levelno, message in entry.message) == (level, True)


def test_a_symmetric_relation_is_one_piece_of_evidence(caplog):
    # Ten right answers cannot show a precision of 0.9, though twenty would.
    both_ways = tiny.record("[P Mira] met [P Omar].", (0, 1, "met"))
    dev, schema = Gold([parse_record(both_ways)] * 10, ["met"]), Schema([], ["no_relation", "met"], [], {}, ["met"])
    TradeOff(schema, np.tile([0.1, 0.9], (20, 1)), dev.ids(schema).classes, dev.reverses()).threshold_for(0.9, "")
    assert "dev is too small to tell" in caplog.text


def test_a_symmetric_relation_found_in_one_direction_is_found():
    schema = Schema([], ["no_relation", "met"], [], {}, ["met"])
    assert TradeOff(schema, np.array([[0.9, 0.1], [0.1, 0.9]]), np.array([1, 1]), np.array([1, 0])).best_f1 == 1


def test_each_effort_uses_its_threshold(shared_bundle):
    classify, named = tiny.load(shared_bundle), tiny.RECORDS[3] | {"pairs": [[0, 1]]}
    classify.model.config.thresholds = {"fast": 1e-12, "auto": 0.5, "full": 1.1}
    assert [item["label"] != "no_relation" for item in classify(named, effort="fast")] == [True]
    assert tiny.triples(classify(tiny.RECORDS[6])) == tiny.gold_triples(tiny.RECORDS[6])
    assert classify(tiny.RECORDS[0], effort="full") == []
    assert tiny.triples(classify(tiny.RECORDS[0] | {"pairs": [[0, 1]]}, effort="full")) == {(0, 1, "no_relation")}


def test_a_finished_model_can_be_given_a_precision_without_training(encoder, tmp_path):
    def thresholds(**options):
        tiny.train(encoder, tmp_path, resume_from_checkpoint=True, **options)
        return tiny.load(tmp_path).model.config.thresholds

    assert thresholds() == {}
    trained_at = (tmp_path / "skimmer/model.safetensors").stat().st_mtime_ns
    fitted = thresholds(min_precision=0.6)
    assert sorted(fitted) == ["auto", "fast", "full"]
    assert thresholds() == fitted
    assert (tmp_path / "skimmer/model.safetensors").stat().st_mtime_ns == trained_at


@pytest.mark.parametrize(
    ("precision", "message"), [(0.99, "has 13 relations and needs at least 163"), (90, "as in 0.9")]
)
def test_an_impossible_precision_is_refused_before_training(encoder, tmp_path, precision, message):
    with pytest.raises(EppacError, match=message):
        tiny.train(encoder, tmp_path / "run", min_precision=precision)
    assert not (tmp_path / "run").exists()
