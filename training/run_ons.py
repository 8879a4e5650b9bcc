"""Training records that run on into another, as sentences do in a document where no boundary can be seen."""

import random
from collections.abc import Sequence
from dataclasses import replace

from modeling_eppac.records import Entity, Record, Relation
from modeling_eppac.sentences import sentence_starts


def join(records: Sequence[Record]) -> Record:
    """One record, with a space between the texts. Every pair is a candidate."""
    entities: list[Entity] = []
    relations, shift = [], 0
    for record in records:
        first = len(entities)
        entities += [replace(each, start=each.start + shift, end=each.end + shift) for each in record.entities]
        relations += [Relation(first + each.subject, first + each.object, each.label) for each in record.relations]
        shift += len(record.text) + 1
    return replace(records[0], text=" ".join(record.text for record in records), entities=entities, relations=relations)


def with_run_ons(records: Sequence[Record]) -> list[Record]:
    """Join about half of the records that have no visible end, such as headlines, to a random other one.

    The pairs that cross the join are negatives. Without them, a model relates a headline to the sentence after it.
    """
    chance = random.Random(0)
    kept = [record for record in records if record.pairs is not None]
    waiting = [record for record in records if record.pairs is None]
    chance.shuffle(waiting)
    while waiting:
        record = waiting.pop()
        if waiting and chance.random() < 0.5 and _runs_on(record, waiting[-1]):
            record = join([record, waiting.pop()])
        kept.append(record)
    return kept


def _runs_on(first: Record, second: Record) -> bool:
    starts = sentence_starts(f"{first.text} {second.text}")
    return len(starts) < len(sentence_starts(first.text)) + len(sentence_starts(second.text))
