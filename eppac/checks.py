"""What training would see in the data, and what would hurt it.

Public corpora have conflicts, thin labels and shared sentences, and still train well, so those are warnings. An error
is something that leaves nothing to learn or to score.
"""

import logging
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from eppac.formats.columns import simplify
from eppac.messages import abridge
from eppac.overview import count_pairs, count_related_pairs, describe
from modeling_eppac.errors import EppacError
from modeling_eppac.records import NO_RELATION, Record

logger = logging.getLogger(__name__)

THIN_LABEL = 10

_SpanPair = tuple[tuple[int, int], tuple[int, int]]


@dataclass
class Findings:
    """Each warning is a headline, then a line for each case."""

    overview: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)

    def summary(self) -> str:
        return "\n".join(self.overview)

    def enforce(self) -> None:
        """Log the warnings, and raise if there are errors."""
        for warning in self.warnings:
            logger.warning("warning: %s", abridge(warning.split("\n")))
        if self.errors:
            raise EppacError(abridge(self.errors))

    def warn(self, headline: str, cases: Iterable[str]) -> None:
        if lines := [f"  {case}" for case in cases]:
            self.warnings.append("\n".join([headline, *lines]))


def inspect(train: Sequence[Record], dev: Sequence[Record] | None = None) -> Findings:
    splits = {"train": train} if dev is None else {"train": train, "dev": dev}
    findings = Findings()
    for name, records in splits.items():
        findings.overview += describe(name, records)
        if not any(record.relations for record in records):
            where = f" (from {records[0].place} on)" if records else ""
            findings.errors.append(f"The {name} data{where} has no relations. Check its labels and --negative-label.")
        findings.warn(
            f"Rows of {name} disagree about a pair. All are kept; correct the wrong ones.", _conflicts(records)
        )
    _inspect_train(train, findings)
    if dev:
        _compare(train, dev, findings)
    return findings


def _inspect_train(train: Sequence[Record], findings: Findings) -> None:
    labels, types = _places(train, _labels), _places(train, _types)
    thin = {label: places for label, places in labels.items() if len(places) < THIN_LABEL}
    findings.warn(f"Labels with under {THIN_LABEL} examples are learnt poorly. Add more, or merge them.", _list(thin))
    findings.warn("Names that differ only in case or punctuation stay apart.", [*_alike(labels), *_alike(types)])
    if types:
        untyped = (record.place for record in train if any(entity.type is None for entity in record.entities))
        findings.warn("Some entities have no type, though others do. Give each a type.", untyped)
    if labels and sum(map(count_pairs, train)) == sum(map(count_related_pairs, train)):
        findings.warnings.append(
            f"Every pair in train is related, so the model cannot answer {NO_RELATION}. "
            "If a label means that, name it with --negative-label."
        )


def _compare(train: Sequence[Record], dev: Sequence[Record], findings: Findings) -> None:
    for names, headline in (
        (_labels, "Labels of dev that train lacks can never be predicted, and count as misses."),
        (_types, "Entity types of dev that train lacks cannot be used for routing."),
    ):
        known = _places(train, names)
        unseen = {name: places for name, places in _places(dev, names).items() if name not in known}
        findings.warn(headline, _list(unseen))
    texts = {record.text: record.place for record in reversed(train) if count_pairs(record)}
    shared = (f"{record.place} = {texts[record.text]}" for record in dev if record.text in texts)
    findings.warn("Texts of dev are also in train, which flatters the dev score.", shared)


def _labels(record: Record) -> Iterable[str]:
    return (relation.label for relation in record.relations)


def _types(record: Record) -> Iterable[str]:
    return (entity.type for entity in record.entities if entity.type)


def _places(records: Sequence[Record], names: Callable[[Record], Iterable[str]]) -> dict[str, list[str]]:
    places = defaultdict(list)
    for record in records:
        for name in names(record):
            places[name].append(record.place)
    return places


def _list(places: dict[str, list[str]]) -> Iterator[str]:
    return (f"{name!r}: {len(found):,}, first at {found[0]}" for name, found in places.items())


def _alike(places: dict[str, list[str]]) -> Iterator[str]:
    spellings = Counter(map(simplify, places))
    return _list({name: places[name] for name in sorted(places, key=simplify) if spellings[simplify(name)] > 1})


def _conflicts(records: Sequence[Record]) -> Iterator[str]:
    by_text = defaultdict(list)
    for record in records:
        by_text[record.text].append(record)
    for text, group in by_text.items():
        if len(group) == 1:
            continue
        related = dict.fromkeys(_spans(record, r.subject, r.object) for record in group for r in record.relations)
        answers: dict[_SpanPair, dict[str, str]] = {pair: {} for pair in related}
        for record in group:
            for pair, answer in _answers(record, related):
                answers.get(pair, {}).setdefault(answer, record.place)
        for ((a, b), (c, d)), given in answers.items():
            if len(given) > 1:
                sides = "; ".join(f"{answer} at {place}" for answer, place in given.items())
                yield f"{text[a:b]!r:.40} -> {text[c:d]!r:.40}: {sides}"


def _answers(record: Record, related: Iterable[_SpanPair]) -> Iterator[tuple[_SpanPair, str]]:
    """Give the record's labels for each pair of spans that it has a view on, silence being a negative."""
    labels = defaultdict(set)
    for relation in record.relations:
        labels[_spans(record, relation.subject, relation.object)].add(relation.label)
    if record.pairs is None:
        spans = {(entity.start, entity.end) for entity in record.entities}
        covered = [pair for pair in related if spans.issuperset(pair)]
    else:
        covered = [_spans(record, *pair) for pair in record.pairs]
    return ((pair, " and ".join(map(repr, sorted(labels[pair] or [NO_RELATION])))) for pair in covered)


def _spans(record: Record, subject: int, object_: int) -> _SpanPair:
    first, second = record.entities[subject], record.entities[object_]
    return (first.start, first.end), (second.start, second.end)
