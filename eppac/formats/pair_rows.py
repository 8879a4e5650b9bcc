"""The record for a row that labels one pair."""

from typing import Any

from eppac.formats.context import Context
from modeling_eppac.errors import EppacError


def pair_fields(text: Any, entities: list[dict[str, Any]], label: Any, context: Context) -> dict[str, Any]:
    """`pairs` keeps the reverse pair, which nobody labelled, from becoming a negative."""
    label = str(label) if type(label) is int else label
    if context.labelled and label in (None, ""):
        raise EppacError('the row has no label. Give it one; write "no_relation" if the pair is unrelated.')
    relations = [{"subject": 0, "object": 1, "label": label}]
    return {"text": text, "entities": entities, "relations": relations, "pairs": [[0, 1]]}
