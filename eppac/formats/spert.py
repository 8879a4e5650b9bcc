"""SpERT and its copies on the Hub: token offsets with an exclusive end, and relations between entity indices."""

from collections.abc import Iterator

from eppac.formats.context import Context, Row, first_has, other_fields
from eppac.formats.tokens import Tokens


def matches(row: Row, context: Context) -> bool:
    return "tokens" in row and "entities" in row and ("text" not in row or first_has(row, "relations", "head"))


def convert(row: Row, context: Context) -> Iterator[Row]:
    tokens = Tokens(row["tokens"])
    entities = [
        {**entity, **tokens.span(entity["start"], entity["end"], inclusive=False)} for entity in row["entities"]
    ]
    relations = [
        {"subject": relation["head"], "object": relation["tail"], "label": relation["type"]}
        for relation in (context.labelled and row.get("relations")) or ()
    ]
    yield other_fields(row, {"tokens"}) | {"text": tokens.text, "entities": entities, "relations": relations}
