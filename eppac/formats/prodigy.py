"""Prodigy's relation tasks: character offsets with an exclusive end, and relations that repeat their two spans."""

from collections.abc import Iterator

from eppac.formats.context import Context, Row, first_has, other_fields
from eppac.formats.exports import checked_spans


def matches(row: Row, context: Context) -> bool:
    is_task = "spans" in row or "_task_hash" in row or first_has(row, "relations", "head_span")
    return is_task and "text" in row and "entities" not in row


def convert(row: Row, context: Context) -> Iterator[Row]:
    if context.labelled and row.get("answer", "accept") != "accept":
        context.note('left out a task whose answer is not "accept"')
        return
    spans = list(row.get("spans") or ())
    indices = {(span["start"], span["end"]): index for index, span in enumerate(spans)}
    relations = []
    for relation in (context.labelled and row.get("relations")) or ():
        ends = []
        # An arc may also join plain tokens, which "spans" does not list.
        for span in (relation["head_span"], relation["child_span"]):
            ends.append(indices.setdefault((span["start"], span["end"]), len(spans)))
            if ends[-1] == len(spans):
                context.note('added an entity for an end of a relation that "spans" does not list')
                spans.append(span)
        relations.append({"subject": ends[0], "object": ends[1], "label": relation["label"]})
    entities = [{"start": s["start"], "end": s["end"], "type": s.get("label"), "text": s.get("text")} for s in spans]
    checked = checked_spans(row["text"], entities, context, evidence=row.get("tokens") or ())
    yield other_fields(row, {"spans", "tokens"}) | {"entities": checked, "relations": relations}
