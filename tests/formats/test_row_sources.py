import json
import tracemalloc
from datetime import date
from pathlib import Path

import datasets
import pytest
from format_samples import CSV, FACT, RECORD, ROWS, facts, json_lines, pair

from eppac import EppacError
from eppac.reading import read, stream_records
from modeling_eppac.records import Record

LINES = json_lines(RECORD, RECORD)
SAVED = {
    "byte-order mark and CRLF": "\ufeff" + LINES.replace("\n", "\r\n"),
    "empty lines": "\n \n" + LINES.replace("\n", "\n\n"),
    "array": json.dumps([RECORD] * 2),
    "indented array": "\ufeff" + json.dumps([RECORD] * 2, indent=2).replace("\n", "\r\n"),
    "indented objects": (json.dumps(RECORD, indent=2) + "\n") * 2,
    "wrapped objects": LINES.replace(', "entities"', ',\n "entities"'),
}


@pytest.mark.parametrize("way", SAVED)
def test_json_reads_the_same_however_it_was_saved(way, write):
    assert read(write("data.txt", SAVED[way])) == [RECORD, RECORD]


def test_unicode_line_separators_do_not_end_a_row(write):
    record = RECORD | {"text": RECORD["text"] + "\u2028\x85"}
    assert read(write("data.jsonl", json_lines(record))) == [record]


@pytest.mark.parametrize("position", [0, 1, 2])
@pytest.mark.parametrize(
    ("line", "message"),
    [
        (b'{"text": "Mira', "JSON is broken"),
        (b"42", "expected an object"),
        (b'{"text": "caf\xe9", "entities": []}', "--encoding"),
        (b'{"text": "a", "text": "b", "entities": []}', "'text' occurs twice"),
        (b'{"text": "a"}', '"entities" must be a list'),
        (b'{"a":' * 65 + b"1" + b"}" * 65, "64 levels"),
        (b'{"a":' * 100_000, "64 levels"),
    ],
    ids=range(7),
)
def test_a_bad_row_is_yielded_in_its_place(line, message, position, write):
    lines = LINES.encode().splitlines()
    lines.insert(position, line)
    items = list(stream_records(write("data.jsonl", b"\n".join(lines))))
    error = items.pop(position)
    assert isinstance(error, EppacError)
    assert str(error).startswith(f"data.jsonl, line {position + 1}: ")
    assert message in str(error)
    assert [type(item) for item in items] == [Record, Record]


def test_array_items_are_placed_by_line_and_a_cut_array_is_refused(write):
    document = "[\n" + ",\n\n".join([json.dumps(RECORD)] * 2)
    places = [record.place for record in stream_records(write("a.json", document + "]"))]
    assert places == ["a.json, line 2, item 1", "a.json, line 4, item 2"]
    with pytest.raises(EppacError, match="cut off"):
        read(write("a.json", document))
    with pytest.raises(EppacError, match="line 4: the JSON is broken"):
        read(write("a.json", document[:-9]))


@pytest.mark.parametrize("content", [LINES, CSV], ids=["json", "csv"])
def test_streaming_keeps_memory_flat(content, write):
    first, row = content.replace("Tolvex", "Tolvex" + " " * 2000, 2).splitlines(keepends=True)[:2]
    path = write("big", first + row * 2000)
    tracemalloc.start()
    try:
        count = sum(isinstance(item, Record) for item in stream_records(path))
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert count >= 2000
    assert peak < Path(path).stat().st_size / 4


@pytest.fixture
def tagged():
    features = datasets.Features(
        sentence=datasets.Value("string"), relation=datasets.ClassLabel(names=["Other", "works_for"])
    )
    return datasets.Dataset.from_list([ROWS["semeval"] | {"relation": n} for n in (1, 0)], features)


def test_class_labels_become_names_wherever_a_data_set_is_kept(tagged, write):
    tagged.to_parquet("data.bin")
    datasets.DatasetDict(train=tagged.select([1]), test=tagged).save_to_disk("saved")
    for source in (tagged, tagged.with_format("numpy"), tagged.to_iterable_dataset(), "data.bin", "saved:test"):
        records = read(source)
        assert (facts(records), len(records)) == (FACT, 2)


def test_nested_class_labels_become_names():
    number = datasets.Value("int32")
    features = datasets.Features(
        tokens=datasets.List(datasets.Value("string")),
        entities=datasets.List({"start": number, "end": number, "type": datasets.Value("string")}),
        relations=datasets.List(
            {"head": number, "tail": number, "type": datasets.ClassLabel(names=["x", "works_for"])}
        ),
    )
    row = ROWS["spert"] | {"relations": [{"head": 0, "tail": 1, "type": 1}]}
    assert facts(read(datasets.Dataset.from_list([row], features))) == FACT


def test_a_hidden_class_label_is_not_read_as_the_last_name(tagged):
    with pytest.raises(EppacError, match="row 1: the row has no label"):
        read(datasets.Dataset.from_list([ROWS["semeval"] | {"relation": -1}], tagged.features))


def test_parquet_values_are_fit_for_json(write):
    datasets.Dataset.from_list([pair(seen=date(2020, 1, 2))]).to_parquet("t.parquet")
    assert read("t.parquet")[0]["seen"] == "2020-01-02"


def test_a_hub_id_names_its_split(tagged, monkeypatch):
    hub = {("acme/relations", "en"): datasets.DatasetDict(train=tagged, test=tagged.select([0]))}
    monkeypatch.setattr(datasets, "load_dataset", lambda *key: hub[key])
    assert len(read("acme/relations:test", subset="en", split="train")) == 1
    assert len(read("acme/relations", subset="en", split="train")) == 2
    with pytest.raises(EppacError, match=r"\['train', 'test'\]"):
        read("acme/relations", subset="en")
    with pytest.raises(EppacError, match=r"acme/other: .*Hub"):
        read("acme/other")
    for mistyped in ("acme/relations.jsonl", Path("acme/relations")):
        with pytest.raises(EppacError, match="no such file"):
            read(mistyped)


@pytest.mark.parametrize(
    ("source", "options", "message"),
    [
        (".", {}, "no brat"),
        ([], {}, "no records"),
        (RECORD, {}, "list of rows"),
        ("data.jsonl:test", {}, "no splits"),
        ("data.jsonl", {"encoding": "utf-9"}, "not a text encoding"),
        ("data.jsonl", {"format": "xml"}, "no format 'xml'"),
        ("data.jsonl", {"columns": {"verb": "x"}}, "no column role 'verb'"),
    ],
)
def test_a_wrong_source_or_option_is_explained(source, options, message, write):
    write("data.jsonl", LINES)
    with pytest.raises(EppacError, match=message):
        read(source, **options)
