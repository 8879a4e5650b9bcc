"""Counts what training would see."""

from collections import Counter
from collections.abc import Sequence

from modeling_eppac.records import Record

_SHOWN_ROUTES = 20


def count_pairs(record: Record) -> int:
    return len(record.entities) * (len(record.entities) - 1) if record.pairs is None else len(record.pairs)


def count_related_pairs(record: Record) -> int:
    return len({(relation.subject, relation.object) for relation in record.relations})


def describe(name: str, records: Sequence[Record]) -> list[str]:
    pairs, related = sum(map(count_pairs, records)), sum(map(count_related_pairs, records))
    types = Counter(entity.type or "(none)" for record in records for entity in record.entities)
    labels = Counter(relation.label for record in records for relation in record.relations)
    routes = Counter(
        " -> ".join(record.entities[index].type or "(none)" for index in (relation.subject, relation.object))
        for record in records
        for relation in record.relations
    )
    return [
        f"{name}: {len(records):,} records, {types.total():,} entities, {labels.total():,} relations",
        f"  {pairs:,} candidate pairs, {(pairs - related) / max(pairs, 1):.1%} negative",
        *_table("entity types", types),
        *_table("relation labels", labels),
        *_table("routes with a relation", routes, _SHOWN_ROUTES),
    ]


def _table(title: str, counts: Counter[str], limit: int | None = None) -> list[str]:
    shown = counts.most_common(limit)
    cut = f", the {len(shown)} commonest" if len(shown) < len(counts) else ""
    rows = [f"  {count:>9,}  {name if name.isprintable() else repr(name)}" for name, count in shown]
    return [f"  {title} ({len(counts):,}{cut}):", *rows]
