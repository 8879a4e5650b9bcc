import json

import pytest
from format_samples import (
    FACT,
    RECORD,
    REGIONS,
    ROWS,
    SEMEVAL,
    TEXT,
    TOKENS,
    arrow,
    facts,
    json_lines,
    mentions,
    region,
    task,
)

from eppac import EppacError
from eppac.reading import read, stream_records


@pytest.mark.parametrize("name", ROWS)
def test_each_format_is_told_from_its_content(name, write):
    [record] = read(write("data", json_lines(ROWS[name])))
    assert (record["text"], facts([record])) == (TEXT, FACT)
    assert [e.get("type") for e in record["entities"]] == ([None] * 2 if name == "semeval" else ["person", "org"])
    assert record.get("pairs") == ([[0, 1]] if name in ("tacred", "semeval", "opennre", "table") else None)
    assert read([ROWS[name]], format=name) == [record]
    assert read([record]) == [record]


@pytest.mark.parametrize("name", ROWS)
def test_prediction_ignores_labels_and_keeps_other_fields(name):
    row = ROWS[name] | {key: 5.5 for key in ("relation", "relations", "label") if key in ROWS[name]} | {"mine": "007"}
    if name == "label-studio":
        row = task(arrow(to_id="gone"), *REGIONS) | {"data": {"text": TEXT, "mine": "007"}}
    [record] = stream_records([row])
    assert (mentions(record.to_dict()), record.relations, record.extra["mine"]) == (["Mira Olsk", "Tolvex"], [], "007")


@pytest.mark.parametrize(
    ("row", "message"),
    [
        (ROWS["tacred"] | {"obj_end": 5}, r"\(3, 5\).*inclusive"),
        (ROWS["tacred"] | {"subj_start": -1}, r"\(-1, 1\)"),
        (ROWS["tacred"] | {"relation": None}, "no label"),
        (ROWS["opennre"] | {"t": {"pos": [3, 3]}}, "exclusive"),
        (ROWS["opennre"] | {"t": {}}, "needs the field 'pos'"),
        (ROWS["semeval"] | {"sentence": "<e1>Mira</e1> and <e2>Ann"}, "once each"),
        (ROWS["dygie"] | {"ner": [[], []]}, "one list for each sentence"),
        (ROWS["doccano"] | {"relations": [{"from_id": 9, "to_id": 1, "type": "x"}]}, "no span has that id"),
        (ROWS["doccano"] | {"entities": ROWS["doccano"]["entities"] * 2}, "two spans have the id 9"),
        (task(*REGIONS, arrow("up")), "direction 'up'"),
        ({"sents": [TOKENS], "vertexSet": []}, "DocRED"),
        ({"body": TEXT}, r"\['body'\] fit no format"),
        ({"text": TEXT, "tokens": TOKENS, "entities": ROWS["spert"]["entities"]}, "characters or tokens"),
    ],
)
def test_a_faulty_row_is_named_with_its_cause(row, message, write):
    with pytest.raises(EppacError, match=f"data.jsonl, line 2: .*{message}"):
        read(write("data.jsonl", "\n" + json_lines(row)))


@pytest.mark.parametrize(
    ("entity", "message"),
    [
        ({"start": 17, "end": 22, "text": "Tolvex"}, "'Tolve'.*use 23"),
        ({"start": 17, "end": 17}, r"\(17, 17\)"),
        ({"start": 23, "end": 17}, r"\(23, 17\)"),
        ({"start": 17, "end": 99}, r"\(17, 99\)"),
        (None, "has 1 entities"),
    ],
)
def test_a_bad_span_names_file_record_and_span(entity, message, write):
    row = RECORD | {"id": "a1", "entities": [RECORD["entities"][0], *filter(None, [entity])]}
    with pytest.raises(EppacError, match=rf"data.jsonl, line 2 \(id 'a1'\): .*{message}"):
        read(write("data.jsonl", json_lines(RECORD, row)))


def test_a_row_that_could_be_either_format_follows_the_rest_of_its_file():
    told = ROWS["spert"] | {"text": TEXT}
    assert mentions(read([told | {"relations": []}, told])[0]) == ["Mira Olsk", "Tolvex"]


def test_the_hubs_tacred_has_exclusive_ends():
    assert facts(read([ROWS["tacred"] | {"subj_end": 2, "obj_end": 4, "stanford_head": [1, 2, -1, 2, 2]}])) == FACT


def test_label_files_relabel_and_only_a_map_drops_rows(write, log):
    rows = [ROWS["tacred"] | {"id": id_} for id_ in "abc"]
    patch = write("patch.json", json.dumps([{"id": "b", "relation": "no_relation"}]))
    maps = [write("train.json", '{"a": "runs"}'), write("dev.json", '{"c": "owns", "z": "owns"}')]
    assert [len(record["relations"]) for record in read(rows, label_files=patch)] == [1, 0, 1]
    assert [(r["id"], r["relations"][0]["label"]) for r in read(rows, label_files=maps)] == [
        ("a", "runs"),
        ("c", "owns"),
    ]
    assert "row 2: left out a row" in log.text
    with pytest.raises(EppacError, match="one pair each"):
        read([RECORD | {"id": "b"}], label_files=patch)


