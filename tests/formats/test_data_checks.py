import pytest
from format_samples import RECORD, TEXT, pair

from eppac import EppacError
from eppac.checks import inspect
from eppac.reading import read, read_records


def labels(records):
    return [[relation["label"] for relation in record["relations"]] for record in records]


def distinct(*names, tag=""):
    return read_records([pair(name, f"{TEXT} {tag}{number}") for number, name in enumerate(names)])


SOUND = [*["works_for"] * 10, "NA"]


@pytest.mark.parametrize("name", ["no_relation", "NA", "Other", "None", "unknown", "No-rel", "n/a"])
def test_usual_negative_labels_are_recognised_and_printed(name, log):
    records = read([pair(name), pair()])
    assert (labels(records), records[0]["pairs"]) == ([[], ["works_for"]], [[0, 1]])
    assert f"{name!r} (1 pairs) means no relation" in log.text


def test_two_usual_names_need_a_choice():
    rows = [pair("Other"), pair("no_relation"), pair("nothing")]
    with pytest.raises(EppacError, match="--negative-label"):
        read(rows)
    assert labels(read(rows, negative_label="no_relation")) == [["Other"], [], ["nothing"]]
    assert labels(read(rows, negative_label="nothing")) == [["Other"], [], []]
    assert labels(read(rows, negative_label=["Other", "nothing"])) == [[], [], []]


def test_a_misspelt_or_contradicted_negative_is_reported(log):
    read([pair("NA")], negative_label="N/A")
    assert "no pair has the negative label 'N/A'" in log.text
    read([RECORD | {"relations": [{"subject": 0, "object": 1, "label": label} for label in ("NA", "runs")]}])
    assert "row 1: a pair has both" in log.text


def test_sound_data_has_no_findings():
    findings = inspect(distinct(*SOUND), distinct("works_for", tag="dev"))
    assert (findings.warnings, findings.errors) == ([], [])
    assert "train: 11 records, 22 entities, 10 relations\n  11 candidate pairs, 9.1% negative" in findings.summary()


def test_two_labels_in_one_record_are_no_conflict():
    both = RECORD | {"relations": [{"subject": 0, "object": 1, "label": label} for label in ("founded", "runs")]}
    findings = inspect(read_records([both] * 10))
    assert findings.warnings == []
    assert "50.0% negative" in findings.summary()
    assert "20  person -> org" in findings.summary()


@pytest.mark.parametrize(
    ("other", "conflict"),
    [
        (pair("runs"), "'works_for' at row 1; 'runs' at row 2"),
        (pair("NA"), "'works_for' at row 1; 'no_relation' at row 2"),
        (RECORD | {"entities": RECORD["entities"][::-1], "relations": []}, "'no_relation' at row 2"),
        (pair("employs", subject="Tolvex", object="Mira Olsk"), None),
        (RECORD, None),
    ],
)
def test_rows_that_disagree_about_a_pair(other, conflict):
    warning = inspect(read_records([pair(), other])).warnings[0]
    assert (conflict in warning) if conflict else ("disagree" not in warning)


@pytest.mark.parametrize(
    ("train", "dev", "words"),
    [
        ([*SOUND, "sued"], None, "'sued': 1, first at row 12"),
        (SOUND[:-1], None, "cannot answer no_relation"),
        ([*SOUND, *["Works For"] * 10], None, "'Works For': 10, first at row 12"),
        (SOUND, ["works_for", "sued"], "misses.\n  'sued': 1, first at row 2"),
    ],
)
def test_what_would_hurt_is_a_warning_with_its_place(train, dev, words, log):
    findings = inspect(distinct(*train), dev and distinct(*dev, tag="dev"))
    findings.enforce()
    assert len(findings.warnings) == 1
    assert words in log.text


def test_shared_text_and_unknown_or_missing_types_are_reported():
    [warning] = inspect(distinct(*SOUND), distinct("works_for")).warnings
    assert "also in train" in warning
    warnings = "\n".join(inspect(read_records([RECORD, pair()]), read_records([pair(object_type="firm")])).warnings)
    assert "Give each a type.\n  row 2" in warnings
    assert "'firm': 1, first at row 1" in warnings


@pytest.mark.parametrize(("train", "dev", "name"), [(["NA"], SOUND, "train"), (SOUND, ["NA"], "dev")])
def test_data_without_relations_stops_training(train, dev, name):
    with pytest.raises(EppacError, match=f"{name} data .* no relations"):
        inspect(distinct(*train), distinct(*dev)).enforce()
