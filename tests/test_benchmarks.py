import pytest
import tiny
import torch

import eppac
from benchmarks import accuracy, paper_experiments, running_text, speed, throughput
from benchmarks.baseline_training import LabelledRows
from benchmarks.baselines import candidate_pairs
from benchmarks.levitated import LevitatedBaseline
from benchmarks.marker import MarkerBaseline, TypedMarkerBaseline
from modeling_eppac.records import parse_record


@pytest.fixture
def corpus(tmp_path):
    for split in ("train", "dev", "test"):
        tiny.write_records(tmp_path / f"{split}.jsonl", tiny.RECORDS[:5])
    return tmp_path


def table(capsys):
    """The printed rows, by their first cell."""
    rows = [line.strip("| ").split(" | ") for line in capsys.readouterr().out.splitlines() if line.startswith("|")]
    return {row[0]: row[1:] for row in rows}


@pytest.mark.parametrize(
    ("baseline", "expected"),
    [
        (MarkerBaseline, "[CLS] # nimra # hired @ mira @ . [SEP]"),
        (TypedMarkerBaseline, "[CLS] # * organization * nimra # hired @ * person * mira @. [SEP]"),
    ],
)
def test_the_marker_baseline_marks_both_mentions(encoders, baseline, expected):
    model = baseline(encoders["bert"], ["a", "b"])
    _, row = model.rows([parse_record(tiny.RECORDS[2])])
    assert row["input_ids"] == model.tokenizer(expected, add_special_tokens=False)["input_ids"]
    assert [model.tokenizer.decode(row["input_ids"][place]) for place in row["marks"][0]] == ["@", "#"]


def test_levitated_marks_sit_on_their_mentions_and_see_no_other_pair(encoder):
    model = LevitatedBaseline(encoder, ["a", "b"]).eval()
    crowded = tiny.record("[P Omar of Oslo] joined [O Tolvex] " + "[P Mira] and " * 8)
    first, second = model.rows([parse_record(crowded)])
    assert first["pairs"] + second["pairs"] == list(range(90))
    positions = first["positions"][first["marks"][0][0] :][:4]
    assert model.tokenizer.decode([first["input_ids"][place] for place in positions]) == " Omar Oslo Tolvex Tolvex"
    alone = model.probabilities([parse_record(crowded | {"pairs": [[9, 8]]})])
    torch.testing.assert_close(model.probabilities([parse_record(crowded)])[-1], alone[0])


@pytest.mark.parametrize("system", ["marker", "levitated"])
def test_a_baseline_learns(encoder, corpus, capsys, system):
    options = '{"learning_rate": 5e-3, "num_train_epochs": 60, "bf16": false}'
    accuracy.main([system, str(corpus), "--output", f"{corpus}/runs", "--encoder", str(encoder), "--options", options])
    assert table(capsys)[system][:3] == ["100.0"] * 3


@pytest.mark.parametrize(("negatives", "rows_an_epoch"), [(None, 6), (2, 3), (9, 6)])
def test_an_epoch_keeps_every_relation_and_draws_from_all_negatives(encoder, negatives, rows_an_epoch):
    record = parse_record(tiny.record("[P Mira] and [P Omar] joined [O Tolvex].", (1, 2, "works_for")))
    rows = LabelledRows(MarkerBaseline(encoder, ["no_relation", "works_for"]), [record], negatives)
    epochs = [{row["pairs"][0]: row["labels"][0] for row in rows} for _ in range(100)]
    assert all(len(epoch) == rows_an_epoch and epoch[3] == sum(epoch.values()) == 1 for epoch in epochs)
    assert set().union(*epochs) == set(range(6))


def test_a_baseline_refuses_to_train_without_its_negatives(encoder):
    with pytest.raises(ValueError, match="negatives_per_record must be 1 or more, not 0"):
        LabelledRows(MarkerBaseline(encoder, ["no_relation", "works_for"]), [], 0)


@pytest.mark.parametrize(("system", "has_types"), [("eppac", True), ("unrouted", False)])
def test_several_seeds_give_a_mean_and_a_spread(encoder, corpus, capsys, system, has_types):
    options = ["--options", '{"max_steps": 1, "reader": "never"}', "--seeds", "1", "2"]
    accuracy.main([system, str(corpus), "--output", f"{corpus}/runs", "--encoder", str(encoder), *options])
    rows = table(capsys)
    assert " ± " in rows['effort="auto"'][2]
    assert ("given types" in rows) == has_types


def test_a_corpus_with_several_labels_is_scored_both_ways():
    first_only = tiny.RECORDS[6] | {"relations": tiny.RECORDS[6]["relations"][:1]}
    scores = accuracy.score([parse_record(tiny.RECORDS[6])], {"it": [first_only]})
    assert {name: each["recall"] for name, each in scores.items()} == {"it, all labels": 0.5, "it, one label a pair": 1}


