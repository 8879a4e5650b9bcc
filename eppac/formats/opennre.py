"""OpenNRE and Wiki80: one pair a row. `pos` counts tokens, or characters beside a `text`; its end is exclusive."""

from collections.abc import Iterator

from eppac.formats.columns import simplify
from eppac.formats.context import Context, Row, other_fields
from eppac.formats.pair_rows import pair_fields
from eppac.formats.tokens import Tokens


def matches(row: Row, context: Context) -> bool:
    return "h" in row and "t" in row


def convert(row: Row, context: Context) -> Iterator[Row]:
    # OpenNRE itself prefers "text" when a row has both.
    tokens = Tokens(row["token"]) if row.get("text") is None else None
    text = tokens.text if tokens else row["text"]
    entities = []
    for mention in (row["h"], row["t"]):
        start, end = mention["pos"]
        span = tokens.span(start, end, inclusive=False) if tokens else {"start": start, "end": end}
        # Names are lower-cased and spaced in their own way, and in distantly labelled data may be aliases.
        if mention.get("name") and simplify(mention["name"]) != simplify(text[span["start"] : span["end"]]):
            context.note('a mention\'s "pos" does not cover its "name"; check that the end is exclusive')
        entities.append(other_fields(mention, {"pos"}) | span)
    yield other_fields(row, {"token", "h", "t", "relation"}) | pair_fields(text, entities, row.get("relation"), context)
