"""Trains the marker baseline, keeps its best epoch on dev, and scores it with the scorer that EPPAC gets."""

import json
from argparse import ArgumentParser
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from transformers import EvalPrediction, Trainer, TrainingArguments, set_seed

from benchmarks.marker_model import MarkerClassifier, candidate_pairs
from eppac.reading import read_records
from eppac_training.arguments import hardware_defaults
from eppac_training.metric import score_predictions
from modeling_eppac.records import NO_RELATION, Record


def gold_labels(records: Sequence[Record]) -> list[str]:
    """A label for each candidate pair. One softmax can learn only one, so a pair with several keeps its first."""
    labels = []
    for record in records:
        by_pair = {(relation.subject, relation.object): relation.label for relation in reversed(record.relations)}
        labels += [by_pair.get(pair, NO_RELATION) for pair in candidate_pairs(record)]
    return labels


def train(
    records: Sequence[Record], dev: Sequence[Record], encoder: str, *, given_types: bool, seed: int, **options: Any
) -> MarkerClassifier:
    set_seed(seed)
    model = MarkerClassifier(encoder, sorted(set(gold_labels(records))), given_types=given_types)
    ids = {label: index for index, label in enumerate(model.labels)}

    def examples(some: Sequence[Record]) -> Any:
        labelled = zip(model.rows(some), gold_labels(some), strict=True)
        return [row | {"labels": ids[label]} for row, label in labelled if label in ids]

    def micro_f1(evaluation: EvalPrediction) -> dict[str, float]:
        logits: Any = evaluation.predictions
        gold, predicted, negative = evaluation.label_ids, logits.argmax(axis=1), ids.get(NO_RELATION, -1)
        correct = ((predicted == gold) & (predicted != negative)).sum()
        return {"f1": 2 * correct / max((predicted != negative).sum() + np.sum(gold != negative), 1)}

    with TemporaryDirectory() as folder:
        arguments = TrainingArguments(
            folder,
            seed=seed,
            per_device_train_batch_size=32,
            per_device_eval_batch_size=64,
            train_sampling_strategy="group_by_length",
            warmup_steps=0.1,
            weight_decay=0.01,
            eval_strategy="epoch",
            save_strategy="epoch",
            save_only_model=True,
            save_total_limit=1,
            load_best_model_at_end=True,
            metric_for_best_model="f1",
            **hardware_defaults(options) | options,
        )
        Trainer(model, arguments, model.collate, examples(records), examples(dev), compute_metrics=micro_f1).train()
    return model.eval()


def main(argv: Sequence[str] | None = None) -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("train")
    parser.add_argument("--dev", required=True)
    parser.add_argument("--test", help="the file to score (default: dev)")
    parser.add_argument("--output", type=Path, required=True, help="a new folder")
    parser.add_argument("--encoder", default="FacebookAI/roberta-base")
    parser.add_argument("--given-types", action="store_true", help="write the file's types into the marks")
    parser.add_argument("--num-train-epochs", type=float, default=6)
    parser.add_argument("--learning-rate", type=float, default=3e-5)
    parser.add_argument("--seed", type=int, default=42)
    options = vars(parser.parse_args(argv))
    records, dev = read_records(options.pop("train")), read_records(options.pop("dev"))
    test = read_records(path) if (path := options.pop("test")) else dev
    (output := options.pop("output")).mkdir(parents=True)
    model = train(records, dev, **options)
    model.save(output)
    scores = score_predictions([record.to_dict() for record in test], model.predict(test))
    (output / "scores.json").write_text(json.dumps(scores, indent=2))
    print(f"F1 {100 * scores['f1']:.1f}; all scores are in {output / 'scores.json'}")


if __name__ == "__main__":
    main()
