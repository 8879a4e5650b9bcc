from functools import partial

import numpy as np
import pytest
import tiny

from eppac_training import RecipeSettings
from eppac_training.calibration import fit_second_read, fit_temperature
from eppac_training.gold import Gold
from eppac_training.hold_out import hold_out
from eppac_training.paper_recipe import plan_paper
from eppac_training.plans import unrouted_schema
from eppac_training.shared_recipe import plan_shared
from eppac_training.thresholds import TradeOff
from modeling_eppac.answers import Answers, soften
from modeling_eppac.records import parse_record
from modeling_eppac.schema import Schema

EVERYTHING = ["based_in", "works_for"]


def routes_of(plan):
    records = [parse_record(each) for each in [tiny.RECORDS[0]] * 100 + [tiny.RECORDS[14]] * 2]
    gold = Gold(records, [])
    schema = plan(unrouted_schema(gold, []), gold, RecipeSettings(), 12).schema
    return {
        (row["subject_type"], row["object_type"]): (route.checkpoint, row["allowed"])
        for route, row in zip(schema.routes, schema.route_table(), strict=True)
    }


def test_the_shared_recipe_closes_a_route_only_on_evidence():
    assert routes_of(plan_shared) == {
        (None, None): ("skimmer", EVERYTHING),
        ("person", "organization"): ("skimmer", ["works_for"]),
        ("organization", "person"): (None, []),
        ("organization", "place"): ("skimmer", EVERYTHING),
    }


def test_the_paper_recipe_allows_only_what_it_saw_and_pools_thin_routes():
    assert routes_of(plan_paper) == {
        (None, None): (None, []),
        ("person", "organization"): ("route_person_to_organization", ["works_for"]),
        ("organization", "person"): (None, []),
        ("organization", "place"): ("other_routes", ["based_in"]),
        ("place", "organization"): (None, []),
    }


def test_the_threshold_is_the_cheapest_that_reaches_the_best_f1():
    judge = partial(TradeOff, Schema([], ["no_relation", "a"], []), gold=np.array([1, 1, 0, 0]))
    first, second = (np.stack([1 - p, p], axis=1) for p in (np.array([0.99, 0.25, 0.1, 0.001]), np.array([1, 1, 0, 0])))
    _, threshold, gain = fit_second_read(judge, first, second)
    assert (threshold, round(gain, 3)) == (0.8, 0.333)
    assert fit_second_read(judge, second, second)[1:] == (0, 0)


def test_the_temperature_matches_confidence_to_accuracy():
    # Odds of 81 to 1, where 9 in 10 are right: the square root.
    probabilities, gold = np.tile([1 / 82, 81 / 82], (10, 1)), np.array([1] * 9 + [0])
    assert fit_temperature(partial(soften, np.log(probabilities)), gold) == 2


def test_the_temperature_softens_a_route_s_answer_and_not_the_chance_of_the_route():
    on_each_route = np.log(np.tile([1 / 82, 81 / 82], (2, 2, 1)))
    given, doubted = Answers(np.arange(2), np.array([[1, 0], [0.8, 0]]), on_each_route).averaged(2, negative=0)
    assert given == pytest.approx([0.1, 0.9])
    assert doubted == pytest.approx([0.28, 0.72])


def test_holding_out_keeps_a_text_together_and_a_rare_label_in_train():
    common = [tiny.record(f"[P Mira] joined [O Tolvex] in {year // 2}.", (0, 1, "works_for")) for year in range(60)]
    for seed in range(20):
        train, dev = hold_out([parse_record(each) for each in (*common, tiny.RECORDS[14])], seed)
        assert (len(train), len(dev)) == (53, 8)
        assert not {record.text for record in train} & {record.text for record in dev}
        assert train[-1].relations[0].label == "based_in"


def test_rare_relations_reach_the_held_out_set():
    def some(count, *relations):
        return [parse_record(tiny.record(f"[P Mira] met [O Nimra] {n} {relations}", *relations)) for n in range(count)]

    records = some(980) + some(19, (0, 1, "works_for"))
    assert {sum(len(record.relations) for record in hold_out(records, seed)[1]) for seed in range(30)} == {2}
