"""One invented fact, written in every format."""

import json

TEXT = "Mira Olsk joined Tolvex ."
TOKENS = TEXT.split()
FACT = [("Mira Olsk", "works_for", "Tolvex")]

RECORD = {
    "text": TEXT,
    "entities": [{"start": 0, "end": 9, "type": "person"}, {"start": 17, "end": 23, "type": "org"}],
    "relations": [{"subject": 0, "object": 1, "label": "works_for"}],
}


def region(id_, start, end, text, *labels):
    value = {"start": start, "end": end, "text": text, "labels": list(labels)}
    return {"id": id_, "type": "labels", "to_name": "text", "value": value}


def arrow(direction="right", labels=("works_for",), to_id="b"):
    return {"type": "relation", "from_id": "a", "to_id": to_id, "direction": direction, "labels": list(labels)}


def task(*results, text=TEXT):
    return {"id": 7, "data": {"text": text}, "annotations": [{"result": list(results)}]}


def pair(label="works_for", text=TEXT, **fields):
    return {"text": text, "subject": "Mira Olsk", "object": "Tolvex", "label": label, **fields}


REGIONS = region("a", 0, 9, "Mira Olsk", "person"), region("b", 17, 23, "Tolvex", "org")
_SPANS = [{"start": 0, "end": 9, "label": "person"}, {"start": 17, "end": 23, "label": "org"}]

ROWS = {
    "records": RECORD,
    "tacred": {
        **{"id": "a", "token": TOKENS, "relation": "works_for"},
        **{"subj_start": 0, "subj_end": 1, "subj_type": "person", "obj_start": 3, "obj_end": 3, "obj_type": "org"},
    },
    "semeval": {"sentence": "<e1>Mira Olsk</e1> joined <e2>Tolvex</e2> .", "relation": "works_for"},
    "opennre": {
        "token": TOKENS,
        "h": {"name": "mira olsk", "pos": [0, 2], "type": "person"},
        "t": {"name": "tolvex", "pos": [3, 4], "type": "org"},
        "relation": "works_for",
    },
    "dygie": {
        "doc_key": "d",
        "sentences": [TOKENS],
        "ner": [[[0, 1, "person"], [3, 3, "org"]]],
        "relations": [[[0, 1, 3, 3, "works_for"]]],
    },
    "spert": {
        "tokens": TOKENS,
        "entities": [{"start": 0, "end": 2, "type": "person"}, {"start": 3, "end": 4, "type": "org"}],
        "relations": [{"head": 0, "tail": 1, "type": "works_for"}],
    },
    "label-studio": task(arrow(), *REGIONS),
    "doccano": {
        "text": TEXT,
        "entities": [
            {"id": 9, "start_offset": 0, "end_offset": 9, "label": "person"},
            {"id": 0, "start_offset": 17, "end_offset": 23, "label": "org"},
        ],
        "relations": [{"from_id": 9, "to_id": 0, "type": "works_for"}],
    },
    "prodigy": {
        "text": TEXT,
        "spans": _SPANS,
        "relations": [{"head_span": _SPANS[0], "child_span": _SPANS[1], "label": "works_for"}],
        "answer": "accept",
    },
    "table": pair(subject_type="person", object_type="org"),
}

CSV = (
    "id,text,subject,object,object_start,label\n"
    '007,"Mira joined Tolvex, then NA.",Mira,Tolvex,12,works_for\n'
    "008,=1+1 cost 007 dollars,=1+1,007,10,costs\n"
)
SEMEVAL = (
    '1\t"<e1>Mira Olsk</e1> joined <e2>Tolvex</e2> ."\r\nworks_for\r\nComment: not <e1>joined</e1>\r\n\r\n'
    '2\t"Comment: "<e2>Nimra</e2>" met <e1>Ann</e1>."\r\nOther\r\nComment:\r\n'
)
STANDOFF = "T1\tperson 0 9\tMira Olsk\nT2\torg 17 23\tTolvex\nR1\tworks_for Arg1:T1 Arg2:T2\t\n"


def json_lines(*rows):
    return "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)


def mentions(record):
    return [record["text"][entity["start"] : entity["end"]] for entity in record["entities"]]


def facts(records):
    return [
        (mentions(record)[relation["subject"]], relation["label"], mentions(record)[relation["object"]])
        for record in records
        for relation in record["relations"]
    ]
