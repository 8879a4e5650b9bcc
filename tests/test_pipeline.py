import itertools
import json
import random
import types

import datasets
import pytest
import tiny
from transformers import AutoConfig, AutoModel, pipeline

from modeling_eppac import EppacError, EppacModel, EppacPipeline, RobertaForPromptCentralizing

UNTYPED = [tiny.untyped(each) for each in tiny.RECORDS]
GOLD = [tiny.gold_triples(each) for each in tiny.RECORDS]


@pytest.mark.parametrize("effort", ["fast", "auto", "full"])
def test_a_tiny_model_overfits(classify, effort):
    assert [tiny.triples(results) for results in classify(UNTYPED, effort=effort)] == GOLD
    assert [tiny.triples(results) for results in classify(tiny.RECORDS, effort=effort)] == GOLD


def test_the_reader_overfits_by_itself(shared_bundle):
    classify = tiny.load(shared_bundle, effort="full")
    classify.model.config.reader_weight = 1.0
    assert [tiny.triples(results) for results in classify(UNTYPED)] == GOLD


def test_the_task_is_registered_and_gives_the_documented_result(bundle):
    classify = pipeline("relation-classification", model=str(bundle))
    assert type(classify) is EppacPipeline
    (item,) = classify({"text": "Mira joined Tolvex.", "subject": "Mira", "object": [12, 18]})
    assert json.loads(json.dumps(item)) == {
        "label": "works_for",
        "score": pytest.approx(1, abs=0.2),
        "subject": {"index": 0, "text": "Mira", "start": 0, "end": 4, "type": "person"},
        "object": {"index": 1, "text": "Tolvex", "start": 12, "end": 18, "type": "organization"},
    }


def test_auto_classes_load_a_bundle_and_a_member_loads_alone(paper_bundle):
    assert AutoConfig.from_pretrained(paper_bundle).recipe == "paper"
    assert type(AutoModel.from_pretrained(paper_bundle)) is EppacModel
    member = RobertaForPromptCentralizing.from_pretrained(paper_bundle, subfolder="route_organization_to_organization")
    assert member.bank("relation").labels == ["no_relation", "bought"]


@pytest.mark.parametrize("dtype", ["float32", "bfloat16"])
def test_an_explicit_dtype_wins(shared_bundle, dtype):
    classify = pipeline("relation-classification", model=str(shared_bundle), dtype=dtype)
    assert [tiny.triples(results) for results in classify(UNTYPED)] == GOLD
    layer = classify.model.checkpoint("skimmer").encoder.encoder.layer[0]
    assert str(layer.output.dense.bias.dtype) == f"torch.{dtype}"


def test_only_a_named_pair_gets_no_relation(classify):
    sued = tiny.record("[U Mira] sued [U Tolvex].")
    assert classify(sued) == []
    assert tiny.triples(classify({**sued, "pairs": [[0, 1]]})) == {(0, 1, "no_relation")}
    assert tiny.triples(classify({"text": sued["text"], "subject": "Mira", "object": "Tolvex"})) == {
        (0, 1, "no_relation")
    }


def test_top_k_and_threshold(classify):
    query = {"text": "Omar founded Nimra.", "subject": "Omar", "object": "Nimra"}
    everything = classify(query, top_k=None)
    assert {item["label"] for item in everything} >= {"founded", "works_for", "no_relation"}
    assert [item["score"] for item in everything] == sorted((item["score"] for item in everything), reverse=True)
    assert classify(query, top_k=2) == everything[:2]
    assert classify(query) == classify(query, top_k=None, threshold=0.5) == everything[:1]


def test_lists_give_lists_and_other_iterables_stream(classify):
    expected = classify(UNTYPED)
    assert classify(tuple(UNTYPED)) == expected
    for stream in ((each for each in UNTYPED), iter(UNTYPED), datasets.Dataset.from_list(UNTYPED)):
        results = classify(stream)
        assert isinstance(results, types.GeneratorType)
        assert list(results) == expected
    assert tiny.triples(next(classify(itertools.repeat(UNTYPED[0])))) == GOLD[0]


def test_a_stream_gives_its_results_up_to_a_bad_input(classify):
    results = classify(iter([UNTYPED[0], {"text": "x", "entities": [{"start": 0, "end": 5}]}]))
    assert tiny.triples(next(results)) == GOLD[0]
    with pytest.raises(EppacError, match=r"input 1: entity 0 has the span \(0, 5\)"):
        next(results)


