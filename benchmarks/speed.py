"""Times a bundle at each effort against a marker baseline, from records in to results out, taking turns."""

import time
from argparse import ArgumentParser
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

import torch

from benchmarks.marker_model import MarkerClassifier, candidate_pairs
from eppac.reading import read_records
from eppac_training.calibration import without_types
from eppac_training.metric import score_predictions
from modeling_eppac import EppacPipeline
from modeling_eppac.cascade import EFFORTS
from modeling_eppac.records import Record


def main(argv: Sequence[str] | None = None) -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("bundle")
    parser.add_argument("baseline", type=Path, help="a folder that benchmarks.marker_baseline wrote")
    parser.add_argument("data")
    parser.add_argument("--dtype", default="auto", help="for both systems")
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args(argv)

    records = read_records(arguments.data)
    classify = EppacPipeline.from_pretrained(arguments.bundle, dtype=arguments.dtype)
    baseline = MarkerClassifier.load(arguments.baseline).to(classify.device, classify.model.compute_dtype)
    inputs = records if baseline.given_types else without_types(records)
    systems: dict[str, Callable[[Sequence[Record]], Any]] = {"marker baseline": baseline.predict}
    systems |= {f'effort="{effort}"': partial(classify.annotate, effort=effort) for effort in EFFORTS}

    seconds: dict[str, list[float]] = {name: [] for name in systems}
    predictions = {}
    for predict in systems.values():
        list(predict(inputs[:16]))  # loads the checkpoints
    for _ in range(arguments.rounds):
        for name, predict in systems.items():
            start = time.perf_counter()
            predictions[name] = list(predict(inputs))
            seconds[name].append(time.perf_counter() - start)

    pairs = sum(len(candidate_pairs(record)) for record in records)
    print(f"{classify.device}, {torch.get_num_threads()} threads, {classify.model.compute_dtype}\n")
    print("| System | F1 | Records a second | Pairs a second | Times the baseline |\n| --- | --- | --- | --- | --- |")
    for name, times in seconds.items():
        f1, taken = score_predictions([record.to_dict() for record in records], predictions[name])["f1"], median(times)
        ratio = median(seconds["marker baseline"]) / taken
        print(f"| {name} | {100 * f1:.1f} | {len(records) / taken:.1f} | {pairs / taken:.0f} | {ratio:.1f} |")


if __name__ == "__main__":
    main()
