"""The readers against files that the tools and the data sets' authors wrote."""

import csv
import json

import pytest
from format_samples import facts, mentions

from eppac import EppacError
from eppac.checks import inspect
from eppac.reading import read, read_records


def load(path):
    content = path.read_text("utf-8")
    return json.loads(content) if content.startswith("[") else [json.loads(line) for line in content.splitlines()]


@pytest.mark.parametrize(
    ("sample", "corpus", "counts"),
    [("semeval/TEST_FILE_FULL.TXT", "semeval/test", (2717, 2263)), ("dygie/scierc_dev.json", "scierc/dev", (275, 455))],
)
def test_conversions_match_the_corpora(sample, corpus, counts, public_data):
    records, expected = read(public_data / "formats" / sample), load(public_data / f"corpora/{corpus}.jsonl")
    assert (len(records), len(facts(records))) == counts
    for key in ("text", "entities", "relations", "pairs"):
        assert [record.get(key) for record in records] == [record.get(key) for record in expected]


def tacred_facts(row):
    subject, object_ = (" ".join(row["token"][row[f"{r}_start"] : row[f"{r}_end"] + 1]) for r in ("subj", "obj"))
    return [(subject, row["relation"], object_)]


def opennre_facts(row):
    subject, object_ = (" ".join(row["token"][slice(*row[role]["pos"])]) for role in "ht")
    return [(subject, row["relation"], object_)]


def doccano_facts(row):
    texts = {e["id"]: e.get("text") or row["text"][e["start_offset"] : e["end_offset"]] for e in row["entities"]}
    return [(texts[r["from_id"]], r["type"], texts[r["to_id"]]) for r in row["relations"]]


def prodigy_facts(row):
    texts = {span["token_end"]: row["text"][span["start"] : span["end"]] for span in row["spans"]}
    return [(texts[r["head"]], r["label"], texts[r["child"]]) for r in row["relations"]]


def label_studio_facts(row):
    results = row["annotations"][0]["result"]
    texts = {r["id"]: r["value"]["text"] for r in results if "value" in r}
    return [(texts[r["from_id"]], r["labels"][0], texts[r["to_id"]]) for r in results if "from_id" in r]


@pytest.mark.parametrize(
    ("pattern", "annotated"),
    [
        ("tacred/train.json", tacred_facts),
        ("tacred/dev.json", tacred_facts),
        ("tacred/test.json", tacred_facts),
        ("opennre/*", opennre_facts),
        ("doccano/*", doccano_facts),
        ("prodigy/*", prodigy_facts),
        ("label-studio/*", label_studio_facts),
    ],
)
def test_no_relation_is_lost_or_moved(pattern, annotated, public_data):
    files = list(public_data.glob(f"formats/{pattern}"))
    assert files
    for file in files:
        expected = [fact for row in load(file) for fact in annotated(row) if fact[1] not in ("no_relation", "No-rel")]
        assert facts(read(file)) == expected
        assert inspect(read_records(file)).errors == []


def test_deepke(public_data):
    file = public_data / "formats/table/deepke_first200.csv"
    rows = csv.DictReader(file.read_text("utf-8").splitlines())
    assert facts(read(file)) == [(row["head"], row["relation"], row["tail"]) for row in rows]


def test_brat(public_data):
    records = read(public_data / "formats/brat")
    assert len(records) == 7
    for record in records:
        standoff = (public_data / f"formats/brat/{record['id']}.ann").read_text("utf-8")
        lines = [line.split("\t") for line in standoff.splitlines()]
        assert [m.replace("\n", " ") for m in mentions(record)] == [line[2] for line in lines if line[0][0] == "T"]
        ids = [entity["id"] for entity in record["entities"]]
        found = {f"{r['label']} Arg1:{ids[r['subject']]} Arg2:{ids[r['object']]}" for r in record["relations"]}
        assert found >= {line[1].strip() for line in lines if line[0][0] == "R"}


def test_tacred_label_files(public_data):
    folder = public_data / "formats/tacred"
    original = {row["id"]: row["relation"] for row in load(folder / "test.json")}
    patch, label_map = folder / "tacrev_test_patch_excerpt.json", folder / "retacred_test_id2label_excerpt.json"
    for file, changes, kept in (
        (patch, {row["id"]: row["relation"] for row in load(patch)}, original),
        (label_map, *[json.loads(label_map.read_text())] * 2),
    ):
        records = read(folder / "test.json", label_files=file)
        found = {r["id"]: r["relations"][0]["label"] if r["relations"] else "no_relation" for r in records}
        assert found == {id_: changes.get(id_, label) for id_, label in original.items() if id_ in kept}
        assert found != original


def test_docred_is_recognised(public_data):
    with pytest.raises(EppacError, match="DocRED"):
        read(public_data / "formats/docred/redocred_dev_first25.json")


@pytest.mark.parametrize("corpus", ["conll04", "crossre", "scierc", "semeval", "wiki80"])
def test_corpora_pass_the_checks_with_no_flag(corpus, public_data):
    train, dev = (read_records(public_data / f"corpora/{corpus}/{split}.jsonl") for split in ("train", "dev"))
    assert inspect(train, dev).errors == []
