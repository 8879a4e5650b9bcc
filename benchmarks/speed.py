"""Times a bundle at each effort against the baselines, from records in to results out, taking turns.

A baseline is a folder that benchmarks.accuracy wrote, or an encoder's name. It is then timed untrained, as its speed
does not depend on its weights.
"""

import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import NamedTuple

from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator

from benchmarks.baselines import SETTINGS_FILE, candidate_pairs
from benchmarks.tables import print_table
from benchmarks.turns import Contestant, Records
from eppac.reading import read_records
from eppac_training.gold import without_types
from eppac_training.metric import score_predictions
from modeling_eppac.cascade import EFFORTS
from modeling_eppac.records import Record

_WARM_UP_PAIRS = 64
_DTYPES = ("auto", "float32", "bfloat16")


class Result(NamedTuple):
    f1: float | None
    records_a_second: float
    peak_bytes: int


def race(arguments: Namespace, records: list[Record]) -> dict[str, Result]:
    commands = _commands(arguments)
    steps = {name: arguments.marker_step if name == "marker baseline" else 1 for name in commands}
    asked = {name: every_nth_pair(records, step) for name, step in steps.items()}
    warm_up = 1 + _WARM_UP_PAIRS * len(records) // _pair_count(records)
    with ExitStack() as stack:
        contestants = {}
        for name, (command, is_trained) in commands.items():
            dtype = arguments.dtype if name.startswith("effort") else arguments.baseline_dtype or arguments.dtype
            contestant = Contestant([*command, dtype], is_trained=is_trained and steps[name] == 1)
            contestants[name] = stack.enter_context(closing(contestant))
            contestant.ask(_as_inputs(records[:warm_up]))
        size = -(-len(records) // arguments.turns)
        for start in list(range(0, len(records), size)) * arguments.rounds:
            for name, contestant in contestants.items():
                if start == 0:
                    contestant.start_round()
                contestant.take_turn(_as_inputs(asked[name][start : start + size]))
    gold = [record.to_dict() for record in records]
    return {
        name: Result(
            100 * score_predictions(gold, each.predictions)["f1"] if each.is_trained else None,
            len(records) / min(each.round_seconds) * _pair_count(asked[name]) / _pair_count(records),
            each.peak_bytes,
        )
        for name, each in contestants.items()
    }


def every_nth_pair(records: list[Record], step: int) -> list[Record]:
    """The marker baseline reads each pair alone, so an even sample of the pairs gives its rate on them all."""
    if step == 1:
        return records
    numbers = count()
    return [
        replace(record, pairs=[pair for pair in candidate_pairs(record) if next(numbers) % step == 0])
        for record in records
    ]


def _as_inputs(records: list[Record]) -> Records:
    return [record.to_dict() | {"relations": []} for record in without_types(records)]


def _commands(arguments: Namespace) -> dict[str, tuple[list[str], bool]]:
    """For each system, the command that serves it and whether it is trained."""
    python = [sys.executable, "-m", "benchmarks.contestant"]
    commands = {
        f"{name} baseline": ([*python, name, model], Path(model, SETTINGS_FILE).exists())
        for name in ("marker", "levitated")
        if (model := getattr(arguments, name))
    }
    if arguments.flair:
        flair_python, model = arguments.flair
        commands["Flair"] = [flair_python, "-m", "benchmarks.flair_peer", "serve", model], Path(model).is_file()
    return commands | {
        f'effort="{effort}"': ([*python, effort, arguments.bundle], True) for effort in arguments.efforts
    }


def _pair_count(records: Sequence[Record]) -> int:
    return sum(len(candidate_pairs(record)) for record in records)


def plot(results: dict[str, Result], path: Path) -> None:
    figure = Figure(figsize=(7, 4), layout="constrained")
    axes = figure.subplots()
    axes.set(xscale="log", xlabel="Sentences a second", ylabel="F1")
    axes.xaxis.set(major_locator=LogLocator(subs=(1, 2, 5)), major_formatter="{x:g}", minor_formatter="")
    axes.margins(0.15)
    for name, (f1, rate, _) in results.items():
        color = "tab:blue" if name.startswith("effort") else "tab:gray"
        if f1 is None:
            axes.axvline(rate, color=color, linestyle=":")
            axes.text(rate, 0.02, f"{name}, not scored", rotation=90, ha="right", transform=axes.get_xaxis_transform())
        else:
            axes.scatter(rate, f1, color=color)
            axes.annotate(name, (rate, f1), (0, 7), textcoords="offset points", ha="center")
    figure.savefig(path)


def main(argv: Sequence[str] | None = None) -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("bundle")
    parser.add_argument("data")
    parser.add_argument("--marker", metavar="MODEL")
    parser.add_argument("--levitated", metavar="MODEL")
    parser.add_argument("--flair", nargs=2, metavar=("PYTHON", "MODEL"), help="see benchmarks/flair_peer.py")
    parser.add_argument("--efforts", nargs="+", choices=EFFORTS, default=EFFORTS)
    parser.add_argument("--dtype", choices=_DTYPES, default="auto", help="for all systems")
    parser.add_argument("--baseline-dtype", choices=_DTYPES, help="another one for the baselines")
    parser.add_argument("--turns", type=int, default=3, help="each is over the next part of the data (default: 3)")
    parser.add_argument("--rounds", type=int, default=1, help="go over the data this often; the fastest round counts")
    parser.add_argument("--step", type=int, default=1, help="use only every nth record")
    parser.add_argument("--marker-step", type=int, default=1, help="time the marker baseline on only every nth pair")
    parser.add_argument("--plot", type=Path, metavar="PNG", help="draw F1 against speed")
    arguments = parser.parse_args(argv)

    records = read_records(arguments.data)[:: arguments.step]
    results = race(arguments, records)
    pairs_a_record, first = _pair_count(records) / len(records), next(iter(results))
    usual = results[first].records_a_second
    print_table(
        ["System", "F1", "Sentences a second", "Pairs a second", f"Times the {first}", "Peak memory, GB"],
        (
            [name, "-" if f1 is None else f"{f1:.1f}"]
            + [f"{figure:.1f}" for figure in (rate, rate * pairs_a_record, rate / usual, peak / 1e9)]
            for name, (f1, rate, peak) in results.items()
        ),
    )
    if arguments.plot:
        plot(results, arguments.plot)


if __name__ == "__main__":
    main()
