"""Inputs that are known to break relation extractors. Those about files are in `formats/`."""

import json
import logging
import os
import subprocess
import sys

import pytest
import tiny
from hypothesis import given, settings
from hypothesis import strategies as st

import eppac
from eppac import EppacError
from modeling_eppac.candidates import MAX_GAP

ALL = {"top_k": None, "effort": "full"}


def ask(classify, text, subject, object_):
    return tiny.scores(classify({"text": text, "subject": subject, "object": object_}, **ALL))


def with_spans(text, *spans):
    return {"text": text, "entities": [{"start": start, "end": end} for start, end in spans]}


def test_a_line_break_reads_as_a_space(classify):
    assert ask(classify, "Mira\njoined\u00a0Tolvex.", "Mira", "Tolvex") == ask(
        classify, "Mira joined Tolvex.", "Mira", "Tolvex"
    )


def test_a_repeated_mention_is_told_apart(classify):
    text = "Omar left Tolvex, then joined Tolvex."
    assert tiny.triples(classify(with_spans(text, (0, 4), (10, 16), (30, 36)))) == {(0, 2, "works_for")}
    with pytest.raises(EppacError, match=r"'Tolvex' occurs at \[10, 30\]"):
        ask(classify, text, "Omar", "Tolvex")
    (item,) = classify({"text": "Miranda and Mira joined Tolvex.", "subject": "Mira", "object": "Tolvex"})
    assert item["subject"]["start"] == 12


def test_one_name_with_two_types(classify):
    (item,) = classify({"text": "Jordan flew to Jordan.", "subject": [0, 6], "object": [15, 21]})
    assert (item["subject"]["type"], item["object"]["type"]) == ("person", "place")


@pytest.mark.parametrize(
    ("text", "subject", "object_"),
    [
        ("Bank of Veldt", (0, 13), (8, 13)),
        ("Bank of Veldt", (0, 7), (5, 13)),
        ("Bank of Veldt", (0, 13), (0, 13)),
        ("Tolvex-owned Nimra", (0, 6), (13, 16)),
        ("林芳在青岚公司工作。", (0, 2), (3, 7)),
        ("Mira\r\nOlsk joined Tolvex.", (0, 10), (18, 24)),
        ("🚀 Mira joined Tolvex.", (2, 6), (14, 20)),
    ],
)
def test_any_spans_are_classified_and_come_back_intact(classify, text, subject, object_):
    query = with_spans(text, subject, object_)
    results = classify(
        {**query, "entities": [{**e, "type": "organization"} for e in query["entities"]], "pairs": [[0, 1]]}, **ALL
    )
    assert 0 < tiny.scores(results)[0, 1, "bought"] < 1
    assert [results[0][role]["text"] for role in ("subject", "object")] == [
        text[slice(*subject)],
        text[slice(*object_)],
    ]


def test_equal_spans_get_equal_answers_and_are_not_paired(classify):
    found = tiny.scores(classify(with_spans("Mira joined Tolvex.", (0, 4), (12, 18), (12, 18)), **ALL))
    assert found[0, 1, "works_for"] == pytest.approx(found[0, 2, "works_for"], abs=1e-6)
    assert not [key for key in found if {*key[:2]} == {1, 2}]


def test_edge_spaces_change_nothing(classify):
    assert ask(classify, "Mira joined Tolvex.", [0, 5], [11, 18]) == ask(
        classify, "Mira joined Tolvex.", [0, 4], [12, 18]
    )


def test_an_inclusive_end_is_pointed_out(classify):
    with pytest.raises(EppacError, match=r"'Tolve'.*use 18"):
        ask(classify, "Mira joined Tolvex.", "Mira", {"start": 12, "end": 17, "text": "Tolvex"})


