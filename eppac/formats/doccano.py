"""doccano's JSONL(relation) export: character offsets with an exclusive end, and relations between span ids."""

from collections.abc import Iterator

from eppac.formats.context import Context, Row, first_has
from eppac.formats.exports import checked_spans, index_ids, link


def matches(row: Row, context: Context) -> bool:
    return first_has(row, "entities", "start_offset")


def convert(row: Row, context: Context) -> Iterator[Row]:
    spans = [
        {"start": span["start_offset"], "end": span["end_offset"], "type": span.get("label"), "text": span.get("text")}
        for span in row["entities"]
    ]
    indices = index_ids(span.get("id") for span in row["entities"])
    relations = [
        link(indices, relation["from_id"], relation["to_id"], relation["type"])
        for relation in (context.labelled and row.get("relations")) or ()
    ]
    yield {**row, "entities": checked_spans(row["text"], spans, context), "relations": relations}
