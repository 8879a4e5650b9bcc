"""A checkpoint's training rows, and how they are put into batches."""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from modeling_eppac.arrays import Array, group_by, unique_rows
from modeling_eppac.configuration import PromptCentralizingConfig
from modeling_eppac.rows import RowBuilder, pad_rows
from modeling_eppac.schema import Schema
from modeling_eppac.windows import WindowedText

from .gold import UNKNOWN, GoldIds
from .plans import CheckpointPlan

# A label that the checkpoint cannot give, which occurs only in dev: no loss, and always a miss.
UNANSWERABLE = -100
# A more crowded row is repeated, so that a batch's memory is bounded.
_MAX_PAIRS_PER_ROW = 512


class PromptExamples(torch.utils.data.Dataset[dict[str, Array]]):
    """The rows of one checkpoint. An item has `input_ids`, `entities` (start, end, label) and `pairs` (two spans,
    route, label)."""

    def __init__(
        self, plan: CheckpointPlan, config: PromptCentralizingConfig, schema: Schema, gold: GoldIds, text: WindowedText
    ) -> None:
        self._builder = RowBuilder(config, text)
        entities, type_labels = _typed_entities(plan, schema, gold.types, text.pairs)
        pairs, banks, relation_labels = _routed_pairs(plan, schema, gold)
        entity_keys, entity_spans = self._builder.entity_questions(entities)
        ask = self._builder.questions_from_both_ends if plan.both_ends else self._builder.pair_questions
        pair_keys, pair_spans = ask(pairs)
        self._entities = np.column_stack([entity_spans, type_labels])
        self._pairs = np.column_stack([pair_spans, np.tile([banks, relation_labels], 1 + plan.both_ends).T])
        self._keys, row_of = unique_rows(np.concatenate([entity_keys, pair_keys]))
        entities_by_row = group_by(row_of[: len(entities)], len(self._keys))
        self._items = [
            (row, entities_by_row[row][: None if start == 0 else 0], row_pairs[start : start + _MAX_PAIRS_PER_ROW])
            for row, row_pairs in enumerate(group_by(row_of[len(entities) :], len(self._keys)))
            for start in range(0, max(len(row_pairs), 1), _MAX_PAIRS_PER_ROW)
        ]
        slots = {"skim": len(pairs) // 2, "read": 2 * len(pairs), "prompt": 0}[config.layout]
        self.work = int(self._builder.lengths(self._keys).sum()) + slots

    def __len__(self) -> int:
        return len(self._items)

    def __getitem__(self, index: int) -> dict[str, Array]:
        return self.__getitems__([index])[0]

    def __getitems__(self, indices: list[int]) -> list[dict[str, Array]]:
        items = [self._items[index] for index in indices]
        rows = self._builder.tokens(self._keys[[row for row, _, _ in items]])
        return [
            {"input_ids": input_ids, "entities": self._entities[entities], "pairs": self._pairs[pairs]}
            for input_ids, (_, entities, pairs) in zip(rows, items, strict=True)
        ]


def collate(items: list[dict[str, Any]]) -> dict[str, Tensor]:
    def with_rows(name: str) -> Tensor:
        rows = np.repeat(np.arange(len(items)), [len(item[name]) for item in items])
        return torch.from_numpy(np.column_stack([rows, np.concatenate([item[name] for item in items])]))

    entities, pairs = with_rows("entities"), with_rows("pairs")
    return {
        **pad_rows([item["input_ids"] for item in items]),
        "entities": entities[:, :3].contiguous(),
        "pairs": pairs[:, :-2].contiguous(),
        "routes": pairs[:, -2].contiguous(),
        "labels": torch.cat([entities[:, 3], pairs[:, -1]]),
    }


def _typed_entities(plan: CheckpointPlan, schema: Schema, types: Array, pairs: Array) -> tuple[Array, Array]:
    bank = plan.config["banks"].get("type")
    if bank is None:
        return np.empty(0, np.int64), np.empty(0, np.int64)
    entities = np.arange(len(types)) if plan.typed_role is None else np.unique(pairs[:, plan.typed_role])
    entities = entities[types[entities] != UNKNOWN]
    return entities, _label_ids(schema.types, bank["labels"])[types[entities]]


def _routed_pairs(plan: CheckpointPlan, schema: Schema, gold: GoldIds) -> tuple[Array, Array, Array]:
    bank = plan.config["banks"].get("relation", {"labels": [], "routes": []})
    banks = np.array([plan.banks.get(route, UNKNOWN) for route in range(len(schema.routes))])[gold.routes]
    pairs = np.flatnonzero(banks != UNKNOWN)
    label_ids = _label_ids(schema.classes, bank["labels"])
    is_allowed = [np.isin([*schema.classes, ""], route["allowed"] or bank["labels"]) for route in bank["routes"]]
    by_route = np.where(np.array(is_allowed, bool).reshape(-1, len(label_ids)), label_ids, UNANSWERABLE)
    return pairs, banks[pairs], by_route[banks[pairs], gold.classes[pairs]]


def _label_ids(names: list[str], bank_labels: list[str]) -> Array:
    """Each name's index in the bank, with one more entry at the end for `UNKNOWN`."""
    ids = {label: index for index, label in enumerate(bank_labels)}
    return np.array([*(ids.get(name, UNANSWERABLE) for name in names), UNANSWERABLE])
