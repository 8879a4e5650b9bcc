"""Reads users' data as records."""

import json
import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

from modeling_eppac.errors import EppacError
from modeling_eppac.records import NO_RELATION, Record, parse_record

Source: TypeAlias = str | os.PathLike[str] | Iterable[Mapping[str, Any]]


@dataclass(frozen=True)
class ReadOptions:
    format: str | None = None
    encoding: str = "utf-8"
    negative_label: str | None = None
    split: str | None = None


DEFAULT_OPTIONS = ReadOptions()


def read(source: Source, **options: Any) -> list[dict[str, Any]]:
    return [record.to_dict() for record in read_records(source, ReadOptions(**options))]


def read_records(source: Source, options: ReadOptions = DEFAULT_OPTIONS) -> list[Record]:
    records = []
    for record in stream_records(source, options, labelled=True):
        if isinstance(record, EppacError):
            raise record
        record.relations = [r for r in record.relations if r.label != (options.negative_label or NO_RELATION)]
        records.append(record)
    return records


def stream_records(
    source: Source, options: ReadOptions = DEFAULT_OPTIONS, *, labelled: bool = False
) -> Iterator[Record | EppacError]:
    if isinstance(source, str | os.PathLike):
        lines = enumerate(Path(source).read_text(options.encoding).split("\n"), 1)
        rows = ((f"{source}, line {number}", json.loads(line)) for number, line in lines if line.strip())
    else:
        rows = ((f"row {number}", row) for number, row in enumerate(source))
    for place, row in rows:
        try:
            yield parse_record(row, place, labelled=labelled)
        except EppacError as error:
            yield error