def test_a_pair_behind_many_sentences_is_found_as_in_the_short_text(classify):
    filler, text = "It was so. " * 200, "Mira joined Tolvex."
    expected = pytest.approx(ask(classify, text, "Mira", "Tolvex"), abs=1e-5)
    assert ask(classify, filler + text, "Mira", "Tolvex") == expected
    assert ask(classify, f"{text} {filler}", "Mira", "Tolvex") == expected


def test_pairs_past_the_length_limit_and_wider_than_the_window(encoder, tmp_path, recipe):
    def records(filler):
        return [
            tiny.record(
                marked.format(verb=verb, filler=filler),
                *([(0, 1, "works_for")] if verb == "joined" else []),
                pairs=[[0, 1]],
            )
            for marked in (
                "{filler}[U Mira] {verb} [U Tolvex].",
                "[U Mira] {verb} [U Tolvex] {filler}",
                "[U Mira] {filler}{verb} [U Tolvex].",
                "[U Mira] {verb} {filler}[U Tolvex].",
            )
            for verb in ("joined", "sued")
        ]

    wide = records("and so on " * 700)
    classify = tiny.load(tiny.memorise(encoder, tmp_path, recipe, wide, max_steps=100, per_device_train_batch_size=8))
    assert [results[0]["label"] for results in classify(wide)] == ["works_for", "no_relation"] * 4
    unnamed = [{**each, "pairs": None} for each in wide]
    assert len(wide[4]["text"]) > MAX_GAP
    scores = eppac.evaluate(classify, unnamed)
    assert (scores["recall"], scores["errors"]["lost_at_routing"]) == (0.5, 2)


def test_a_sentence_model_is_asked_across_sentences_only_by_name(classify):
    document = tiny.record("[P Mira] joined [O Tolvex]. [O Nimra] is based in [L Oslo].")
    for query in (document, tiny.untyped(document)):
        assert tiny.triples(classify(query)) == {(0, 1, "works_for"), (2, 3, "based_in")}
        assert (0, 2, "works_for") not in tiny.scores(classify(query, **ALL))
        assert tiny.scores(classify({**query, "pairs": [[0, 2]]}, **ALL))[0, 2, "works_for"] > 0


def test_training_on_documents(encoder, tmp_path, recipe):
    records = [
        tiny.record("[P Mira] left. She joined [O Tolvex]. It sued. It was [O Nimra].", (0, 1, "works_for")),
        tiny.record("It was so. [P Omar] left. He sued [O Nimra]. [P Mira] joined [O Tolvex].", (2, 3, "works_for")),
        tiny.record("It was so. [P Omar] left. He joined [O Nimra].", (0, 1, "works_for")),
    ]
    classify = tiny.load(tiny.memorise(encoder, tmp_path, recipe, records, max_steps=80))
    assert classify.model.schema.sentence_reach == 1
    assert [tiny.triples(classify(tiny.untyped(each))) for each in records] == list(map(tiny.gold_triples, records))


