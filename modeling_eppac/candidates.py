"""Which pairs of entities a model is asked about."""

from collections.abc import Sequence

import numpy as np

from .arrays import Array, offsets_of, ranges
from .errors import EppacError
from .records import Record
from .sentences import sentence_starts

MAX_GAP = 5_000  # characters between the two mentions of a pair that nobody named
MAX_PAIRS = 2_000_000


class Mentions:
    """The entities and sentences of many records, numbered straight through as if their texts were joined.

    `spans` is (entities, 2) in characters, without edge spaces. `sentences` is (entities, 2): first and last.
    Each `*_offsets` array gives every record's first number, then the total.
    """

    def __init__(self, records: Sequence[Record]) -> None:
        self.records = records
        # One spare character before each text, for the space that the tokenizer is given.
        self.text_offsets = offsets_of(len(record.text) + 1 for record in records) + 1
        self.entity_offsets = offsets_of(len(record.entities) for record in records)
        self.record_of = np.repeat(np.arange(len(records)), np.diff(self.entity_offsets))
        spans = [_trim(record.text, entity.start, entity.end) for record in records for entity in record.entities]
        self.spans = np.array(spans, np.int64).reshape(-1, 2) + self.text_offsets[self.record_of, None]

        starts = [sentence_starts(record.text) for record in records]
        self.sentence_offsets = offsets_of(map(len, starts))
        self.sentence_starts = np.array([start for some in starts for start in some], np.int64)
        self.sentence_starts += np.repeat(self.text_offsets[:-1], np.diff(self.sentence_offsets))
        self.sentences = np.searchsorted(self.sentence_starts, self.spans - [0, 1], side="right") - 1

    def boundaries_between(self, pairs: Array) -> Array:
        """How many sentence boundaries lie between the two mentions of each pair."""
        sentences = self.sentences[pairs]
        return np.maximum(sentences[:, :, 0].max(axis=1) - sentences[:, :, 1].min(axis=1), 0)

    def candidate_pairs(self, sentence_reach: int) -> Array:
        """(pairs, 2) subjects and objects, record by record: the pairs that a record names, else all within reach."""
        named = [
            (first + subject, first + object_)
            for first, record in zip(self.entity_offsets.tolist(), self.records, strict=False)
            for subject, object_ in record.pairs or ()
        ]
        pairs = np.concatenate([np.array(named, np.int64).reshape(-1, 2), self._pairs_within(sentence_reach)])
        return pairs[np.argsort(self.record_of[pairs[:, 0]], kind="stable")]

    def _pairs_within(self, sentence_reach: int) -> Array:
        is_open = np.array([record.pairs is None for record in self.records], bool)
        order = np.flatnonzero(is_open[self.record_of])
        order = order[np.argsort(self.spans[order, 0], kind="stable")]
        spans, sentences, records = self.spans[order], self.sentences[order], self.record_of[order]
        # In reading order, an entity's partners are a run of the entities that follow it.
        firsts = np.arange(len(order)) + 1
        stops = np.minimum.reduce(
            [
                np.searchsorted(records, records, side="right"),
                np.searchsorted(sentences[:, 0], sentences[:, 1] + sentence_reach, side="right"),
                np.searchsorted(spans[:, 0], spans[:, 1] + MAX_GAP, side="right"),
            ]
        )
        counts = 2 * np.bincount(records, stops - firsts, minlength=1)
        if counts.max() > MAX_PAIRS:
            raise EppacError(
                f"{self.records[int(counts.argmax())].place}: there are {int(counts.max()):,} candidate pairs and the "
                f'limit is {MAX_PAIRS:,}. Split the text, or list the pairs that you need in "pairs".'
            )
        pairs = np.stack([np.repeat(order, stops - firsts), order[ranges(firsts, stops)]], axis=1)
        pairs = pairs[(self.spans[pairs[:, 0]] != self.spans[pairs[:, 1]]).any(axis=1)]
        pairs = np.concatenate([pairs, pairs[:, ::-1]])
        return pairs[np.lexsort(pairs.T[::-1])]


def _trim(text: str, start: int, end: int) -> tuple[int, int]:
    mention = text[start:end]
    return end - len(mention.lstrip()), start + len(mention.rstrip())
