"""Trains one system on a corpus and scores it. All systems get the same data, choices on dev, and scorer."""

import json
import sys
import time
from argparse import ArgumentParser
from collections.abc import Sequence
from pathlib import Path
from statistics import mean, stdev
from typing import Any

import eppac
from benchmarks.baseline_training import BASELINES, one_label_a_pair, train_baseline
from benchmarks.baselines import SETTINGS_FILE
from benchmarks.tables import print_table
from eppac.reading import read_records
from eppac_training import RecipeSettings
from eppac_training.gold import without_types
from eppac_training.metric import score_predictions
from modeling_eppac import EppacPipeline
from modeling_eppac.precision import default_device, default_dtype
from modeling_eppac.records import Record

_COLUMNS = ("precision", "recall", "f1", "semeval_macro_f1", "accuracy", "typing_accuracy", "calibration_error")

Scores = dict[str, Any]


def train(system: str, records: list[Record], dev: list[Record], folder: Path, **options: Any) -> None:
    if system in BASELINES:
        train_baseline(system, records, dev, **options).save(folder)
        return
    splits = [without_types(split) if system == "unrouted" else split for split in (records, dev)]
    records_, dev_ = ([record.to_dict() for record in split] for split in splits)
    eppac.train(records_, dev_, output=folder, resume_from_checkpoint=True, **options)


def predict(system: str, folder: Path, records: list[Record]) -> dict[str, list[dict[str, Any]]]:
    """The predictions of each way to run a system."""
    if system in BASELINES:
        device = default_device()
        model = BASELINES[system].load(folder).to(device, default_dtype(device))
        return {system: model.annotate(records)}
    classify = EppacPipeline.from_pretrained(folder)
    efforts = ("fast", "auto") if classify.model.config.reader else ("auto",)
    ways = {f'effort="{effort}"': (without_types(records), effort) for effort in efforts}
    if classify.model.schema.types:
        ways["given types"] = records, "auto"
    return {name: list(classify.annotate(inputs, effort=effort)) for name, (inputs, effort) in ways.items()}


def score(records: list[Record], predictions: dict[str, list[dict[str, Any]]]) -> dict[str, Scores]:
    golds = {"": records}
    single = one_label_a_pair(records)
    if any(len(one.relations) < len(set(each.relations)) for one, each in zip(single, records, strict=True)):
        golds = {", all labels": records, ", one label a pair": single}
    return {
        name + suffix: score_predictions([record.to_dict() for record in gold], predicted)
        for suffix, gold in golds.items()
        for name, predicted in predictions.items()
    }


def _summarize(rates: list[float | None]) -> str:
    known = [100 * rate for rate in rates if rate is not None]
    return f"{mean(known):.1f}" + (f" ± {stdev(known):.1f}" if len(known) > 1 else "") if known else "-"


def main(argv: Sequence[str] | None = None) -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("system", choices=["eppac", "unrouted", *BASELINES], help="unrouted is eppac without types")
    parser.add_argument("corpus", type=Path, help="a folder with train.jsonl, dev.jsonl and test.jsonl")
    parser.add_argument("--output", type=Path, required=True, help="gets a folder for each seed; those done are kept")
    parser.add_argument("--split", choices=["dev", "test"], default="dev", help="what to score (default: dev)")
    parser.add_argument("--seeds", type=int, nargs="+", default=[42])
    parser.add_argument("--encoder", default=RecipeSettings.encoder)
    parser.add_argument("--dev-step", type=int, default=1, help="use only every nth record of dev")
    parser.add_argument("--options", type=json.loads, default={}, help='for training: {"num_train_epochs": 3}')
    arguments = parser.parse_args(argv)
    splits = {name: read_records(arguments.corpus / f"{name}.jsonl") for name in ("train", "dev", arguments.split)}
    splits["dev"] = splits["dev"][:: arguments.dev_step]

    runs = []
    for seed in arguments.seeds:
        folder = arguments.output / str(seed)
        if not (folder / (SETTINGS_FILE if arguments.system in BASELINES else "config.json")).exists():
            start, options = time.perf_counter(), {"encoder": arguments.encoder, "seed": seed, **arguments.options}
            train(arguments.system, splits["train"], splits["dev"], folder, **options)
            print(f"Seed {seed} took {(time.perf_counter() - start) / 60:.1f} minutes to train.", file=sys.stderr)
        records = splits[arguments.split]
        runs.append(score(records, predict(arguments.system, folder, records)))
    # Dev may drop the reader for some seeds, and those answer at "fast" as they do at "auto".
    names = max(runs, key=len)
    by_name = {name: [run.get(name) or run[name.replace("fast", "auto")] for run in runs] for name in names}
    rows = [
        [name, *(_summarize([each[key] for each in scores]) for key in _COLUMNS)] for name, scores in by_name.items()
    ]
    print_table([arguments.split, *_COLUMNS], rows)


if __name__ == "__main__":
    main()