def test_semeval_files_keep_quotes_and_comment_words_in_a_sentence(write):
    first, second = read(write("TRAIN.TXT", SEMEVAL))
    assert facts([first]) == FACT
    assert (second["text"], mentions(second), second["relations"]) == (
        'Comment: "Nimra" met Ann.',
        ["Ann", "Nimra"],
        [],
    )


def test_semeval_without_labels_serves_prediction_only(write):
    path = write("TEST.txt", SEMEVAL.split("\r\n")[0])
    assert [record.text for record in stream_records(path)] == [TEXT]
    with pytest.raises(EppacError, match="line 1: the row has no label"):
        read(path)


def test_opennre_counts_characters_beside_a_text_and_reports_a_wrong_name(log):
    row = {"text": TEXT, "h": {"pos": [0, 9]}, "t": {"pos": [17, 23], "name": "tolvex"}, "relation": "works_for"}
    assert facts(read([row])) == FACT
    assert "does not cover" not in log.text
    read([row | {"t": {"pos": [17, 22], "name": "tolvex"}}])
    assert "row 1: a mention's" in log.text


def test_dygie_offsets_run_across_sentences(log):
    row = {
        "sentences": [["Hi", "."], TOKENS],
        "ner": [[], [[2, 3, "p"]]],
        "relations": [[], [[2, 3, 5, 5, "works_for"]]],
    }
    assert facts(read([row])) == FACT
    assert "untyped entity" in log.text
    with pytest.raises(EppacError, match="does not fit tokens 2 to 6"):
        read([row | {"relations": [[], [[2, 3, 0, 0, "greets"]]]}])


def test_prodigy_leaves_out_what_was_not_accepted_and_says_so(log):
    rows = [ROWS["prodigy"] | {"answer": answer} for answer in ("reject", "accept", "ignore")]
    assert facts(read(rows)) == FACT
    assert "row 1: left out a task" in log.text
    assert "2 times in all" in log.text


def test_prodigy_arcs_may_join_plain_tokens():
    assert facts(read([ROWS["prodigy"] | {"spans": []}])) == FACT


@pytest.mark.parametrize(
    ("result", "expected"),
    [
        (arrow("left"), [(1, 0, "works_for")]),
        (arrow("bi"), [(0, 1, "works_for"), (1, 0, "works_for")]),
        (arrow(labels=["founded", "runs"]), [(0, 1, "founded"), (0, 1, "runs")]),
        (arrow(labels=[]), [(0, 1, "related")]),
    ],
)
def test_label_studio_directions_and_labels(result, expected):
    [record] = read([task(*REGIONS, result)])
    assert [tuple(relation.values()) for relation in record["relations"]] == expected


def test_label_studio_skips_cancelled_work_and_prefers_ground_truth():
    wrong, right = {"result": [*REGIONS, arrow("left")]}, {"result": [*REGIONS, arrow()], "ground_truth": True}
    tasks = [task() | {"annotations": found} for found in ([wrong | {"was_cancelled": True}], [wrong, right], [])]
    assert facts(read(tasks)) == FACT


def test_label_studio_finds_the_annotated_field_and_allows_its_escaped_line_breaks():
    row = task(region("a", 0, 9, "Mira\\nOlsk", "person")) | {"data": {"title": "News", "body": "Mira\nOlsk left."}}
    assert mentions(read([row])[0]) == ["Mira\nOlsk"]


ROCKET = "🚀 Mira joined Tolvex."


@pytest.mark.parametrize("span", [(3, 7), (2, 6)])
def test_span_texts_prove_what_an_export_counts(span, log):
    [record] = read([task(region("a", *span, "Mira", "person"), text=ROCKET)])
    assert record["entities"] == [{"start": 2, "end": 6, "type": "person"}]
    assert ("UTF-16" in log.text) == (span == (3, 7))


def test_offsets_after_an_emoji_are_never_guessed():
    row = {"text": ROCKET, "entities": [{"id": 1, "start_offset": 3, "end_offset": 7, "label": "person"}]}
    with pytest.raises(EppacError, match=r"'🚀'.*UTF-16.*--offset-unit"):
        read([row])
    assert mentions(read([row], offset_unit="utf-16")[0]) == ["Mira"]
    assert mentions(read([row], offset_unit="characters")[0]) == ["ira "]
    with pytest.raises(EppacError, match="not its text 'Mira'"):
        read([task(region("a", 4, 8, "Mira"), text=ROCKET)])


def test_prodigy_tokens_show_what_its_offsets_count():
    row = {"text": ROCKET, "spans": [{"start": 2, "end": 6}], "tokens": [{"text": "Mira", "start": 2, "end": 6}]}
    assert mentions(read([row])[0]) == ["Mira"]
