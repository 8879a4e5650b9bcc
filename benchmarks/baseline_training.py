"""Trains a baseline. As for EPPAC, dev chooses its best epoch and its threshold."""

import random
import sys
import time
from collections.abc import Sequence
from copy import deepcopy
from dataclasses import replace
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from torch.utils.data import Dataset
from transformers import Trainer, TrainerCallback, TrainingArguments, set_seed

from benchmarks.baselines import Baseline, Row, candidate_pairs
from benchmarks.levitated import LevitatedBaseline
from benchmarks.marker import MarkerBaseline, TypedMarkerBaseline
from eppac_training.arguments import hardware_defaults
from eppac_training.gold import UNKNOWN
from eppac_training.thresholds import TradeOff
from modeling_eppac.arrays import Array
from modeling_eppac.records import NO_RELATION, Record

BASELINES: dict[str, type[Baseline]] = {
    "marker": MarkerBaseline,
    "typed-marker": TypedMarkerBaseline,
    "levitated": LevitatedBaseline,
}
_ARGUMENTS: dict[str, Any] = {
    "train_sampling_strategy": "group_by_length",
    "warmup_steps": 0.1,
    "weight_decay": 0.01,
    "save_strategy": "no",
    "remove_unused_columns": False,
}


def one_label_a_pair(records: Sequence[Record]) -> list[Record]:
    """Keep the first label of each pair."""
    return [
        replace(record, relations=list({(r.subject, r.object): r for r in reversed(record.relations)}.values()))
        for record in records
    ]


def gold_labels(records: Sequence[Record]) -> list[str]:
    """A label for each candidate pair. One softmax can learn only one, so a pair with several keeps its first."""
    labels = []
    for record in one_label_a_pair(records):
        by_pair = {(relation.subject, relation.object): relation.label for relation in record.relations}
        labels += [by_pair.get(pair, NO_RELATION) for pair in candidate_pairs(record)]
    return labels


class LabelledRows(Dataset[Row]):
    """An epoch has every row with a relation, and of each record's other rows at most `negatives`, drawn afresh."""

    def __init__(self, model: Baseline, records: Sequence[Record], negatives: int | None) -> None:
        if negatives is not None and negatives < 1:
            raise ValueError(f"negatives_per_record must be 1 or more, not {negatives}. Leave it out to keep all.")
        self._pools: list[list[Row]] = []
        for record in records:
            ids, unrelated = _label_ids(model, [record]), []
            for row in model.rows([record]):
                row["labels"] = ids[row["pairs"]].tolist()
                if all(model.labels[label] == NO_RELATION for label in row["labels"]):
                    unrelated.append(row)
                else:
                    self._pools.append([row])
            count = len(unrelated) if negatives is None else min(negatives, len(unrelated))
            self._pools += [unrelated[start::count] for start in range(count)]

    def __len__(self) -> int:
        return len(self._pools)

    def __getitem__(self, index: int) -> Row:
        return random.choice(self._pools[index])


def train_baseline(
    system: str,
    records: Sequence[Record],
    dev: Sequence[Record],
    encoder: str,
    seed: int,
    negatives_per_record: int | None = None,
    **options: Any,
) -> Baseline:
    """`options` are for its Trainer."""
    set_seed(seed)
    model = BASELINES[system](encoder, sorted(set(gold_labels(records)), key=lambda name: (name != NO_RELATION, name)))
    examples = LabelledRows(model, records, negatives_per_record)
    best = _KeepBestEpoch(model, dev)
    with TemporaryDirectory() as folder:
        fields = _ARGUMENTS | model.arguments | hardware_defaults(options) | options
        Trainer(
            model, TrainingArguments(folder, seed=seed, **fields), model.collate, examples, callbacks=[best]
        ).train()
    model.load_state_dict(best.weights)
    return model.eval()


class _KeepBestEpoch(TrainerCallback):
    def __init__(self, model: Baseline, dev: Sequence[Record]) -> None:
        self._model, self._dev, self._f1 = model, dev, -1.0
        self._start = time.perf_counter()
        self.weights: dict[str, Any] = {}

    def on_epoch_end(self, *_: Any, **__: Any) -> None:
        model = self._model.eval()
        trade_off = trade_off_on(model, self._dev)
        minutes = (time.perf_counter() - self._start) / 60
        print(f"Dev F1 is {100 * trade_off.best_f1:.1f} after {minutes:.1f} minutes.", file=sys.stderr)
        if trade_off.best_f1 >= self._f1:
            self._f1, model.threshold = trade_off.best_f1, trade_off.best_threshold
            self.weights = deepcopy(model.state_dict())


def trade_off_on(model: Baseline, dev: Sequence[Record]) -> TradeOff:
    return TradeOff(model.schema, model.probabilities(dev), _label_ids(model, dev))


def _label_ids(model: Baseline, records: Sequence[Record]) -> Array:
    ids = {label: index for index, label in enumerate(model.labels)}
    return np.array([ids.get(label, UNKNOWN) for label in gold_labels(records)])
