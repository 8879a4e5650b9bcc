"""Builds the rows of tokens that a checkpoint reads, and the questions that it is asked about them."""

from collections.abc import Iterator, Sequence
from itertools import pairwise, product
from string import Formatter
from typing import Any

import numpy as np
import torch
from torch import Tensor

from .arrays import Array, ranges
from .configuration import PromptCentralizingConfig
from .windows import WindowedText

_MENTION_TOKENS_IN_PROMPT = 24
_MARKS = ("@", "#")


class RowBuilder:
    """A row is named by a key: its window, then the subject and object that it is specific to, or -1.

    A skimmer's row serves a whole window, a reader's row one subject, and a prompt's row one entity or one pair.
    Answers are located by how the row was built, never by a search for the mask id.
    """

    def __init__(self, config: PromptCentralizingConfig, text: WindowedText) -> None:
        self.text, self.layout = text, config.layout
        self._marked = {"skim": 0, "read": 1, "prompt": 2 * config.mark_mentions}[config.layout]
        tokenizer = text.tokenizer
        self._marks = [_token_ids(tokenizer, mark)[-1] for mark in _MARKS[: self._marked]]
        self._prompt, self._masks_piece = _parse_prompt(config.prompt, config.mask_count, tokenizer)

    def entity_questions(self, entities: Array) -> tuple[Array, Array]:
        """(n, 3) row keys and (n, 2) spans in those rows."""
        return self._questions(self.text.entity_window[entities], entities[:, None])

    def pair_questions(self, pairs: Array) -> tuple[Array, Array]:
        """(n, 3) row keys and (n, 4) spans in those rows: the subject's, then the object's."""
        return self._questions(self.text.pair_window[pairs], self.text.pairs[pairs])

    def questions_from_both_ends(self, pairs: Array) -> tuple[Array, Array]:
        """The pairs with their subjects marked, then with their objects. The marked span is first, and a last column
        has a 1 if that is the object."""
        ends = self.text.pairs[pairs]
        keys, spans = self._questions(np.tile(self.text.pair_window[pairs], 2), np.concatenate([ends, ends[:, ::-1]]))
        return keys, np.column_stack([spans, np.repeat([0, 1], len(pairs))])

    def lengths(self, keys: Array) -> Array:
        return self._length_before(keys, len(self._prompt)) + 1

    def tokens(self, keys: Array) -> list[Array]:
        lengths = self.text.window_lengths[keys[:, 0]]
        starts = lengths.cumsum() - lengths
        rows, places, added = map(np.concatenate, zip(*self._additions(keys, starts, starts + lengths), strict=True))
        # One row's end is the next one's start, and tokens for one place go in as they are listed.
        order = np.argsort(rows, kind="stable")
        joined = np.insert(self.text.window_tokens(keys[:, 0]), places[order], added[order])
        return [joined[start:stop] for start, stop in pairwise([0, *self.lengths(keys).cumsum().tolist()])]

    def _questions(self, windows: Array, entities: Array) -> tuple[Array, Array]:
        specific = min({"skim": 0, "read": 1, "prompt": 2}[self.layout], entities.shape[1])
        keys = np.full((len(windows), 3), -1)
        keys[:, 0], keys[:, 1 : 1 + specific] = windows, self.text.representative[entities[:, :specific]]
        if self.layout == "prompt":
            masks = [self._length_before(keys, self._masks_piece + step) for step in (0, 1)]
            return keys, np.tile(np.stack(masks, axis=1), entities.shape[1])

        spans = np.hstack([self.text.spans_in(windows, column) for column in entities.T])
        if self.layout == "read":
            marks = spans[:, :2].copy()
            spans[:, 1] += 2
            spans[:, 2:3] += (marks[:, None] <= spans[:, 2:3, None]).sum(axis=2)
            spans[:, 3:4] += (marks[:, None] < spans[:, 3:4, None]).sum(axis=2)
        # A mention that the tokenizer dropped is stood in for by the next token, at worst the closing one.
        spans[:, 1::2] = np.maximum(spans[:, 1::2], spans[:, ::2] + 1)
        return keys, spans + 1

    def _length_before(self, keys: Array, piece: int) -> Array:
        lengths = 1 + self.text.window_lengths[keys[:, 0]] + 2 * (keys[:, 1 : 1 + self._marked] >= 0).sum(axis=1)
        for part in self._prompt[:piece]:
            if isinstance(part, int):
                spans = self.text.spans_in(keys[:, 0], keys[:, 1 + part])
                lengths = lengths + np.minimum(spans[:, 1] - spans[:, 0], _MENTION_TOKENS_IN_PROMPT)
            else:
                lengths = lengths + len(part)
        return lengths

    def _additions(self, keys: Array, starts: Array, stops: Array) -> Iterator[tuple[Array, Array, Array]]:
        """What the rows have besides their text: each token's row, its place in the joined windows, and its id."""
        rows = np.arange(len(keys))
        spans = [self.text.spans_in(keys[:, 0], keys[:, role]) + starts[:, None] for role in (1, 2)]
        yield rows, starts, np.full(len(keys), self.text.tokenizer.cls_token_id)
        # Where marks meet, closing ones come first.
        for side, role in product((1, 0), np.argsort(self._marks)):
            marked = np.flatnonzero(keys[:, 1 + role] >= 0)
            yield marked, spans[role][marked, side], np.full(len(marked), self._marks[role])
        for part in (*self._prompt, np.array([self.text.tokenizer.sep_token_id])):
            if isinstance(part, int):
                first, last = spans[part].T
                counts = np.minimum(last - first, _MENTION_TOKENS_IN_PROMPT)
                ids = self.text.window_tokens(keys[:, 0])[ranges(first, first + counts)]
            else:
                counts, ids = len(part), np.tile(part, len(keys))
            yield rows.repeat(counts), stops.repeat(counts), ids


