"""Runs one checkpoint over the rows that a set of questions needs, in batches of rows of like length."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import torch

from .arrays import Array, group_by, unique_rows
from .errors import EppacError
from .modeling import RobertaForPromptCentralizing
from .passes import TextPass
from .rows import RowBuilder, pad_rows
from .windows import WindowedText

_TOKENS_PER_BATCH = {"cpu": 2_048}
_TOKENS_PER_ACCELERATOR_BATCH = 32_768


@dataclass
class Questions:
    """The numbers of some entities or pairs, and their questions as the layouts take them."""

    ids: Array
    rows_and_spans: Array

    def __getitem__(self, selection: Array | slice) -> Questions:
        return Questions(self.ids[selection], self.rows_and_spans[selection])


@dataclass
class ReadBatch:
    """A batch of rows that has been read, with the entities and pairs that lie in it."""

    model: RobertaForPromptCentralizing
    text: TextPass
    entities: Questions
    pairs: Questions
    questions_per_call: int

    def log_probabilities(self, bank: str, questions: Questions, routes: Array | None = None) -> Array:
        """(n, routes, labels), asked in chunks so that memory is bounded however crowded a row is."""
        device, chunks = self.model.device, []
        for start in range(0, len(questions.ids), self.questions_per_call):
            chunk = slice(start, start + self.questions_per_call)
            asked = torch.as_tensor(questions.rows_and_spans[chunk], device=device)
            taken = None if routes is None else torch.as_tensor(routes[chunk], device=device)
            with _precision_of(self.model):
                chunks.append(self.model.ask(self.text, bank, asked, taken).log_softmax(dim=-1))
        answers = torch.cat(chunks).cpu().numpy()
        if np.isnan(answers).any():
            raise EppacError(
                'The model gives NaN. If it runs in float16, pass dtype="float32". Otherwise its training diverged: '
                "train again with a lower learning rate."
            )
        return answers


def sweep(
    model: RobertaForPromptCentralizing, text: WindowedText, entities: Array, pairs: Array, batch_size: int | None
) -> Iterator[ReadBatch]:
    """Read each row that these entities and pairs need, once. `batch_size` caps the rows of a batch."""
    builder = RowBuilder(model.config, text)
    entity_keys, entity_spans = builder.entity_questions(entities)
    pair_keys, pair_spans = builder.pair_questions(pairs)
    keys, row_of = unique_rows(np.concatenate([entity_keys, pair_keys]))
    budget = _TOKENS_PER_BATCH.get(model.device.type, _TOKENS_PER_ACCELERATOR_BATCH)
    batches = batch_by_length(builder.lengths(keys), budget, batch_size or len(keys))
    batch_of, place_of = np.empty((2, len(keys)), np.int64)
    for index, rows in enumerate(batches):
        batch_of[rows], place_of[rows] = index, np.arange(len(rows))

    def by_batch(ids: Array, rows: Array, spans: Array) -> list[Questions]:
        # The two directions of a pair go side by side, as they can share their slots.
        order = np.lexsort((*np.sort(spans[:, ::2], axis=1).T, rows))
        questions = Questions(ids, np.column_stack([place_of[rows], spans]))[order]
        return [questions[members] for members in group_by(batch_of[rows[order]], len(batches))]

    entity_batches = by_batch(entities, row_of[: len(entities)], entity_spans)
    pair_batches = by_batch(pairs, row_of[len(entities) :], pair_spans)
    for rows, batch_entities, batch_pairs in zip(batches, entity_batches, pair_batches, strict=True):
        inputs = {name: tensor.to(model.device) for name, tensor in pad_rows(builder.tokens(keys[rows])).items()}
        with _precision_of(model):
            read = model.read(**inputs)
        yield ReadBatch(model, read, batch_entities, batch_pairs, budget // 2)


def batch_by_length(lengths: Array, token_budget: int, max_rows: int) -> list[Array]:
    order = np.argsort(-lengths, kind="stable")
    batches = []
    while len(order):
        count = max(1, min(token_budget // lengths[order[0]], max_rows))
        batches.append(order[:count])
        order = order[count:]
    return batches


def _precision_of(model: RobertaForPromptCentralizing) -> torch.autocast:
    # An int8 layer has no parameters, so the first is then its norm's, in fp32.
    dtype = next(model.encoder.encoder.layer[0].output.parameters()).dtype
    return torch.autocast(model.device.type, dtype, enabled=dtype != torch.float32)
