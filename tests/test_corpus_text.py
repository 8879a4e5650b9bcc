"""Input that has only a text."""

import re

import pyarrow.parquet
import pytest
import tiny
from corpus_tools import read_lines

import eppac
from eppac.cli import main
from eppac.formats import plain_text
from eppac.reading import ReadOptions, stream_records
from modeling_eppac import EppacError, pipeline

PROSE = "Mira, at last, joined Tolvex.\nIn any text, context, and tone matter.\n\nOmar left, too.\n"


@pytest.fixture
def write(tmp_path):
    def write_file(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write_file


def rows(source, **options):
    return list(stream_records(source, ReadOptions(**options), has_tagger=True))


def texts(source, **options):
    return [record.text for record in rows(source, **options)]


def find_names(text):
    return [match.span() for match in re.finditer("Mira|Omar|Tolvex|Nimra", text)]


@pytest.mark.parametrize(
    "first_line",
    ["Text", "Text, context, and more", "[[Oslo]] is a city", "{{Infobox}}", "[1] A note", '"Hi," he said', "1,2,3"],
)
def test_prose_keeps_every_line(write, first_line):
    content = f"{first_line}\n{PROSE}"
    assert "\n\n".join(texts(write("news.txt", content))) + "\n" == content


@pytest.mark.parametrize(
    ("unit", "expected"),
    [
        (None, [(2, "a\r\nb"), (5, "c")]),
        ("line", [(2, "a"), (3, "b"), (5, "c")]),
        ("file", [(1, "\r\na\r\nb\r\n \r\nc")]),
    ],
)
def test_a_record_is_a_paragraph_a_line_or_a_file(write, unit, expected):
    path = write("news.txt", "\ufeff\r\na\r\nb\r\n \r\nc")
    found = [(record.extra["id"], record.text) for record in rows(path, text_unit=unit)]
    assert found == [(f"{path}:{line}", text) for line, text in expected]


def test_a_file_with_a_text_on_each_line_is_pointed_to_its_flag(write, caplog, monkeypatch):
    path = write("lines.txt", "Mira joined Tolvex\n" * 101)
    rows(path)
    assert "--text-unit line" in caplog.text
    monkeypatch.setattr(plain_text, "MAX_TEXT_LENGTH", 100)
    with pytest.raises(EppacError, match=r"line 1: .*--text-unit line"):
        rows(path)


def test_a_folder_gives_its_texts_in_order_and_names_what_it_leaves_out(write, tmp_path, caplog):
    files = {"b.txt": "text,id\nB", "a/c.MD": "C", "bad.txt": b"caf\xe9\n\nfine", "scan.pdf": "?", ".git/d.txt": "D"}
    for name, content in files.items():
        write(name, content)
    (tmp_path / "gone.txt").symlink_to("nowhere")
    c, b, bad, fine, gone = rows(tmp_path)
    assert [record.extra["id"] for record in (c, b, fine)] == ["a/c.MD:1", "b.txt:1", "bad.txt:3"]
    assert b.text == "text,id\nB"
    assert "bad.txt, line 1" in str(bad)
    assert "gone.txt: cannot read" in str(gone)
    assert "left out 1 file(s) that are not .txt or .md, such as scan.pdf" in caplog.text


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("in.jsonl", '{"subject": "Re", "text": "Hi, Mira"}'),
        ("no-ending", '{"subject": "Re", "text": "Hi, Mira", "entities": null}'),
        ("in.csv", 'subject,Sentence\nRe,"Hi, Mira"'),
        ("no-ending", "subject\ttext\nRe\tHi, Mira"),
    ],
)
def test_other_fields_pass_through(write, name, content):
    [record] = rows(write(name, content))
    assert record.to_dict() == {"subject": "Re", "text": "Hi, Mira", "entities": [], "relations": []}


def test_a_field_that_a_record_needs_for_itself_is_kept_under_another_name(tmp_path):
    path = tmp_path / "posts.parquet"
    pyarrow.parquet.write_table(pyarrow.table({"body": ["Hi"], "text": ["x"], "entities": [{"tags": 1}]}), path)
    [record] = rows(path, format="text", columns={"text": "body"})
    assert (record.text, record.extra) == ("Hi", {"input_text": "x", "input_entities": {"tags": 1}})


def test_a_table_with_one_column_keeps_its_commas_and_quotes(write):
    content = 'text\nHi, Mira,\n"Hi, ""Omar"""\n"Hi," he said\n'
    assert texts(write("in.csv", content)) == ["Hi, Mira,", 'Hi, "Omar"', '"Hi," he said']
    assert texts(write("in.csv", ";text\n0;Hi, context, Mira\n")) == ["Hi, context, Mira"]


def test_a_word_in_a_table_with_no_header_is_not_taken_for_one(write):
    with pytest.raises(EppacError, match="no header"):
        rows(write("in.csv", PROSE))


@pytest.mark.parametrize(
    ("name", "content", "flags"),
    [("in.txt", PROSE, []), ("in.txt", PROSE, ["--format", "text"]), ("in.jsonl", '{"text": "Hi"}', [])],
)
def test_text_without_a_tagger_gets_the_fix_before_the_model_loads(write, capsys, name, content, flags):
    assert main(["predict", "no-such-model", str(write(name, content)), *flags]) == 2
    assert "--ner dslim/bert-base-NER" in capsys.readouterr().err


def test_the_command_tags_several_files_and_keeps_to_its_tagger(shared_bundle, write, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(pipeline, "load_tagger", lambda *_: find_names)
    weights = write("tagger/model.safetensors", "first")
    sources = [write("a.txt", "Mira joined Tolvex.\n"), write("b.jsonl", '{"text": "Omar founded Nimra."}\n{')]
    flags = ["--ner", weights.parent, "--output", tmp_path / "out.jsonl", "--block-size", 1]
    command = ["predict", *map(str, [shared_bundle, *sources, *flags])]
    assert main(command) == 2
    weights.write_text("second")
    assert main(command) == 2
    assert "another --ner" in capsys.readouterr().err
    weights.write_text("first")
    assert main([*command, "--rejects", str(tmp_path / "rejects.jsonl")]) == 0
    found = list(map(tiny.gold_triples, read_lines(tmp_path / "out.jsonl")))
    assert found == [{(0, 1, "works_for")}, {(0, 1, "founded")}]


def test_python_takes_strings_and_a_tagger_from_either_place(shared_bundle):
    data = ["Mira joined Tolvex."]
    for model, options in ((shared_bundle, {"ner": find_names}), (tiny.load(shared_bundle, ner=find_names), {})):
        assert list(map(tiny.gold_triples, eppac.predict(model, data, **options))) == [{(0, 1, "works_for")}]
    with pytest.raises(EppacError, match="ner="):
        list(eppac.predict(shared_bundle, data))