@pytest.mark.parametrize(("name", "count"), [("shared_bundle", 300), ("paper_bundle", 40)])
def test_a_crowded_sentence_gives_the_answers_of_single_pairs(request, name, count):
    classify = tiny.load(request.getfixturevalue(name))
    crowd = tiny.record(" ".join(["[O Tolvex] bought [O Nimra] and"] * (count // 2)))
    together = tiny.scores(classify(crowd, **ALL))
    assert len({key[:2] for key in together}) == count * (count - 1)
    for pair in ([0, 1], [1, 0], [3, count - 1], [count - 2, count // 2]):
        alone = tiny.scores(classify({**crowd, "pairs": [pair]}, **ALL))
        assert alone[*pair, "bought"] == pytest.approx(together[*pair, "bought"], abs=1e-5)


def test_too_many_pairs_are_refused(shared_bundle):
    with pytest.raises(EppacError, match=r"input 0: there are 3,998,000 candidate pairs"):
        tiny.load(shared_bundle)(with_spans("a" * 2000, *((start, start + 1) for start in range(2000))))


def test_nothing_to_ask_keeps_its_place(classify):
    nothing = [with_spans(""), "", with_spans("It was so."), with_spans("Mira left.", (0, 4))]
    assert classify([]) == []
    assert classify(nothing) == [[]] * 4
    assert [tiny.triples(results) for results in classify([*nothing, tiny.RECORDS[0]])] == [
        *[set()] * 4,
        {(0, 1, "works_for")},
    ]


def test_an_unknown_type_is_typed_by_the_model_which_says_so_once(classify, caplog):
    query = {"text": "Mira joined Tolvex.", "subject": {"text": "Mira", "type": "PER"}, "object": "Tolvex"}
    with caplog.at_level(logging.WARNING):
        results = [classify(query), classify(query)]
    assert [(item["label"], item["subject"]["type"]) for (item,) in results] == [("works_for", "person")] * 2
    assert caplog.text.count("'PER'") == 1


def test_an_unseen_relation_in_dev_counts_as_a_miss(encoder, classify, recipe, tmp_path, caplog):
    dev = [tiny.RECORDS[0], tiny.record("[P Mira] sued [O Tolvex].", (0, 1, "sued"))]
    scores = eppac.evaluate(classify, dev)
    assert "never learnt ['sued']" in caplog.text
    assert (scores["precision"], scores["recall"], scores["by_relation"]["sued"]["support"]) == (1, 0.5, 1)
    scores = eppac.train(tiny.RECORDS, dev, output=tmp_path, encoder=str(encoder), recipe=recipe, max_steps=1)
    assert scores["by_relation"]["sued"]["recall"] == 0


@pytest.mark.parametrize("name", ["no_relation", "NA", "Other", "None", "unknown"])
def test_the_negative_label_may_have_any_usual_name(shared_bundle, name):
    records = [tiny.RECORDS[0], tiny.record("[P Mira] sued [O Tolvex].", (0, 1, name), pairs=[[0, 1]])]
    scores = eppac.evaluate(shared_bundle, records)
    assert (scores["f1"], list(scores["by_relation"])) == (1, ["works_for"])


def test_two_labels_on_a_pair_and_direction(classify):
    assert tiny.triples(classify(tiny.record("[U Mira] founded and runs [U Tolvex]."))) == {
        (0, 1, "founded"),
        (0, 1, "works_for"),
    }
    for marked in ("[U Tolvex] bought [U Nimra].", "[U Nimra] was bought by [U Tolvex]."):
        assert [(item["subject"]["text"], item["label"]) for item in classify(tiny.record(marked))] == [
            ("Tolvex", "bought")
        ]


@pytest.mark.parametrize("pairs", [None, [[0, 1]]])
def test_a_symmetric_relation_is_learnt_both_ways_and_returned_once(encoder, tmp_path, recipe, pairs):
    records = [tiny.record("[P Mira] met [O Nimra].", (0, 1, "met")), tiny.record("[P Mira] sued [O Nimra].")]
    labelled = [{**each, "pairs": pairs} for each in records]
    classify = tiny.load(tiny.memorise(encoder, tmp_path, recipe, labelled, symmetric=["met"], max_steps=60))
    assert classify(records[1]) == []
    assert [item["label"] for item in classify(records[0])] == ["met"]
    for pair in ([0, 1], [1, 0]):
        assert tiny.triples(classify({**records[0], "pairs": [pair]})) == {(*pair, "met")}
    assert eppac.evaluate(classify, [tiny.record("[P Mira] met [O Nimra].", (1, 0, "met"))])["f1"] == 1


def test_rare_positives_do_not_collapse_into_always_no(encoder, tmp_path, recipe, caplog):
    def some(count, verb, *labels):
        marked = f"[U Mira] {verb} [U Tolvex]."
        return [
            tiny.record(f"{marked} It was {n}.", *((0, 1, label) for label in labels), pairs=[[0, 1]])
            for n in range(count)
        ]

    records = [*some(980, "sued"), *some(19, "joined", "works_for"), *some(1, "founded", "founded")]
    tiny.memorise(encoder, tmp_path, recipe, records, max_steps=100, per_device_train_batch_size=32)
    assert eppac.evaluate(tmp_path, records)["by_relation"]["works_for"]["f1"] > 0.95
    assert "founded" in caplog.text


def test_without_negatives_every_pair_gets_a_relation(encoder, tmp_path, recipe):
    records = [{**tiny.RECORDS[index], "pairs": [[0, 1]]} for index in (0, 7, 8, 12)]
    classify = tiny.load(tiny.memorise(encoder, tmp_path, recipe, records, max_steps=60))
    assert [tiny.triples(results) for results in classify(records)] == list(map(tiny.gold_triples, records))
    unrouted = classify(tiny.record("[L Oslo] joined [L Veldt].", pairs=[[0, 1]]), top_k=None)
    assert {item["label"] for item in unrouted} == {"works_for", "founded", "bought", "lives_in"}
    assert 'cannot answer "no relation"' in (tmp_path / "README.md").read_text()


def test_a_type_pair_with_one_example_can_be_predicted(classify):
    assert sum(relation["label"] == "based_in" for each in tiny.RECORDS for relation in each["relations"]) == 1
    assert tiny.triples(classify(tiny.record("[U Nimra] is based in [U Oslo]."))) == {(0, 1, "based_in")}


def test_another_hash_seed_trains_the_same_model(encoder, tmp_path):
    script = (
        "import json, sys, tiny\n"
        "for recipe in ('shared', 'paper'):\n"
        "    tiny.train(sys.argv[1], sys.argv[2] + '/' + recipe, recipe)\n"
        "    print(json.dumps(tiny.load(sys.argv[2] + '/' + recipe)(tiny.RECORDS, top_k=None)))"
    )
    environment = {**os.environ, "PYTHONHASHSEED": "7", "PYTHONPATH": tiny.__file__.removesuffix("tiny.py")}
    printed = subprocess.check_output([sys.executable, "-c", script, encoder, tmp_path / "there"], env=environment)
    for recipe, line in zip(("shared", "paper"), printed.splitlines(), strict=True):
        tiny.train(encoder, tmp_path / recipe, recipe)
        for folder in (tmp_path / recipe, tmp_path / "there" / recipe):
            assert tiny.load(folder)(tiny.RECORDS, top_k=None) == json.loads(line)


@pytest.mark.parametrize("kind", ["roberta", "bert", "xlm-roberta"])
def test_any_text_with_any_spans_comes_back_intact(encoders, tmp_path, kind, recipe):
    tiny.train(encoders[kind], tmp_path, recipe)
    classify = tiny.load(tmp_path)
    pieces = st.text(max_size=30) | st.sampled_from([". The ", "\n\n", "\u200b", " ", "<mask>", "e\u0301", tiny.FILLER])

    @settings(max_examples=40, deadline=None, derandomize=True, database=None)
    @given(st.lists(pieces, min_size=1, max_size=5).map("".join), st.data())
    def check(text, data):
        offsets = st.integers(0, len(text))
        drawn = map(sorted, data.draw(st.lists(st.tuples(offsets, offsets), min_size=2, max_size=5)))
        spans = [(start, end) for start, end in drawn if text[start:end].strip()]
        pairs = [[s, o] for s in range(len(spans)) for o in range(len(spans)) if s != o]
        results = classify([with_spans(text, *spans), {**with_spans(text, *spans), "pairs": pairs}], **ALL)
        assert {key[:2] for key in tiny.scores(results[1])} == set(map(tuple, pairs))
        for item in (*results[0], *results[1]):
            assert 0 < item["score"] <= 1
            for entity in (item["subject"], item["object"]):
                assert (entity["start"], entity["end"]) == spans[entity["index"]]
                assert entity["text"] == text[entity["start"] : entity["end"]]

    check()
