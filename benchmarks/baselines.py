"""What the baselines share: a stock encoder, one softmax over a pair's two opening marks, and batching."""

import json
from collections.abc import Sequence
from itertools import permutations
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
import torch
from safetensors.torch import load_file, save_file
from torch import Tensor, nn
from torch.nn.attention import sdpa_kernel
from transformers import AutoModel, AutoTokenizer

from modeling_eppac.arrays import Array
from modeling_eppac.decoding import decide
from modeling_eppac.operations import ATTENTION_KERNELS
from modeling_eppac.records import Record
from modeling_eppac.schema import Schema
from modeling_eppac.sweeps import batch_by_length

SETTINGS_FILE = "baseline.json"
_TOKENS_PER_BATCH = {"cpu": 2_048, "cuda": 32_768}

# `input_ids`, `pairs` (their numbers, counted through all records) and `marks` (two places for each pair).
Row = dict[str, list[Any]]


def candidate_pairs(record: Record) -> list[tuple[int, int]]:
    return list(permutations(range(len(record.entities)), 2)) if record.pairs is None else record.pairs


class Baseline(nn.Module):
    """`labels` start with `no_relation` if they have it. `threshold` works as a bundle's does."""

    needs_types = False
    arguments: ClassVar[dict[str, Any]]  # for its Trainer

    def __init__(self, encoder: str | Path, labels: list[str], threshold: float | None = None) -> None:
        super().__init__()
        self.labels, self.threshold, self.schema = labels, threshold, Schema([], labels, [])
        self.tokenizer: Any = AutoTokenizer.from_pretrained(encoder)
        self.encoder = AutoModel.from_pretrained(encoder, add_pooling_layer=False, attn_implementation="sdpa")
        self.head = nn.Linear(2 * self.encoder.config.hidden_size, len(labels))

    @classmethod
    def load(cls, folder: Path) -> Self:
        model = cls(folder, **json.loads((folder / SETTINGS_FILE).read_text()))
        model.head.load_state_dict(load_file(folder / "head.safetensors"))
        return model.eval()

    def save(self, folder: Path) -> None:
        self.encoder.save_pretrained(folder)
        self.tokenizer.save_pretrained(folder)
        save_file(self.head.state_dict(), folder / "head.safetensors")
        (folder / SETTINGS_FILE).write_text(json.dumps({"labels": self.labels, "threshold": self.threshold}))

    def rows(self, records: Sequence[Record]) -> list[Row]:
        raise NotImplementedError

    def encoder_inputs(self, rows: list[Row]) -> dict[str, Tensor]:
        return dict(self.tokenizer.pad([{"input_ids": row["input_ids"]} for row in rows], return_tensors="pt"))

    def collate(self, rows: list[Row]) -> dict[str, Tensor]:
        marks = torch.tensor([[index, *places] for index, row in enumerate(rows) for places in row["marks"]])
        labels = [label for row in rows for label in row.get("labels", ())]
        return {**self.encoder_inputs(rows), "marks": marks} | ({"labels": torch.tensor(labels)} if labels else {})

    @sdpa_kernel(ATTENTION_KERNELS)
    def forward(self, marks: Tensor, labels: Tensor | None = None, **inputs: Tensor) -> dict[str, Tensor]:
        inputs.pop("num_items_in_batch", None)
        logits = self.head(self.encoder(**inputs).last_hidden_state[marks[:, :1], marks[:, 1:]].flatten(1))
        return ({} if labels is None else {"loss": nn.functional.cross_entropy(logits, labels)}) | {"logits": logits}

    @torch.inference_mode()
    def probabilities(self, records: Sequence[Record]) -> Array:
        """(pairs, labels), from batches that are sorted by length and padded only to their longest row."""
        device, rows = self.head.weight.device, self.rows(records)
        probabilities = torch.empty(sum(len(row["pairs"]) for row in rows), len(self.labels))
        lengths = np.array([len(row["input_ids"]) for row in rows])
        for members in batch_by_length(lengths, _TOKENS_PER_BATCH[device.type], len(rows)):
            batch = [rows[index] for index in members]
            logits = self(**{name: value.to(device) for name, value in self.collate(batch).items()})["logits"]
            probabilities[[pair for row in batch for pair in row["pairs"]]] = logits.float().softmax(dim=1).cpu()
        return probabilities.numpy()

    def annotate(self, records: Sequence[Record]) -> list[dict[str, Any]]:
        probabilities = self.probabilities(records)
        labels = decide(self.schema, probabilities, self.threshold).argmax(axis=1)
        answers = zip(labels.tolist(), probabilities[np.arange(len(labels)), labels].tolist(), strict=True)
        return [
            record.to_dict()
            | {
                "relations": [
                    {"subject": subject, "object": object_, "label": self.labels[label], "score": score}
                    for (subject, object_), (label, score) in zip(candidate_pairs(record), answers, strict=False)
                    if label != self.schema.negative
                ]
            }
            for record in records
        ]
