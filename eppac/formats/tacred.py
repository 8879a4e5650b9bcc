"""TACRED: one pair a row, token offsets with an inclusive end."""

from collections.abc import Iterator

from eppac.formats.context import Context, Row, other_fields
from eppac.formats.pair_rows import pair_fields
from eppac.formats.tokens import Tokens

_USED = {"token", "relation", "subj_start", "subj_end", "subj_type", "obj_start", "obj_end", "obj_type"}


def matches(row: Row, context: Context) -> bool:
    return "token" in row and "subj_start" in row


def convert(row: Row, context: Context) -> Iterator[Row]:
    # The Hub's loader adds 1 to each end. Its only trace is that it also counts heads from 0, so the root's is -1.
    inclusive = -1 not in (row.get("stanford_head") or ())
    if not inclusive:
        context.note("read ends as exclusive, because a stanford_head of -1 marks the Hub's copy of TACRED")
    tokens = Tokens(row["token"])
    entities = [
        {**tokens.span(row[f"{role}_start"], row[f"{role}_end"], inclusive=inclusive), "type": row.get(f"{role}_type")}
        for role in ("subj", "obj")
    ]
    yield other_fields(row, _USED) | pair_fields(tokens.text, entities, row.get("relation"), context)
