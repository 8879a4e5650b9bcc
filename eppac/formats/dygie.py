"""DyGIE: a document a row, token offsets across the document with an inclusive end. Each sentence becomes a record."""

from collections.abc import Iterator
from typing import Any

from eppac.formats.context import Context, Row, other_fields
from eppac.formats.tokens import Tokens
from modeling_eppac.errors import EppacError

_USED = {"sentences", "ner", "relations", "clusters", "events"}


def matches(row: Row, context: Context) -> bool:
    return "sentences" in row and ("doc_key" in row or "ner" in row)


def convert(row: Row, context: Context) -> Iterator[Row]:
    sentences = row["sentences"]
    empty: list[list[Any]] = [[]] * len(sentences)
    mentions, relations = row.get("ner") or empty, (context.labelled and row.get("relations")) or empty
    if not len(sentences) == len(mentions) == len(relations):
        raise EppacError('"ner" and "relations" need one list for each sentence.')
    if context.labelled and (row.get("clusters") or any(row.get("events") or ())):
        context.note("left out a document's coreference clusters and events")
    base = 0
    for index, sentence in enumerate(sentences):
        named = {"id": f"{row['doc_key']}-{index}"} if "doc_key" in row else {}
        fields = _sentence(Tokens(sentence), base, mentions[index], relations[index], context)
        yield other_fields(row, _USED) | named | fields
        base += len(sentence)


def _sentence(tokens: Tokens, base: int, mentions: Any, relations: Any, context: Context) -> dict[str, Any]:
    spans = [(first, last) for first, last, *_ in mentions]
    types = [mention[2] for mention in mentions]
    links = []
    for relation in relations:
        ends = tuple(relation[:2]), tuple(relation[2:4])
        for span in ends:
            if span not in spans:
                context.note('added an untyped entity for an end of a relation that "ner" does not list')
                spans.append(span)
                types.append(None)
        links.append({"subject": spans.index(ends[0]), "object": spans.index(ends[1]), "label": relation[4]})
    entities = [
        {**tokens.span(first, last, inclusive=True, base=base), "type": kind}
        for (first, last), kind in zip(spans, types, strict=True)
    ]
    return {"text": tokens.text, "entities": entities, "relations": links}
