"""The usual relation classifier: both mentions marked in the text, and one pass for each pair."""

from collections.abc import Sequence
from typing import Any, ClassVar

from benchmarks.baselines import Baseline, Row, candidate_pairs
from modeling_eppac.records import Record


class MarkerBaseline(Baseline):
    arguments: ClassVar[dict[str, Any]] = {
        "learning_rate": 3e-5,
        "per_device_train_batch_size": 32,
        "num_train_epochs": 6,
    }

    def rows(self, records: Sequence[Record]) -> list[Row]:
        marked = [self._mark(record, pair) for record in records for pair in candidate_pairs(record)]
        if not marked:
            return []
        encoded = self.tokenizer([text for text, _ in marked], return_attention_mask=False, split_special_tokens=True)
        return [
            {"input_ids": ids, "pairs": [pair], "marks": [[encoded.char_to_token(pair, offset) for offset in offsets]]}
            for pair, (ids, (_, offsets)) in enumerate(zip(encoded["input_ids"], marked, strict=True))
        ]

    def _mark(self, record: Record, pair: tuple[int, int]) -> tuple[str, list[int]]:
        """The marked text, and the offsets of the subject's and the object's opening mark."""
        insertions = []
        for role, (mark, index) in enumerate(zip("@#", pair, strict=True)):
            entity = record.entities[index]
            kind = f"* {entity.type} * " if self.needs_types else ""
            insertions += [(entity.start, True, role, f"{mark} {kind}"), (entity.end, False, role, f" {mark}")]
        text, done, offsets = " ", 0, [0, 0]
        for place, is_opening, role, words in sorted(insertions):
            text += record.text[done:place]
            if is_opening:
                offsets[role] = len(text)
            text, done = text + words, place
        return text + record.text[done:], offsets


class TypedMarkerBaseline(MarkerBaseline):
    """Each opening mark carries its mention's given type."""

    needs_types = True
