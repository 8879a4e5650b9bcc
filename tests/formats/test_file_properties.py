import csv
import io
import json
import random
import re
from contextlib import suppress
from functools import reduce
from operator import getitem

import pyarrow
import pyarrow.parquet
import pytest
from format_samples import CSV, ROWS, SEMEVAL, STANDOFF, TEXT, json_lines, pair, region, task
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st
from openpyxl import Workbook

from eppac import EppacError
from eppac.checks import inspect
from eppac.reading import read, scan_records, stream_records

AWKWARD = st.sampled_from([*' \t\r\n",;\\\ufeff\u2028\u0301', "🚀", "林"])
TEXTS = st.text(AWKWARD | st.characters(codec="utf-8", exclude_characters="\x00"), max_size=6)
MENTIONS = TEXTS.filter(str.strip)


@settings(derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck))
@given(before=TEXTS, first=MENTIONS, between=TEXTS, second=MENTIONS, after=TEXTS)
@example(before="", first="0", between="", second="<e1>", after="")
def test_any_text_and_spans_come_back_intact(write, before, first, between, second, after):
    text = before + first + between + second + after
    spans = [(len(before), len(before + first)), (len(before + first + between), len(text) - len(after))]
    table = io.StringIO()
    header = ["text", "subject_start", "subject_end", "object_start", "object_end", "label"]
    csv.writer(table).writerows([header, [text, *spans[0], *spans[1], "x"]])
    units = [[len(text[:offset].encode("utf-16-le")) // 2 for offset in span] for span in spans]
    write("a.txt", text)
    sources = [
        write("a.jsonl", json_lines({"text": text, "entities": [{"start": a, "end": b} for a, b in spans]})),
        write("a.csv", table.getvalue()),
        write("a.ann", "".join(f"T{a}\tx {a} {b}\t{' '.join(text[a:b].split())}\n" for a, b in spans)),
        [task(region("a", *units[0], first), region("b", *units[1], second), text=text)],
    ]
    tagged = [{"sentence": f"{before}<e1>{first}</e1>{between}<e2>{second}</e2>{after}", "relation": "x"}]
    if any(re.search("</?e[12]>", part) for part in (before, first, between, second, after)):
        # SemEval's format has no way to escape its own tags.
        with pytest.raises(EppacError, match="once each"):
            read(tagged)
    else:
        sources.append(tagged)
    for source in sources:
        [record] = read(source, offset_unit="utf-16")
        assert (record["text"], [(e["start"], e["end"]) for e in record["entities"]]) == (text, spans)


def assert_read_or_refused(source):
    """Any other exception fails the test."""
    with suppress(EppacError):
        list(stream_records(source))
    try:
        records, errors = scan_records(source)
    except EppacError:
        return True
    inspect(records, records)
    for record in records:
        assert all(record.text[entity.start : entity.end].strip() for entity in record.entities)
        json.dumps(record.to_dict())
    return bool(errors)


def binary_samples():
    book, workbook, parquet = Workbook(), io.BytesIO(), io.BytesIO()
    book.active.append(list(pair()))
    book.active.append(list(pair().values()))
    book.save(workbook)
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist([pair()]), parquet)
    return {"a.xlsx": workbook.getvalue(), "a.parquet": parquet.getvalue()}


FILES = {
    "a.jsonl": json_lines(*ROWS.values()).encode(),
    "a.json": json.dumps(list(ROWS.values()), indent=1).encode(),
    "a.csv": CSV.encode(),
    "a.tsv": CSV.replace(",", "\t").encode(),
    "b.txt": SEMEVAL.encode(),
    "a.ann": (STANDOFF + "*\talias T1 T2\nE1\tx:T1\n").encode(),
    **binary_samples(),
}


@pytest.mark.parametrize("name", FILES)
def test_damaged_bytes_give_our_error(name, write):
    write("a.txt", TEXT)
    rng, content, refusals = random.Random(name), FILES[name], 0
    for _ in range(100):
        start = rng.randrange(len(content))
        insert = rng.choice([b"", b'"', b"\n", b"\r", b"\x00", b"9" * 5000, b"[" * 5000, rng.randbytes(3)])
        end = start + rng.choice([0, 1, 3, 20, len(content)])
        refusals += assert_read_or_refused(write(name, content[:start] + insert + content[end:]))
    assert refusals


def paths(value, path=()):
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield (*path, key)
            yield from paths(value[key], (*path, key))


@pytest.mark.parametrize("name", ROWS)
def test_any_field_of_any_shape_gives_our_error(name):
    refusals = 0
    for *parents, key in paths(ROWS[name]):
        for value in (None, True, -1, 10**30, 1.5, float("inf"), "", "x", [], [[]], [1, 2], {}, {"start": 1}, ...):
            row = json.loads(json.dumps(ROWS[name]))
            holder = reduce(getitem, parents, row)
            holder[key] = value
            if value is ...:
                del holder[key]
            refusals += assert_read_or_refused([row])
    assert refusals
