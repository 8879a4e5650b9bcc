"""Cuts the input into blocks, the unit of work, and answers them.

In 16-bit formats a score depends a little on its neighbours in the batch. So the cuts depend on the input alone,
never on where a run was killed or on how many processes share the work.
"""

import hashlib
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

from eppac.formats.context import BadRow
from eppac.formats.json_lines import json_line
from modeling_eppac.errors import EppacError
from modeling_eppac.records import Record

type Annotate = Callable[[Iterable[Record]], Iterable[dict[str, Any]]]

BLOCK_RECORDS = 2_048
_BLOCK_CHARACTERS = 1_000_000


@dataclass
class Block:
    """`is_whole` is false if a bad row cut it short."""

    number: int
    rows: list[Record | EppacError] = field(default_factory=list)
    is_whole: bool = True

    def digest(self) -> str:
        # A message is left out because it spells the file's path as the user did.
        contents = [row.to_dict() if isinstance(row, Record) else getattr(row, "row", None) for row in self.rows]
        return hashlib.sha256(json_line(contents)).hexdigest()


@dataclass
class Answers:
    """What became of a block's rows, of which there were `read`."""

    read: int
    predictions: list[dict[str, Any]]
    rejects: list[dict[str, Any]]


def in_blocks(rows: Iterable[Record | EppacError], size: int, *, may_reject: bool) -> Iterator[Block]:
    block, characters = Block(0), 0
    for row in rows:
        if isinstance(row, EppacError) and not may_reject:
            block.is_whole = False
            yield block
            raise stopped_by(row)
        block.rows.append(row)
        characters += len(row.text) if isinstance(row, Record) else 0
        if len(block.rows) >= size or characters >= _BLOCK_CHARACTERS:
            yield block
            block, characters = Block(block.number + 1), 0
    if block.rows:
        yield block


def answer(block: Block, annotate: Annotate, *, may_reject: bool) -> Answers:
    outcomes = _annotate_what_can_be([row for row in block.rows if isinstance(row, Record)], annotate)
    answers = Answers(len(block.rows), [], [])
    for row in block.rows:
        outcome = next(outcomes) if isinstance(row, Record) else row
        if not isinstance(outcome, EppacError):
            answers.predictions.append(outcome)
        elif may_reject:
            answers.rejects.append({"error": str(outcome), "row": getattr(outcome, "row", None)})
        else:
            raise stopped_by(outcome)
    return answers


def stopped_by(problem: object) -> EppacError:
    return EppacError(f"{problem}\nTo set bad rows aside and carry on, add --rejects rejects.jsonl.")


def _annotate_what_can_be(records: list[Record], annotate: Annotate) -> Iterator[dict[str, Any] | BadRow]:
    """The model refuses a whole batch for one record, so halve the batch until that record stands alone."""
    try:
        predictions = list(annotate(records))
    except EppacError as error:
        # An error that names no record, such as a damaged checkpoint, is not the fault of a row.
        if not str(error).startswith(tuple(record.place for record in records)):
            raise
        if len(records) == 1:
            yield BadRow(str(error), records[0].to_dict())
        else:
            for half in (records[: len(records) // 2], records[len(records) // 2 :]):
                yield from _annotate_what_can_be(half, annotate)
    else:
        yield from predictions
