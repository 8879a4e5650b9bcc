"""Tables of triples and graphs."""

import csv
import io
import json

import networkx
import pyarrow.parquet
import pytest
import tiny

from eppac.cli import main
from eppac.corpus.triples import Triple, triples
from eppac.corpus.writers import WRITERS


def prediction(marked, label="works_for", route=("person", "organization"), **fields):
    relation = {"subject": 0, "object": 1, "label": label, "score": 0.75, "route": route}
    return {**tiny.record(marked, **fields), "relations": [relation]}


def written(format_name, *predictions):
    file = io.BytesIO()
    WRITERS[format_name](iter(predictions), file)
    return io.BytesIO(file.getvalue())


def csv_rows(file):
    return list(csv.DictReader(io.TextIOWrapper(file, encoding="utf-8-sig", newline="")))


def test_the_ending_of_the_output_chooses_its_format(shared_bundle, tmp_path):
    records = [tiny.RECORDS[3], {**tiny.untyped(tiny.RECORDS[0]), "id": 7, "page": 2}]
    source = tiny.write_records(tmp_path / "in.jsonl", records)
    for name in ("out.csv", "out.parquet", "out.graphml"):
        assert main(["predict", str(shared_bundle), str(source), "--output", str(tmp_path / name)]) == 0
    [row] = pyarrow.parquet.read_table(tmp_path / "out.parquet").to_pylist()
    names = ("Mira", "person", "works_for", "Tolvex", "organization")
    assert Triple(**row) == (2, "7", *names, row["score"], "Mira joined Tolvex.", 0, 4, 12, 18, '{"page": 2}')
    assert csv_rows(io.BytesIO((tmp_path / "out.csv").read_bytes())) == [{key: str(row[key]) for key in row}]
    graph = networkx.read_graphml(tmp_path / "out.graphml")
    [(subject, object_, edge)] = graph.edges(data=True)
    assert graph.nodes[subject] == {"label": "Mira", "type": "person"}
    assert (edge["label"], edge["score"], graph.nodes[object_]["label"]) == ("works_for", row["score"], "Tolvex")


@pytest.mark.parametrize(
    ("marked", "evidence"),
    [
        ("It rained. [P Mira] joined [O Tolvex]. It cleared.", "Mira joined Tolvex."),
        ("It rained. We met [P Mira]. She joined [O Tolvex]", "We met Mira. She joined Tolvex"),
        ("下雨了。[P 米拉]加入了[O 托尔。]天晴了。", "米拉加入了托尔。"),
        ("x" * 900 + "[P Mira] joined [O Tolvex]" + "y" * 900, "x" * 500 + "Mira joined Tolvex" + "y" * 500),
    ],
    ids=["one sentence", "two", "Chinese", "endless"],
)
def test_the_evidence_is_the_sentences_of_the_pair(marked, evidence):
    assert [triple.evidence for triple in triples([prediction(marked)])] == [evidence]


@pytest.mark.parametrize("text", ["=1+1", "+1", "-2+3", "@SUM(A1)", " =1+1"])
def test_a_spreadsheet_gets_no_formula_and_parquet_gets_the_text_itself(text):
    hostile = prediction(f'[P {text}] said "a|b,\nc" to [O Tolvex]', label=text, id=text)
    [row] = csv_rows(written("csv", hostile))
    assert row["subject"] == row["relation"] == row["id"] == f"'{text}"
    assert row["evidence"] == "'" + hostile["text"].strip()
    assert pyarrow.parquet.read_table(written("parquet", hostile))["subject"].to_pylist() == [text]


def test_markup_and_control_characters_stay_text_in_a_graph():
    hostile = prediction("[P <script>&amp;] \x1b\x00\uffff [O a|b]", label="</data>", route=None, id="\ud83d")
    graph = networkx.read_graphml(written("graphml", hostile))
    assert [label for _, label in graph.nodes(data="label")] == ["<script>&amp;", "a|b"]
    [(_, _, edge)] = graph.edges(data=True)
    assert (edge["label"], edge["record_id"]) == ("</data>", r"\ud83d")
    assert edge["evidence"] == r"<script>&amp; \x1b\x00\uffff a|b"


def test_mentions_share_a_node_if_they_share_name_and_type():
    joined, wrapped = (prediction(f"[P Mira{space}Oz] joined [O Jordan]") for space in " \n")
    flew = prediction("[P Mira Oz] flew to [L Jordan]", route=("person", "place"))
    graph = networkx.read_graphml(written("graphml", joined, wrapped, flew))
    assert list(graph.edges(keys=True)) == [("n0", "n1", "e0"), ("n0", "n1", "e1"), ("n0", "n2", "e2")]


def test_no_triples_still_make_a_readable_file():
    assert written("csv").read().decode("utf-8-sig").startswith("record,id,subject,")
    assert pyarrow.parquet.read_table(written("parquet")).column_names == list(Triple._fields)
    assert not networkx.read_graphml(written("graphml"))


def test_a_long_table_keeps_every_row():
    many = (prediction("[P Mira] joined [O Tolvex]", page=page) for page in range(9_000))
    fields = pyarrow.parquet.read_table(written("parquet", *many))["other_fields"].to_pylist()
    assert [json.loads(each)["page"] for each in fields] == list(range(9_000))
