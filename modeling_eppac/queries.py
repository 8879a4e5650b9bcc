"""Turns what callers pass to the pipeline into records."""

from collections.abc import Mapping
from typing import Any

from .errors import EppacError
from .records import MAPPING, Record, find_mention, parse_record, parse_text


def parse_query(query: Any, place: str, *, has_tagger: bool = False) -> Record:
    """A record, a text with a `subject` and an `object`, or a text for a tagger. Gold relations are never looked at."""
    if isinstance(query, str):
        query = {"text": query}
    if isinstance(query, MAPPING) and (query.get("subject") is not None or query.get("object") is not None):
        if query.get("entities") is not None:
            raise EppacError(f'{place} has both "entities" and a "subject" or "object". With "entities", use "pairs".')
        try:
            text = parse_text(query.get("text"))
            entities = [_locate(text, query.get(role), role) for role in ("subject", "object")]
        except EppacError as error:
            raise EppacError(f"{place}: {error}") from None
        others = {key: value for key, value in query.items() if key not in ("subject", "object")}
        query = {**others, "entities": entities, "pairs": [[0, 1]]}
    if isinstance(query, MAPPING) and query.get("entities") is None and isinstance(query.get("text"), str):
        if query["text"].strip() and not has_tagger:
            raise EppacError(
                f'{place} is plain text, so its entities are unknown. Add a tagger, as in ner="dslim/bert-base-NER", '
                'or name a pair: {"text": "Mira joined Tolvex.", "subject": "Mira", "object": "Tolvex"}.'
            )
        query = {**query, "entities": []}
    return parse_record(query, place, labelled=False)


def _locate(text: str, mention: Any, role: str) -> Mapping[str, Any]:
    if isinstance(mention, str):
        return _find(text, mention, role)
    if isinstance(mention, list | tuple) and len(mention) == 2:
        return {"start": mention[0], "end": mention[1]}
    if isinstance(mention, Mapping):
        if mention.get("start") is None and isinstance(mention.get("text"), str):
            return {**mention, **_find(text, mention["text"], role)}
        return mention
    raise EppacError(f'"{role}" must be a string, [start, end] or an entity object, found {mention!r:.60}.')


def _find(text: str, words: str, role: str) -> dict[str, int]:
    start = find_mention(text, words, role, "Choose one by passing [start, end].")
    return {"start": start, "end": start + len(words)}
