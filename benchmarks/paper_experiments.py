"""Reruns one of the paper's experiments through the paper recipe, and scores it on dev."""

import json
import re
import shutil
from argparse import ArgumentParser
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import eppac
from benchmarks.tables import print_table
from eppac.reading import read_records
from eppac_training import RecipeSettings
from modeling_eppac.configuration import SIMILARITIES
from modeling_eppac.records import Record

_COLUMNS = ("typing_accuracy", "precision", "recall", "f1")


def experiments(records: Sequence[Record]) -> dict[str, dict[str, dict[str, Any]]]:
    """The settings of each row of each experiment."""
    names = {relation.label for record in records for relation in record.relations}
    names |= {entity.type for record in records for entity in record.entities if entity.type}
    words = {name: re.sub(r"[\W_]+", " ", name).strip().lower() or name for name in sorted(names)}
    return {
        "masks": {f"masks: {count}": {"mask_count": count} for count in (1, 3, 5, 7)},
        "similarities": {name: {} if name == "dot" else {"similarity": name} for name in SIMILARITIES},
        "templates": {"learnt": {}, "frozen": {"freeze_templates": True}, "from words": {"template_words": words}},
        "eq5": {"one softmax": {}, "standardised scores": {"standardize_scores": True}},
    }


def main(argv: Sequence[str] | None = None) -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("experiments", nargs="+", choices=experiments([]), help="Table 1, Figure 6, Table 3, Eq. 5")
    parser.add_argument("--train", required=True)
    parser.add_argument("--dev", required=True)
    parser.add_argument("--scratch", type=Path, required=True, help="a new folder, which holds one model at a time")
    parser.add_argument("--encoder", default=RecipeSettings.encoder)
    parser.add_argument("--step", type=int, default=1, help="train on only every nth record")
    parser.add_argument("--options", type=json.loads, default={}, help='for training: {"num_train_epochs": 3}')
    arguments = parser.parse_args(argv)
    records = read_records(arguments.train)[:: arguments.step]
    known: dict[str, Any] = {}

    def row(name: str, settings: dict[str, Any]) -> list[str]:
        # Several experiments hold the default settings.
        if (key := json.dumps(settings)) not in known:
            options = {"recipe": "paper", "encoder": arguments.encoder, **arguments.options, **settings}
            known[key] = eppac.train(
                [each.to_dict() for each in records], arguments.dev, output=arguments.scratch, **options
            )
            shutil.rmtree(arguments.scratch)
        return [
            name,
            *("-" if known[key][column] is None else f"{100 * known[key][column]:.1f}" for column in _COLUMNS),
        ]

    for name in arguments.experiments:
        print_table([name, *_COLUMNS], (row(*item) for item in experiments(records)[name].items()))


if __name__ == "__main__":
    main()