def test_given_types_do_the_routing(paper_bundle):
    classify = tiny.load(paper_bundle)
    (item,) = classify(tiny.record("[L Mira] joined [L Tolvex].", pairs=[[0, 1]]))
    assert (item["label"], item["subject"]["type"]) == ("no_relation", "place")
    assert not any(map(classify.model.is_loaded, classify.model.checkpoint_names))


def test_the_paper_recipe_keeps_a_bounded_number_of_checkpoints_in_memory(paper_bundle):
    classify = tiny.load(paper_bundle, max_loaded_checkpoints=2)
    assert [tiny.triples(results) for results in classify(UNTYPED)] == GOLD
    assert sum(map(classify.model.is_loaded, classify.model.checkpoint_names)) == 2


def test_effort_decides_what_is_read_again(shared_bundle):
    classify = tiny.load(shared_bundle)
    fast = tiny.scores(classify(UNTYPED[13], effort="fast"))
    assert not classify.model.is_loaded("reader")
    full = tiny.scores(classify(UNTYPED[13], effort="full"))
    doubtful, sure = sorted(fast, key=fast.get)
    classify.model.config.reread_below = (fast[doubtful] + fast[sure]) / 2
    auto = tiny.scores(classify(UNTYPED[13]))
    assert auto[sure] == fast[sure] != full[sure]
    assert auto[doubtful] == pytest.approx(full[doubtful], abs=1e-6)
    assert auto[doubtful] != fast[doubtful]


@pytest.mark.parametrize("batch_size", [1, 2, 7])
def test_answers_do_not_depend_on_the_batch(classify, batch_size):
    inputs = [*UNTYPED, tiny.record(f"[U Mira] {tiny.FILLER} joined [U Tolvex].")]
    together = classify(inputs, batch_size=batch_size, top_k=None, effort="full")
    for query, results in zip(inputs, together, strict=True):
        alone = classify(query, top_k=None, effort="full")
        assert tiny.scores(results) == pytest.approx(tiny.scores(alone), abs=1e-5)


def test_answers_do_not_depend_on_the_order_of_entities_or_on_other_pairs(classify):
    query, options = UNTYPED[13], {"top_k": None, "effort": "full"}
    expected = tiny.scores(classify(query, **options))
    turned = tiny.scores(classify({**query, "entities": query["entities"][::-1]}, **options))
    assert {(2 - s, 2 - o, label): score for (s, o, label), score in turned.items()} == pytest.approx(
        expected, abs=1e-5
    )
    alone = tiny.scores(classify({**query, "entities": query["entities"][:2]}, **options))
    assert alone
    assert alone == pytest.approx({key: score for key, score in expected.items() if 2 not in key[:2]}, abs=1e-5)


def test_gold_relations_change_no_prediction(classify):
    relations = random.Random(0).sample([each["relations"] for each in UNTYPED], len(UNTYPED))
    shuffled = [{**each, "relations": other} for each, other in zip(UNTYPED, relations, strict=True)]
    removed = [{"text": each["text"], "entities": each["entities"]} for each in UNTYPED]
    assert classify(shuffled) == classify(removed) == classify(UNTYPED)


@pytest.mark.parametrize(
    ("query", "options", "message"),
    [
        ("Mira joined Tolvex.", {}, "ner="),
        (5, {}, "expected an object"),
        ({"text": "Mira joined Tolvex.", "subject": "Mira"}, {}, '"object" must be'),
        ({"text": "Mira joined Tolvex.", "subject": "Omar", "object": "Tolvex"}, {}, "'Omar' does not occur"),
        (UNTYPED[0], {"effort": "high"}, "fast, auto, full"),
        (UNTYPED[0], {"top_k": 0}, "top_k"),
        (UNTYPED[0], {"threshold": 50}, "between 0 and 1"),
        (UNTYPED[0], {"batch_size": -1}, "batch_size"),
        (UNTYPED[0], {"efort": "fast"}, "Unknown option 'efort'"),
    ],
)
def test_mistakes_get_a_message(shared_bundle, query, options, message):
    with pytest.raises(EppacError, match=message):
        tiny.load(shared_bundle)(query, **options)
