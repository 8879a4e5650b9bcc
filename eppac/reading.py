"""Reads users' data as records, whatever its format."""

import logging
from collections.abc import Iterator
from itertools import chain, islice
from typing import Any

from eppac.formats.columns import ROLES
from eppac.formats.context import BadRow, Context, PlacedRow, Row
from eppac.formats.label_files import LabelFiles
from eppac.formats.negatives import remove_negatives
from eppac.formats.options import ReadOptions
from eppac.formats.plain_text import TEXT_UNITS
from eppac.formats.registry import FORMATS, describe_unknown, detect
from eppac.formats.rows import Source, iter_rows, source_name
from eppac.formats.untagged import NEEDS_TAGGER
from eppac.messages import abridge
from modeling_eppac.errors import EppacError
from modeling_eppac.records import Record, parse_record

__all__ = ["ReadOptions", "Source", "read", "read_records", "scan_records", "stream_records"]

logger = logging.getLogger(__name__)

DEFAULT_OPTIONS = ReadOptions()
_DETECTION_ROWS = 100


def read(source: Source, **options: Any) -> list[dict[str, Any]]:
    """Read labelled data as a list of records.

    `source` is a file, a brat folder, a Hub data set id, a `datasets` object or an iterable of rows. The options are
    the fields of `ReadOptions`. Raises `EppacError`, naming the rows at fault, if any cannot be read.
    """
    return [record.to_dict() for record in read_records(source, ReadOptions(**options))]


def read_records(source: Source, options: ReadOptions = DEFAULT_OPTIONS) -> list[Record]:
    """Read labelled data whole. A pair with the negative label has no relation, and stays in `pairs`."""
    records, errors = scan_records(source, options)
    if errors:
        raise EppacError(abridge(errors))
    return records


def scan_records(source: Source, options: ReadOptions = DEFAULT_OPTIONS) -> tuple[list[Record], list[str]]:
    """As `read_records`, but give the good records and a message for each bad row."""
    records, errors = [], []
    for item in stream_records(source, options, labelled=True):
        if isinstance(item, Record):
            records.append(item)
        else:
            errors.append(str(item))
    if not records and not errors:
        raise EppacError(f"{source_name(source)}: found no records to read.")
    if records:
        remove_negatives(records, options.negative_label, source_name(source))
    return records, errors


def stream_records(
    source: Source, options: ReadOptions = DEFAULT_OPTIONS, *, labelled: bool = False, has_tagger: bool = False
) -> Iterator[Record | EppacError]:
    """Yield records one by one, and an error in place of each bad row. A source that cannot be read at all raises.

    With `labelled=True` the negative label is still there, since choosing it takes the whole file.
    With `has_tagger=True` a text needs no entities.
    """
    _check(options)
    name, context = source_name(source), Context(options, labelled, has_tagger)
    if options.format == "text" and not has_tagger:
        raise EppacError(f"{name}: {NEEDS_TAGGER}")
    label_files = LabelFiles(options) if labelled and options.label_files else None
    rows = iter_rows(source, options, may_be_prose=not labelled)
    usual_format, top = (options.format, []) if options.format else _first_format(rows, context)
    if usual_format is None:
        return
    if usual_format != "records":
        logger.info("%s: reading the %s format.", name, usual_format)
    for context.place, row in chain(top, rows):
        if isinstance(row, EppacError):
            yield row
            continue
        try:
            records = _convert(row, options.format or detect(row, context) or usual_format, context)
            if label_files:
                records = [kept for record in records if (kept := label_files.apply(record, context))]
        except EppacError as error:
            yield BadRow(str(error), row)
        else:
            yield from records
    context.log_totals(name)
    if label_files:
        logger.warning("%s: the label files list %s of its rows.", name, f"{label_files.matched:,}")


def _check(options: ReadOptions) -> None:
    choices = [
        ("format", options.format, FORMATS),
        ("offset unit", options.offset_unit, ("characters", "utf-16")),
        ("text unit", options.text_unit, TEXT_UNITS),
    ]
    for what, value, allowed in (*choices, *(("column role", role, ROLES) for role in options.columns)):
        if value is not None and value not in allowed:
            raise EppacError(f"there is no {what} {value!r}. Choose from {', '.join(allowed)}.")


def _first_format(rows: Iterator[PlacedRow], context: Context) -> tuple[str | None, list[PlacedRow]]:
    """Read up to the first row that shows its format. Rows that do not are then judged by that format's rules."""
    top = []
    for context.place, row in islice(rows, _DETECTION_ROWS):
        top.append((context.place, row))
        if not isinstance(row, EppacError) and (found := detect(row, context)):
            return found, top
    if top:
        place, row = top[0]
        raise row if isinstance(row, EppacError) else EppacError(f"{place}: {describe_unknown(row, context)}")
    return None, top


def _convert(row: Row, format_name: str, context: Context) -> list[Record]:
    # Readers index into rows freely. A row of another shape fails in one of these ways, and is explained here, once.
    try:
        converted = list(FORMATS[format_name].convert(row, context))
    except EppacError as error:
        problem = str(error)
    except KeyError as error:
        problem = f"a row in the {format_name} format needs the field {error}. Add it, or check --format."
    except (TypeError, ValueError, IndexError, AttributeError) as error:
        problem = f"a field does not have the shape that the {format_name} format gives it ({error}). Mend the row."
    else:
        return [parse_record(data, context.place, labelled=context.labelled) for data in converted]
    raise EppacError(f"{context.place}: {problem}")
