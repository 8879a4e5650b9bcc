"""Cuts a dev set from the training records."""

import random
from collections import Counter, defaultdict
from collections.abc import Sequence

from modeling_eppac.errors import EppacError
from modeling_eppac.records import Record

_SHARE = 0.1
_MAX_RECORDS = 2_000


def hold_out(records: Sequence[Record], seed: int) -> tuple[list[Record], list[Record]]:
    """Train and dev. Records with one text stay together, and train keeps most examples of every label and type."""
    by_text = defaultdict(list)
    for record in records:
        by_text[record.text].append(record)
    texts = list(by_text)
    random.Random(seed).shuffle(texts)
    spare = Counter({name: count // 3 for name, count in _count_names(records).items()})
    dev: list[Record] = []
    for text in texts[1:]:
        if len(dev) >= min(_SHARE * len(records), _MAX_RECORDS):
            break
        if (needed := _count_names(by_text[text])) <= spare:
            spare -= needed
            dev += by_text[text]
    if not dev:
        raise EppacError(f"{len(records)} records are too few to hold some out. Add records, or pass a dev file.")
    held = {record.text for record in dev}
    return [record for record in records if record.text not in held], dev


def _count_names(records: Sequence[Record]) -> Counter[tuple[str, str]]:
    labels = [("label", relation.label) for record in records for relation in record.relations]
    types = [("type", entity.type) for record in records for entity in record.entities if entity.type]
    return Counter(labels + types)
