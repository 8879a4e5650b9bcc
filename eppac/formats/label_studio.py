"""Label Studio's JSON export: each annotation's `result` mixes spans with relations between their ids."""

from collections.abc import Iterator, Mapping
from typing import Any

from eppac.formats.context import Context, Row, other_fields
from eppac.formats.exports import checked_spans, index_ids, link
from modeling_eppac.errors import EppacError

UNNAMED_RELATION = "related"


def matches(row: Row, context: Context) -> bool:
    return "annotations" in row and isinstance(row.get("data"), Mapping)


def convert(row: Row, context: Context) -> Iterator[Row]:
    annotations = [annotation for annotation in row["annotations"] if not annotation.get("was_cancelled")]
    ground_truth = [annotation for annotation in annotations if annotation.get("ground_truth")]
    if not annotations and context.labelled:
        context.note("left out a task that was skipped or has no annotation")
        return
    if 0 < len(ground_truth) < len(annotations):
        context.note("kept only a task's ground truth annotation")
    elif len(annotations) > 1:
        context.note("a task has several annotations, and each became a record")
    for annotation in ground_truth or annotations or [{"result": []}]:
        yield _record(row, annotation["result"], context)


def _record(task: Row, results: list[Row], context: Context) -> Row:
    regions = [result for result in results if result["type"] == "labels"]
    arrows = [result for result in results if result["type"] == "relation"]
    if len(regions) + len(arrows) < len(results):
        context.note("left out results that are neither spans nor relations")
    key = _text_key(task["data"], regions)
    text = task["data"][key]
    entities = checked_spans(text, [_span(region["value"], context) for region in regions], context)
    indices = index_ids(region.get("id") for region in regions)
    relations = [found for arrow in arrows if context.labelled for found in _relations(arrow, indices, context)]
    named = {"id": task["id"]} if "id" in task else {}
    return named | other_fields(task["data"], {key}) | {"text": text, "entities": entities, "relations": relations}


def _text_key(data: Row, regions: list[Row]) -> str:
    """The export names the tag that shows the text, but not the field behind it."""
    strings = [key for key, value in data.items() if isinstance(value, str)]
    for key in (*(region.get("to_name") for region in regions[:1]), "text"):
        if key in strings:
            return str(key)
    words = [word for region in regions for word in (region["value"].get("text") or "").replace("\\n", " ").split()]
    holders = [key for key in strings if all(word in data[key] for word in words)]
    if len(holders) != 1:
        raise EppacError(f'cannot tell which field of "data" was annotated, of {strings!r:.120}. Rename it to "text".')
    return holders[0]


def _span(value: Row, context: Context) -> Row:
    kind, *others = value.get("labels") or [None]
    if others:
        context.note("a span has several labels, and the first became its type")
    return {"start": value["start"], "end": value["end"], "type": kind, "text": value.get("text")}


def _relations(arrow: Row, indices: Mapping[Any, int], context: Context) -> list[dict[str, Any]]:
    forward, backward = (arrow["from_id"], arrow["to_id"]), (arrow["to_id"], arrow["from_id"])
    directions = {"right": [forward], "left": [backward], "bi": [forward, backward]}
    direction = arrow.get("direction") or "right"
    if direction not in directions:
        raise EppacError(f"a relation has the direction {direction!r:.60}. Use one of {list(directions)}.")
    if not arrow.get("labels"):
        context.note(f"gave the label {UNNAMED_RELATION!r} to a relation that has none")
    labels = arrow.get("labels") or [UNNAMED_RELATION]
    return [link(indices, *ends, label) for ends in directions[direction] for label in labels]
