"""Writes predictions as records, as a table of triples, or as a graph."""

import codecs
import csv
import re
from collections.abc import Callable, Iterable, Mapping
from itertools import islice
from typing import Any, BinaryIO, get_type_hints

lazy import networkx
lazy import pyarrow
lazy from pyarrow.parquet import ParquetWriter

from eppac.corpus.triples import Triple, triples
from eppac.formats.json_lines import json_line

type Predictions = Iterable[Mapping[str, Any]]

_FORMULA_START = re.compile(r"[\t\r]|\s*[=+\-@\uff1d\uff0b\uff0d\uff20]")
_ILLEGAL_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_ROW_GROUP_ROWS = 8_192


def write_records(predictions: Predictions, file: BinaryIO) -> None:
    file.writelines(map(json_line, predictions))


def write_csv(predictions: Predictions, file: BinaryIO) -> None:
    # Without the byte-order mark, Excel garbles everything but ASCII.
    writer = csv.writer(codecs.getwriter("utf-8-sig")(file))
    writer.writerow(Triple._fields)
    writer.writerows(map(_as_cell, triple) for triple in triples(predictions))


def write_parquet(predictions: Predictions, file: BinaryIO) -> None:
    numbers = {int: pyarrow.int64(), float: pyarrow.float64()}
    schema = pyarrow.schema(
        (name, numbers.get(kind, pyarrow.string())) for name, kind in get_type_hints(Triple).items()
    )
    rows = (triple._asdict() for triple in triples(predictions))
    with ParquetWriter(file, schema) as writer:
        while group := list(islice(rows, _ROW_GROUP_ROWS)):
            writer.write_table(pyarrow.Table.from_pylist(group, schema))


def write_graphml(predictions: Predictions, file: BinaryIO) -> None:
    """A node for each name and type, and an edge for each triple."""
    graph = networkx.MultiDiGraph()
    nodes: dict[tuple[str, str | None], str] = {}
    for number, triple in enumerate(triples(predictions)):
        ends = []
        for name, kind in ((triple.subject, triple.subject_type), (triple.object, triple.object_type)):
            name = " ".join(name.split())  # A line may break within a name.
            ends.append(nodes.setdefault((name, kind), f"n{len(nodes)}"))
            graph.add_node(ends[-1], **_as_attributes(label=name, type=kind))
        attributes = _as_attributes(
            label=triple.relation,
            score=triple.score,
            evidence=triple.evidence,
            record=triple.record,
            record_id=triple.id,
            other_fields=triple.other_fields,
        )
        graph.add_edge(*ends, key=f"e{number}", **attributes)
    networkx.write_graphml_xml(graph, file)


WRITERS: dict[str, Callable[[Predictions, BinaryIO], None]] = {
    "jsonl": write_records,
    "csv": write_csv,
    "parquet": write_parquet,
    "graphml": write_graphml,
}


def _as_cell(value: Any) -> Any:
    """An apostrophe keeps a spreadsheet from running a text as a formula."""
    return f"'{value}" if isinstance(value, str) and _FORMULA_START.match(value) else value


def _as_attributes(**values: Any) -> dict[str, Any]:
    """XML has no null, and no way to write most control characters, so those are spelled out, as in \\x1b."""
    return {
        name: _ILLEGAL_IN_XML.sub(lambda match: ascii(match[0])[1:-1], value) if isinstance(value, str) else value
        for name, value in values.items()
        if value is not None
    }
