import json
import re
from collections import Counter

import numpy as np
import pytest
import tiny
from tiny import record

import eppac
from eppac.cli import main
from eppac.reading import read_records
from eppac.report import build_report
from eppac.report.findings import Findings
from eppac.report.plots import precision_recall
from eppac.report.projection import project_answers

# Sentences that the tiny models have memorised, under other labels.
RELABELLED = [
    record("[P Mira] joined [O Tolvex].", (0, 1, "founded")),
    record("[P Omar] joined [O Nimra]."),
    record("[P Mira] sued [O Tolvex].", (0, 1, "works_for")),
    record("[P Mira] founded and runs [O Tolvex].", (0, 1, "founded")),
    record("[P Mira] met [P Omar].", (0, 1, "knows")),
    record("[O Mira] lives in [L Veldt].", (0, 1, "based_in")),
    record("[P Omar] of [L Oslo] joined [O Tolvex].", (0, 1, "lives_in"), pairs=[[0, 1]]),
]


def find(classify, records, **options):
    return Findings(classify, read_records(records), options.pop("given_types", False), options)


def page_data(html):
    return json.loads(re.search('id="data">(.*?)</script>', html, re.DOTALL)[1])


def test_each_answer_gets_its_outcome(paper_bundle):
    answers = find(tiny.load(paper_bundle), RELABELLED).answers
    assert [sorted((each.gold, each.predicted, each.outcome) for each in some) for some in answers] == [
        [("founded", "works_for", "wrong_relation")],
        [("no_relation", "works_for", "spurious")],
        [("works_for", "no_relation", "wrong_relation")],
        [("founded", "founded", "right"), ("no_relation", "works_for", "extra")],
        [("knows", "no_relation", "lost_at_routing")],
        [("based_in", "lives_in", "lost_at_typing")],
        [("lives_in", "lives_in", "right")],
    ]


@pytest.mark.parametrize("symmetric", [[], ["bought", "works_for"]])
def test_the_answers_add_up_to_what_evaluate_counts(classify, symmetric):
    classify.model.schema.symmetric = symmetric
    reversed_pairs = [record("[O Tolvex] bought [O Nimra].", (1, 0, "bought"), (1, 0, "founded"))]
    records = tiny.RECORDS + RELABELLED + reversed_pairs
    findings, scores = find(classify, records), eppac.evaluate(classify, records)
    assert findings.scores() | {"given_types": scores["given_types"]} == scores
    answers = [answer for some in findings.answers for answer in some]
    outcomes = Counter(answer.outcome for answer in answers)
    assert {name: outcomes[name] for name in scores["errors"]} == scores["errors"]
    for label, row in scores["by_relation"].items():
        assert sum(answer.gold == label for answer in answers) == row["support"]
        assert sum(answer.predicted == label for answer in answers) == row["predicted"]

    thresholds, precision, recall = precision_recall(answers)
    middle = len(thresholds) // 2
    stricter = eppac.evaluate(classify, records, threshold=float(thresholds[middle]))
    assert (precision[-1], recall[-1]) == pytest.approx((scores["precision"], scores["recall"]))
    assert (precision[middle], recall[middle]) == pytest.approx((stricter["precision"], stricter["recall"]))


def test_given_types_do_the_routing_only_on_request(paper_bundle):
    classify = tiny.load(paper_bundle)
    for given_types, subject_type in ((False, "person"), (True, "organization")):
        findings = find(classify, RELABELLED[5:6], given_types=given_types)
        assert findings.routes[findings.answers[0][0].route]["subject_type"] == subject_type


def test_memorised_answers_lie_nearest_their_own_templates(classify):
    panels = project_answers(find(classify, tiny.RECORDS))
    assert {name for panel in panels for name in panel.classes} == set(classify.model.schema.classes)
    for panel in panels:
        assert np.array_equal((panel.points @ panel.templates.T).argmax(axis=1), panel.members)
    assert any(len(panel.classes) == 2 and panel.points[:, 1].std() > 0.01 for panel in panels)


@pytest.mark.parametrize("similarity", ["dense", "euclidean"])
def test_a_model_with_no_types_and_no_negatives_gets_a_full_report(encoder, tmp_path, similarity):
    records = [tiny.untyped(each) | {"pairs": [[0, 1]]} for each in (tiny.RECORDS[i] for i in (0, 7, 8, 12))]
    tiny.train(encoder, tmp_path / "model", records=records, similarity=similarity, reader="never")
    html = build_report(tmp_path / "model", records)
    assert "<h3>all pairs</h3>" in html
    assert 'id="confusion"' in html


def test_a_model_that_finds_nothing_gets_a_report(shared_bundle):
    html = build_report(shared_bundle, tiny.RECORDS[:1], threshold=1.0)
    assert "Relations found: 0." in html
    assert "Relations found: 0." in build_report(shared_bundle, [record("Nobody is here.")])


def test_the_command_writes_one_page_and_replaces_none_unasked(shared_bundle, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    command = ["report", str(shared_bundle), str(tiny.write_records(tmp_path / "dev.jsonl"))]
    assert main(command) == 0
    html = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert page_data(html)["hasGold"]
    assert str(tmp_path.parent) not in html

    assert main([*command, "--unlabelled"]) == 2
    assert "--overwrite" in capsys.readouterr().err
    assert (tmp_path / "report.html").read_text(encoding="utf-8") == html
    assert main([*command, "--unlabelled", "--overwrite"]) == 0
    assert not page_data((tmp_path / "report.html").read_text(encoding="utf-8"))["hasGold"]


def test_a_table_without_labels_is_reported_without_scores(shared_bundle, tmp_path):
    (tmp_path / "new.csv").write_text("text,subject,object\nMira joined Tolvex.,Mira,Tolvex\n")
    html = build_report(shared_bundle, tmp_path / "new.csv")
    assert 'id="confusion"' not in html
    assert 'id="projection"' in html
    assert page_data(html)["records"][0][3][0][2] == "works_for"


def test_a_bad_label_among_good_ones_is_an_error(shared_bundle):
    with pytest.raises(eppac.EppacError, match="row 2: relation 0"):
        build_report(shared_bundle, [tiny.RECORDS[0], record("[P Mira] joined [O Tolvex].", (0, 5, "works_for"))])


def test_show_takes_what_the_pipeline_takes(shared_bundle):
    classify, text = tiny.load(shared_bundle), "Mira joined Tolvex."
    views = [
        eppac.show(classify, {"text": text, "subject": "Mira", "object": "Tolvex"}),
        eppac.show(classify, [text], ner=lambda _: [{"start": 0, "end": 4}, {"start": 12, "end": 18}]),
    ]
    for view in views:
        assert page_data(view.html)["records"][0][3][0][:3] == [0, 1, "works_for"]