def test_the_race_scores_what_is_trained_and_draws_it(encoder, shared_bundle, corpus, capsys):
    flags = ["--marker", str(encoder), "--efforts", "fast", "--dtype", "float32", "--plot", f"{corpus}/plot.png"]
    speed.main([str(shared_bundle), f"{corpus}/test.jsonl", *flags])
    rows = table(capsys)
    assert (rows["marker baseline"][0], rows['effort="fast"'][0]) == ("-", "100.0")
    assert (corpus / "plot.png").read_bytes().startswith(b"\x89PNG")


def test_a_sample_of_pairs_gives_the_rate_of_them_all(monkeypatch, corpus, capsys):
    def at_a_second_a_pair(_, records):
        return [records, sum(len(candidate_pairs(parse_record(each))) for each in records), 0]

    monkeypatch.setattr(speed.Contestant, "ask", at_a_second_a_pair)
    monkeypatch.setattr(speed, "_commands", lambda _: {name: (["true"], False) for name in ("marker baseline", "all")})
    speed.main(["unused", f"{corpus}/test.jsonl", "--marker-step", "3"])
    rows = table(capsys)
    assert rows["marker baseline"][1:4] == rows["all"][1:4] == ["0.5", "1.0", "1.0"]


def test_the_fastest_round_counts(monkeypatch, corpus, capsys):
    seconds_a_record = iter([9, 1, 1, 0.25, 0.25, 0.5, 0.5])  # a warm-up, then three rounds of two turns
    monkeypatch.setattr(speed.Contestant, "ask", lambda _, asked: (asked, len(asked) * next(seconds_a_record), 0))
    monkeypatch.setattr(speed, "_commands", lambda _: {"only": (["true"], True)})
    speed.main(["unused", f"{corpus}/test.jsonl", "--turns", "2", "--rounds", "3"])
    assert table(capsys)["only"][:2] == ["0.0", "4.0"]


@pytest.mark.parametrize(("flags", "expected"), [([], "auto"), (["--baseline-dtype", "float32"], "float32")])
def test_baselines_share_the_precision_unless_given_their_own(monkeypatch, corpus, flags, expected):
    dtypes = set()

    def note_dtype(contestant, asked):
        dtypes.add(tuple(contestant._process.args[1:]))
        return asked, 1, 0

    monkeypatch.setattr(speed.Contestant, "ask", note_dtype)
    monkeypatch.setattr(speed, "_commands", lambda _: {name: (["true", name], False) for name in ("marker", "effort")})
    speed.main(["unused", f"{corpus}/test.jsonl", *flags])
    assert dtypes == {("marker", expected), ("effort", "auto")}


def test_throughput_covers_prediction_and_both_training_steps(shared_bundle, corpus, capsys, monkeypatch):
    monkeypatch.setattr(throughput, "ceiling", lambda *_: 1e12)
    throughput.main([str(shared_bundle), f"{corpus}/test.jsonl", "--steps", "1", "--copies", "2"])
    rows = table(capsys)
    assert rows["Share of the matrix-product ceiling"][0].endswith("% of 1,000 GFLOP/s")
    assert {"Training tokens a second, skimmer", "Training tokens a second, stock encoder"} <= rows.keys()


def test_the_papers_experiments_train_each_setting_once(corpus, capsys, monkeypatch):
    runs = []

    def train(*_, output, **options):
        output.mkdir()
        runs.append(options)
        return {"typing_accuracy": None, "precision": 0, "recall": 0, "f1": len(runs) / 100}

    monkeypatch.setattr(eppac, "train", train)
    files = ["--train", f"{corpus}/train.jsonl", "--dev", f"{corpus}/dev.jsonl", "--scratch", f"{corpus}/scratch"]
    paper_experiments.main(["templates", "eq5", *files])
    rows = table(capsys)
    assert [rows[name][-1] for name in ("learnt", "from words", "one softmax")] == ["1.0", "3.0", "1.0"]
    assert runs[2]["template_words"]["works_for"] == "works for"
    assert {run["recipe"] for run in runs} == {"paper"}


@pytest.mark.parametrize(("exact", "f1"), [(True, 0.5), (False, 1)])
def test_end_to_end_a_relation_needs_both_spans(exact, f1):
    tagged = [
        tiny.record("[U Mira] [U joined] [U Tolvex].", (0, 2, "works_for")),
        tiny.record("[U Omar] joined [U Nim]ra.", (0, 1, "works_for")),
    ]
    records = [parse_record(each) for each in tiny.RECORDS[:2]]
    assert running_text.end_to_end_scores(records, tagged, exact=exact)["f1"] == f1
