"""Tables: one pair a row, with a text, a subject, an object and a label. Offsets and types are optional."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from eppac.formats import columns
from eppac.formats.context import Context, Row, other_fields
from eppac.formats.pair_rows import pair_fields
from modeling_eppac.errors import EppacError
from modeling_eppac.records import find_mention, parse_text

_ARGUMENTS = ("subject", "object")
# Spreadsheets and data frames write 12 as 12.0.
_WHOLE_NUMBER = re.compile(r"\s*([0-9]{1,12})(?:[.,]0{1,2})?\s*")


def matches(row: Row, context: Context) -> bool:
    found = columns.candidates(row, context.options.columns)
    return "text" in found and all(role in found or f"{role}_start" in found for role in _ARGUMENTS)


def convert(row: Row, context: Context) -> Iterator[Row]:
    found = columns.assign(row, context.options.columns)
    cells = {role: row[header] for role, header in found.items() if not _is_blank(row[header])}
    if context.labelled and "label" not in found:
        raise EppacError('there is no "label" or "relation" column. Name it with --column label=NAME.')
    text = parse_text(cells.get("text", ""))
    entities = [{**_span(text, cells, role), "type": _name(cells.get(f"{role}_type"))} for role in _ARGUMENTS]
    yield other_fields(row, found.values()) | pair_fields(text, entities, _name(cells.get("label")), context)


def _span(text: str, cells: Row, role: str) -> Row:
    mention = cells.get(role)
    if isinstance(mention, Mapping):
        return mention
    if isinstance(mention, list | tuple):
        start, end = mention
        return {"start": start, "end": end}
    name, start, end = _name(mention), _offset(cells, f"{role}_start"), _offset(cells, f"{role}_end")
    if name is None:
        if start is None or end is None:
            raise EppacError(f"the {role} is empty. Give its text, or its start and end.")
        return {"start": start, "end": end}
    if start is None:
        start = (
            find_mention(text, name, role, f"Choose one in a {role}_start column.") if end is None else end - len(name)
        )
    elif text.startswith(str(mention), start):
        name = str(mention)  # Its edge spaces are part of the span.
    end = start + len(name) if end is None else end
    # Left with a text that disagrees, the span is refused by `parse_record`, which explains why.
    return {"start": start, "end": end} | ({} if text[start:end] == name else {"text": name})


def _offset(cells: Row, role: str) -> int | None:
    if role not in cells:
        return None
    if match := _WHOLE_NUMBER.fullmatch(str(cells[role])):
        return int(match[1])
    raise EppacError(f"the {role} is {cells[role]!r:.60}. Give a whole number of characters, in plain digits.")


def _name(cell: Any) -> Any:
    return str(cell).strip() if type(cell) in (str, int) else cell


def _is_blank(cell: Any) -> bool:
    return cell is None or cell != cell or (isinstance(cell, str) and not cell.strip())  # NaN differs from itself.
