import csv
from datetime import date

import pytest
from format_samples import CSV, facts, pair
from openpyxl import Workbook

from eppac import EppacError
from eppac.reading import read

CELLS = list(csv.reader(CSV.splitlines()))
FACTS = [("Mira", "works_for", "Tolvex"), ("=1+1", "costs", "007")]


def joined(separator):
    return "".join(separator.join(f'"{cell}"' for cell in row) + "\n" for row in CELLS)


SAVED = {
    "byte-order mark": "\ufeff" + CSV,
    "CRLF": CSV.replace("\n", "\r\n"),
    "CR": CSV.replace("\n", "\r"),
    "semicolons": joined(";"),
    "tabs": joined("\t"),
    "spaces after commas": joined(", "),
    "headers": CSV.replace("text,subject,object,object_start,label", " Sentence,HEAD ,Tail,Tail Offset,Relation"),
    "empty rows": "\n" + CSV.replace("\n", "\n,,,,,\n\n"),
    "empty columns": CSV.replace("\n", ",,\n"),
    "title": "[draft] Relations; March\nText\n\n" + CSV,
    "separator line": "sep=;\n" + joined(";"),
    "float offsets": CSV.replace(",12,", ",12.0,"),
    "padded cells": CSV.replace(",Mira,Tolvex,12,works_for", ", Mira , Tolvex, 12 , works_for "),
}


def test_cells_stay_text(write):
    records = read(write("t.csv", CSV))
    assert (facts(records), [record["id"] for record in records]) == (FACTS, ["007", "008"])


@pytest.mark.parametrize("way", SAVED)
def test_a_table_reads_the_same_however_it_was_saved(way, write):
    assert read(write("saved.csv", SAVED[way])) == read(write("clean.csv", CSV))


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_another_encoding_must_be_named(encoding, write):
    path = write("t.csv", CSV.replace("dollars", "€").encode(encoding))
    with pytest.raises(EppacError, match=r"t\.csv, line \d: .*--encoding"):
        read(path)
    assert read(path, encoding=encoding)[1]["text"].endswith("€")


def test_a_quoted_line_break_is_kept_and_counted(write):
    table = 'text,subject,object,label\n"Mira\r\nOlsk joined Tolvex.",Mira,Tolvex,works_for\n'
    assert read(write("t.csv", table))[0]["text"] == "Mira\r\nOlsk joined Tolvex."
    with pytest.raises(EppacError, match="line 4: the object 'Veldt' does not occur"):
        read(write("t.csv", table + "Mira left.,Mira,Veldt,left\n"))


def test_tsv_needs_no_quoting(write):
    texts = ['"Go," Mira told Ann.', '"Mira told Ann.', 'Mira told Ann."', '"Mira told Ann', "Mira told Ann."]
    table = "text\tsubject\tobject\tlabel\n" + "".join(f"{text}\tMira\tAnn\ttold\n" for text in texts)
    assert [record["text"] for record in read(write("t.tsv", table))] == texts


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (CSV.replace('"', ""), "line 2: .*more cells"),
        (CSV.replace('NA."', "NA."), "line 2: .*quotes"),
        (CSV.replace(",12,", ",11,"), "line 2.* not its text 'Tolvex'"),
        (CSV.replace(",12,", ",1.200,"), "line 2: .*whole number"),
        (CSV.replace(",costs", ","), "line 3: .*no label"),
        (CSV.replace(",007,10", ",,"), "line 3: the object is empty"),
        (CSV.replace("id,", "label,"), "'label' twice"),
        (CSV.replace("id,", "relation,"), "--column label=NAME"),
        (CSV.replace(",label", ",verdict"), "--column label=NAME"),
        (CSV.split("\n", 1)[1], "no header"),
    ],
)
def test_an_unclear_table_is_refused_with_its_cause(table, message, write):
    with pytest.raises(EppacError, match=message):
        read(write("t.csv", table))


def test_columns_can_be_named(write):
    path = write("t.csv", CSV.replace("id,text", "relation,句子"))
    assert facts(read(path, columns={"text": "句子", "label": "label"})) == FACTS
    with pytest.raises(EppacError, match="no column 'Kind'"):
        read(path, columns={"text": "句子", "label": "label", "object_type": "Kind"})


def test_a_repeated_mention_needs_an_offset():
    row = pair(text="Mira Olsk sued Tolvex, then joined Tolvex.")
    with pytest.raises(EppacError, match=r"occurs at \[15, 35\]"):
        read([row])
    for located in (
        {"object_start": 35},
        {"object_end": 41},
        {"object": [35, 41]},
        {"object": {"start": 35, "end": 41}},
    ):
        assert read([row | located])[0]["entities"][1] == {"start": 35, "end": 41}


@pytest.mark.parametrize(("text", "start"), [("Mira Olsk left Tolvexia for Tolvex", 28), ("Mira Olsk在Tolvex工作", 10)])
def test_a_whole_word_is_preferred_but_not_needed(text, start):
    assert read([pair(text=text)])[0]["entities"][1]["start"] == start


def test_an_inclusive_end_column_is_explained():
    with pytest.raises(EppacError, match=r"'Tolve'.*use 23"):
        read([pair(object_start=17, object_end=22)])


def test_a_workbook_gives_the_sheet_that_holds_a_table(write):
    book = Workbook()
    book.active.append(["Read me first"])
    sheet = book.create_sheet("train")
    for row in (["Relations"], [], ["Text", "Subject", "Object", "Object start", "Label", "Seen"]):
        sheet.append(row)
    sheet.append(["Mira_x000D_\nleft in 2004", "Mira", 2004, 14, "left_in", date(2020, 1, 2)])
    book.save("t.xlsx")
    [record] = read("t.xlsx")
    assert (facts([record]), record["Seen"]) == ([("Mira", "left_in", "2004")], "2020-01-02")

    book.copy_worksheet(sheet).title = "dev"
    book["dev"].append(["Ann left", "Ann", "Mira", None, "left"])
    book.save("t.xlsx")
    assert read("t.xlsx:train") == [record]
    with pytest.raises(EppacError, match=r"\['train', 'dev'\]"):
        read("t.xlsx")
    with pytest.raises(EppacError, match=r"t\.xlsx:dev, row 5: "):
        read("t.xlsx", split="dev")