def room_for_text(config: PromptCentralizingConfig, tokenizer: Any, max_row_length: int) -> int:
    """How many tokens of a row are left after its two ends, its marks and its prompt at their longest."""
    pieces, _ = _parse_prompt(config.prompt, config.mask_count, tokenizer)
    prompt = sum(_MENTION_TOKENS_IN_PROMPT if isinstance(piece, int) else len(piece) for piece in pieces)
    return max_row_length - 2 - 2 * len(_MARKS) - prompt


def _parse_prompt(prompt: str, mask_count: int, tokenizer: Any) -> tuple[list[Array | int], int]:
    """A prompt's pieces, each token ids or a mention's role (0 or 1), and the index of the masks among them."""
    pieces: list[Array | int] = []
    masks_piece = 0
    for words, name, _, _ in Formatter().parse(prompt):
        if words.strip():
            pieces.append(np.array(_token_ids(tokenizer, words.strip())))
        if name == "masks":
            masks_piece = len(pieces)
            pieces.append(np.full(mask_count, tokenizer.mask_token_id))
        elif name is not None:
            pieces.append(int(name == "object"))
    return pieces, masks_piece


def pad_rows(rows: Sequence[Array]) -> dict[str, Tensor]:
    """`input_ids` and `attention_mask`. The padding's id does not matter, as padding is never embedded."""
    lengths = np.array([len(row) for row in rows])
    attention_mask = np.arange(lengths.max()) < lengths[:, None]
    input_ids = np.zeros(attention_mask.shape, np.int64)
    input_ids[attention_mask] = np.concatenate(rows)
    return {"input_ids": torch.from_numpy(input_ids), "attention_mask": torch.from_numpy(attention_mask)}


def _token_ids(tokenizer: Any, words: str) -> list[int]:
    return tokenizer(" " + words, add_special_tokens=False, split_special_tokens=True)["input_ids"]
