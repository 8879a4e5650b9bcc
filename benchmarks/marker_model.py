"""The usual relation classifier, on stock transformers: both mentions marked, one pass a pair, one softmax."""

import json
from collections.abc import Sequence
from itertools import permutations
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file, save_file
from torch import Tensor, nn
from transformers import AutoModel, AutoTokenizer

from modeling_eppac.records import NO_RELATION, Record

_TOKENS_PER_BATCH = {"cpu": 2_048, "cuda": 32_768}


def candidate_pairs(record: Record) -> list[tuple[int, int]]:
    return list(permutations(range(len(record.entities)), 2)) if record.pairs is None else record.pairs


class MarkerClassifier(nn.Module):
    """Classifies from the states at the two opening marks. With `given_types`, each mark carries its mention's type."""

    def __init__(self, encoder: str | Path, labels: list[str], *, given_types: bool = False) -> None:
        super().__init__()
        self.labels, self.given_types = labels, given_types
        self.tokenizer: Any = AutoTokenizer.from_pretrained(encoder)
        self.encoder = AutoModel.from_pretrained(encoder, add_pooling_layer=False, attn_implementation="sdpa")
        self.head = nn.Linear(2 * self.encoder.config.hidden_size, len(labels))

    @classmethod
    def load(cls, folder: Path) -> "MarkerClassifier":
        model = cls(folder, **json.loads((folder / "marker.json").read_text()))
        model.head.load_state_dict(load_file(folder / "head.safetensors"))
        return model.eval()

    def save(self, folder: Path) -> None:
        self.encoder.save_pretrained(folder)
        self.tokenizer.save_pretrained(folder)
        save_file(self.head.state_dict(), folder / "head.safetensors")
        (folder / "marker.json").write_text(json.dumps({"labels": self.labels, "given_types": self.given_types}))

    def forward(self, input_ids: Tensor, attention_mask: Tensor, marks: Tensor, labels: Tensor | None = None) -> Any:
        states = self.encoder(input_ids, attention_mask=attention_mask).last_hidden_state
        logits = self.head(states[torch.arange(len(states), device=states.device)[:, None], marks].flatten(1))
        return (
            {"logits": logits}
            if labels is None
            else {"loss": nn.functional.cross_entropy(logits, labels), "logits": logits}
        )

    def rows(self, records: Sequence[Record]) -> list[dict[str, Any]]:
        """One row for each candidate pair."""
        marked = [self._mark(record, pair) for record in records for pair in candidate_pairs(record)]
        encoded = self.tokenizer([text for text, _ in marked], return_attention_mask=False, split_special_tokens=True)
        return [
            {"input_ids": ids, "marks": [encoded.char_to_token(index, offset) for offset in offsets]}
            for index, (ids, (_, offsets)) in enumerate(zip(encoded["input_ids"], marked, strict=True))
        ]

    def collate(self, rows: list[dict[str, Any]]) -> dict[str, Tensor]:
        return dict(self.tokenizer.pad(rows, return_tensors="pt"))

    @torch.inference_mode()
    def predict(self, records: Sequence[Record]) -> list[dict[str, Any]]:
        """Prediction records, from batches that are sorted by length and padded only to their longest row."""
        device, rows = self.head.weight.device, self.rows(records)
        waiting = sorted(range(len(rows)), key=lambda index: -len(rows[index]["input_ids"]))
        probabilities = torch.empty(len(rows), len(self.labels))
        while waiting:
            count = max(1, _TOKENS_PER_BATCH[device.type] // len(rows[waiting[0]]["input_ids"]))
            batch, waiting = waiting[:count], waiting[count:]
            inputs = {name: value.to(device) for name, value in self.collate([rows[index] for index in batch]).items()}
            probabilities[batch] = self(**inputs)["logits"].float().softmax(dim=1).cpu()
        scores, label_ids = probabilities.max(dim=1)
        answers = zip(label_ids.tolist(), scores.tolist(), strict=True)
        return [
            record.to_dict()
            | {
                "relations": [
                    {"subject": subject, "object": object_, "label": self.labels[label], "score": score}
                    for (subject, object_), (label, score) in zip(candidate_pairs(record), answers, strict=False)
                    if self.labels[label] != NO_RELATION
                ]
            }
            for record in records
        ]

    def _mark(self, record: Record, pair: tuple[int, int]) -> tuple[str, list[int]]:
        """The marked text, and the offsets of the subject's and the object's opening mark."""
        insertions = []
        for role, (mark, index) in enumerate(zip("@#", pair, strict=True)):
            entity = record.entities[index]
            kind = f"* {entity.type} * " if self.given_types else ""
            insertions += [(entity.start, True, role, f"{mark} {kind}"), (entity.end, False, role, f" {mark}")]
        text, done, offsets = " ", 0, [0, 0]
        for place, is_opening, role, words in sorted(insertions):
            text += record.text[done:place]
            if is_opening:
                offsets[role] = len(text)
            text, done = text + words, place
        return text + record.text[done:], offsets
