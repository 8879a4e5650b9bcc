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
    groups = list(by_text.values())
    random.Random(seed).shuffle(groups)
    share = min(_SHARE, _MAX_RECORDS / len(records))
    spare = Counter({name: count // 3 for name, count in _count_names(records).items()})
    dev: list[Record] = []
    # Texts with and without relations are drawn apart, so that rare relations reach dev too.
    for is_related in (True, False):
        stratum = [group for group in groups if any(record.relations for record in group) == is_related]
        target = len(dev) + share * sum(map(len, stratum))
        for group in stratum[1:]:
            if len(dev) < target and (needed := _count_names(group)) <= spare:
                spare -= needed
                dev += group
    if not any(record.relations for record in dev):
        raise EppacError("There are too few relations to hold some out. Add labelled records, or pass a dev file.")
    held = {record.text for record in dev}
    return [record for record in records if record.text not in held], dev


def _count_names(records: Sequence[Record]) -> Counter[tuple[str, str]]:
    labels = [("label", relation.label) for record in records for relation in record.relations]
    types = [("type", entity.type) for record in records for entity in record.entities if entity.type]
    return Counter(labels + types)
