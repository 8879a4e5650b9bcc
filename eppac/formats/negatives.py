"""Finds the label that means "no relation", and takes it off the records."""

import logging
from collections import Counter
from collections.abc import Collection, Sequence

from eppac.formats.columns import simplify
from modeling_eppac.errors import EppacError
from modeling_eppac.records import NO_RELATION, Record

logger = logging.getLogger(__name__)

_USUAL_NAMES = frozenset({"norelation", "norel", "unrelated", "na", "other", "none", "unknown"})


def remove_negatives(records: Sequence[Record], chosen: str | Sequence[str] | None, name: str) -> None:
    counts = Counter(relation.label for record in records for relation in record.relations)
    negatives = _choose(counts, [chosen] if isinstance(chosen, str) else chosen, name)
    for label in negatives:
        remedy = "" if chosen or label == NO_RELATION else f" If it is a relation, pass --negative-label {NO_RELATION}."
        level = logging.WARNING if remedy else logging.INFO  # A guess must be seen from Python too.
        logger.log(level, "%s: %r (%s pairs) means no relation.%s", name, label, f"{counts[label]:,}", remedy)
    if not negatives:
        logger.info("%s: every label is read as a relation. --negative-label names one that means none.", name)
    for record in records:
        denied = {(r.subject, r.object) for r in record.relations if r.label in negatives}
        record.relations = [relation for relation in record.relations if relation.label not in negatives]
        if any((relation.subject, relation.object) in denied for relation in record.relations):
            logger.warning("%s: a pair has both a relation and the negative label. Kept the relation.", record.place)


def _choose(labels: Collection[str], chosen: Sequence[str] | None, name: str) -> list[str]:
    if chosen:
        for label in chosen:
            if label not in labels and label != NO_RELATION:
                logger.warning("%s: no pair has the negative label %r. Check its spelling.", name, label)
        # The model reserves this name, so it can never be a relation.
        return [label for label in labels if label in chosen or label == NO_RELATION]
    usual = [label for label in labels if simplify(label) in _USUAL_NAMES]
    if len({simplify(label) for label in usual}) > 1:
        raise EppacError(f"{name}: each of {usual} could mean no relation. Name those that do with --negative-label.")
    return usual
