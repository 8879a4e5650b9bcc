"""Rows from Parquet files and `datasets` objects, with `ClassLabel` numbers turned into their names."""

import json
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

lazy from datasets import load_dataset, load_from_disk
lazy from pyarrow import ArrowException
lazy from pyarrow.parquet import ParquetFile

from eppac.formats.context import PlacedRow, Row
from eppac.formats.options import ReadOptions
from eppac.formats.splits import choose_split
from modeling_eppac.errors import EppacError

_BATCH_ROWS = 512
_BUFFER_BYTES = 1 << 20


def parquet_rows(path: str) -> Iterator[PlacedRow]:
    try:
        # Buffered reads keep memory flat even if the whole file is one row group.
        with ParquetFile(path, buffer_size=_BUFFER_BYTES, pre_buffer=False) as file:
            metadata = json.loads((file.schema_arrow.metadata or {}).get(b"huggingface", "{}"))
            rows = (row for batch in file.iter_batches(_BATCH_ROWS) for row in batch.to_pylist())
            yield from _placed(rows, metadata.get("info", {}).get("features"), path)
    except (ArrowException, OSError, ValueError, OverflowError) as error:
        raise EppacError(f"{path}: cannot read this as Parquet ({error}). Export it again.") from error


def stored_dataset_rows(name: str, options: ReadOptions) -> Iterator[PlacedRow]:
    """Read a Hub data set, or a folder that `save_to_disk` wrote."""
    is_local = Path(name).is_dir()
    try:
        dataset = load_from_disk(name) if is_local else load_dataset(name, options.subset)
    except Exception as error:  # The network, the Hub and each file type fail in their own ways.
        subject = "this folder" if is_local else "a file of this name, nor load it from the Hub"
        raise EppacError(f"{name}: cannot read {subject} ({error}).") from error
    return dataset_rows(dataset, name, options)


def dataset_rows(dataset: Any, name: str, options: ReadOptions) -> Iterator[PlacedRow]:
    if isinstance(dataset, Mapping):
        split = choose_split(dataset, options.split, name)
        dataset, name = dataset[split], f"{name}:{split}"
    return _placed(dataset.with_format(None), dataset.features and dataset.features.to_dict(), name)


def _placed(rows: Iterable[Row], features: Any, name: str) -> Iterator[PlacedRow]:
    for number, row in enumerate(rows, 1):
        yield f"{name}, row {number}", _plain(row, features)


def _plain(value: Any, feature: Any) -> Any:
    """Make a value fit for JSON. `feature` describes it as `Features.to_dict` does."""
    while isinstance(feature, list) or (isinstance(feature, dict) and {"_type", "feature"} <= feature.keys()):
        feature = feature[0] if isinstance(feature, list) else feature["feature"]
    feature = feature if isinstance(feature, dict) else {}
    if isinstance(value, list | tuple):
        return [_plain(item, feature) for item in value]
    if isinstance(value, dict):
        return {key: _plain(item, feature.get(key)) for key, item in value.items()}
    if feature.get("_type") == "ClassLabel" and isinstance(value, int):
        names = feature.get("names", ())
        return names[value] if 0 <= value < len(names) else None  # -1 stands for no label
    return value if value is None or isinstance(value, str | int | float) else str(value)
