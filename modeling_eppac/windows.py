"""Tokenised records, with the one window of text in which each entity and each pair is read."""

import re
from itertools import chain
from typing import Any

import numpy as np

from .arrays import Array, ranges, unique_rows
from .candidates import Mentions

_TEXTS_PER_CALL = 2_048  # the tokenizer's own output is many times larger than our arrays
_OTHER_WHITE_SPACE = re.compile(r"[^\S ]")


class WindowedText:
    """All tokens of many records in one array, and the windows over it.

    A window is two runs of tokens, `(start, stop, start, stop)`. The second is empty unless a pair is too wide to be
    read in one piece. A window depends only on the text and on the mentions that it is for.
    """

    def __init__(self, mentions: Mentions, pairs: Array, tokenizer: Any, sentence_reach: int, length: int) -> None:
        self.mentions, self.pairs, self.tokenizer = mentions, pairs, tokenizer
        self.token_ids, token_starts, token_ends = _tokenize(mentions, tokenizer)
        first = np.searchsorted(token_ends, mentions.spans[:, 0], side="right")
        self.spans = np.stack([first, np.searchsorted(token_starts, mentions.spans[:, 1])], axis=1)
        sentence_starts = mentions.sentence_starts
        # A lone space before a word is a token of no width, and belongs to that word's sentence.
        bounds = (
            np.searchsorted(token_ends, sentence_starts, side="right"),
            np.searchsorted(token_starts, sentence_starts),
        )
        self._sentence_bounds = np.append(np.minimum(*bounds), len(token_ends))

        entities = np.arange(len(self.spans))
        asked = np.concatenate([np.stack([entities, entities], axis=1), pairs])
        windows = self._windows_around(asked, sentence_reach, length)
        shifts = self._shifts_to_first_copy()[mentions.record_of, None]
        self.spans += shifts
        self.windows, window_of = unique_rows(windows + shifts[asked[:, 0]])
        # Entities with one span share their rows.
        distinct, span_of = unique_rows(self.spans)
        representatives = np.empty(len(distinct), np.int64)
        representatives[span_of] = entities
        self.representative = representatives[span_of]
        self.entity_window, self.pair_window = window_of[: len(entities)], window_of[len(entities) :]
        self.window_lengths = (self.windows[:, 1::2] - self.windows[:, ::2]).sum(axis=1)

    def window_tokens(self, windows: Array) -> Array:
        """The tokens of these windows, joined."""
        return self.token_ids[ranges(*self.windows[windows].reshape(-1, 2).T)]

    def spans_in(self, windows: Array, entities: Array) -> Array:
        """(n, 2) token spans, counted within each entity's window. Empty if the tokenizer drops the whole mention."""
        runs, spans = self.windows[windows], self.spans[entities]
        return sum(np.clip(spans, runs[:, [i]], runs[:, [i + 1]]) - runs[:, [i]] for i in (0, 2))  # type: ignore[return-value]

    def _shifts_to_first_copy(self) -> Array:
        """For each record, the way back to the first one with its text, so that a repeated text is encoded once."""
        seen: dict[str, int] = {}
        firsts = [seen.setdefault(record.text, index) for index, record in enumerate(self.mentions.records)]
        starts = self._sentence_bounds[self.mentions.sentence_offsets[:-1]]
        return starts[firsts] - starts

    def _windows_around(self, pairs: Array, sentence_reach: int, length: int) -> Array:
        start, stop = self._passages_around(pairs, sentence_reach)
        # A passage that is too long is cut into cells; a pair gets the cells of its two ends, each with a margin.
        cell, margin = length // 3, length // 12
        spans = self.spans[pairs]
        ends = np.stack([spans[:, :, 0].min(axis=1), spans[:, :, 1].max(axis=1) - 1], axis=1)
        cells = start + (np.sort(ends, axis=1) - start) // cell * cell
        runs = np.clip(np.repeat(cells, 2, axis=1) + [-margin, cell + margin] * 2, start, stop)
        runs = np.where(stop - start <= length, np.hstack([start, stop, stop, stop]), runs)
        touching = runs[:, 2] <= runs[:, 1]
        runs[touching, 1:3] = runs[touching, 3:]
        return runs

    def _passages_around(self, pairs: Array, sentence_reach: int) -> tuple[Array, Array]:
        """Each pair's own sentences. With a reach, overlapping blocks of sentences, so that pairs share them."""
        mentions = self.mentions
        sentences, records = mentions.sentences[pairs], mentions.record_of[pairs[:, 0]]
        first = sentences[:, :, 0].min(axis=1)
        first -= (first - mentions.sentence_offsets[records]) % (sentence_reach + 1)
        block_end = np.minimum(first + 2 * sentence_reach, mentions.sentence_offsets[records + 1] - 1)
        last = np.maximum(sentences[:, :, 1].max(axis=1), block_end)
        return self._sentence_bounds[first, None], self._sentence_bounds[last + 1, None]


def _tokenize(mentions: Mentions, tokenizer: Any) -> tuple[Array, Array, Array]:
    """Token ids, with their starts and ends in the characters of `mentions`."""
    # The wrapper in transformers would keep a tuple for every token, and collecting those costs as much as tokenising.
    backend = tokenizer.backend_tokenizer
    backend.no_truncation()
    backend.no_padding()
    backend.encode_special_tokens = True
    ids, offsets = [np.empty(0, np.int32)], [np.empty((0, 2), np.int64)]
    for first in range(0, len(mentions.records), _TEXTS_PER_CALL):
        # A word gets the same token at the start of a text or of a line as it does after a space.
        records = mentions.records[first : first + _TEXTS_PER_CALL]
        texts = [" " + _OTHER_WHITE_SPACE.sub(" ", record.text) for record in records]
        encoded = backend.encode_batch(texts, add_special_tokens=False)
        ids.append(np.fromiter(chain.from_iterable(each.ids for each in encoded), np.int32))
        local = np.fromiter(chain.from_iterable(chain.from_iterable(each.offsets for each in encoded)), np.int64)
        bases = np.repeat(mentions.text_offsets[first : first + len(texts)] - 1, list(map(len, encoded)))
        offsets.append(local.reshape(-1, 2) + bases[:, None])
    token_ids, (starts, ends) = np.concatenate(ids), np.concatenate(offsets).T
    # A unigram vocabulary can still spell "<mask>" or "</s>" as one piece, but users' text is never a control token.
    token_ids[np.isin(token_ids, tokenizer.all_special_ids)] = tokenizer.unk_token_id
    return token_ids, np.maximum.accumulate(starts), np.maximum.accumulate(ends)
