"""The fastest published layout, that of PURE's approximation (Zhong and Chen 2021): one pass for many pairs.

Four marks for each pair follow the text, at the positions of the mentions' ends. They attend to the text and to each
other, and the text attends only to itself.
"""

from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np
import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from benchmarks.baselines import Baseline, Row, candidate_pairs
from modeling_eppac.passes import first_position
from modeling_eppac.records import Record

# Attention grows with the square of a row, so a crowded text is repeated.
_PAIRS_PER_ROW = 64
_TEXT, _PADDING = 0, -1


class LevitatedBaseline(Baseline):
    arguments: ClassVar[dict[str, Any]] = {
        "learning_rate": 5e-5,
        "per_device_train_batch_size": 8,
        "num_train_epochs": 15,
    }

    def rows(self, records: Sequence[Record]) -> list[Row]:
        mark_ids = [self.tokenizer(f" {mark}", add_special_tokens=False)["input_ids"][-1] for mark in "@*#^"]
        texts = [" " + record.text for record in records]
        encoded = self.tokenizer(texts, return_offsets_mapping=True, split_special_tokens=True)
        rows: list[Row] = []
        done = 0
        for record, ids, offsets in zip(records, encoded["input_ids"], encoded["offset_mapping"], strict=True):
            starts, ends = np.array(offsets[1:-1]).reshape(-1, 2).T - 1
            spans = np.array([(entity.start, entity.end) for entity in record.entities]).reshape(-1, 2)
            tokens = np.stack([1 + ends.searchsorted(spans[:, 0], "right"), starts.searchsorted(spans[:, 1])], axis=1)
            pairs = candidate_pairs(record)
            for start in range(0, len(pairs), _PAIRS_PER_ROW):
                positions = tokens[np.array(pairs[start : start + _PAIRS_PER_ROW])]
                count = len(positions)
                rows.append(
                    {
                        "input_ids": ids + mark_ids * count,
                        "positions": [*range(len(ids)), *positions.flatten().tolist()],
                        "groups": [_TEXT] * len(ids) + [1 + mark // 4 for mark in range(4 * count)],
                        "pairs": list(range(done, done + count)),
                        "marks": [[first, first + 2] for first in range(len(ids), len(ids) + 4 * count, 4)],
                    }
                )
                done += count
        return rows

    def encoder_inputs(self, rows: list[Row]) -> dict[str, Tensor]:
        def padded(name: str, value: int) -> Tensor:
            return pad_sequence([torch.tensor(row[name]) for row in rows], batch_first=True, padding_value=value)

        config, groups = self.encoder.config, padded("groups", _PADDING)
        is_seen = (groups[:, None] == _TEXT) | (groups[:, None] == groups[:, :, None])
        dtype = self.head.weight.dtype
        return {
            "input_ids": padded("input_ids", config.pad_token_id),
            "position_ids": padded("positions", 0) + first_position(config.model_type, config.pad_token_id),
            "token_type_ids": torch.zeros_like(groups),
            "attention_mask": (~is_seen[:, None]).to(dtype) * torch.finfo(dtype).min,
        }
