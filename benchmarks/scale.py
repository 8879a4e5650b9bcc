"""Times each interface on made-up inputs of a size and of ten times that size, to show how time and memory grow.

The encoder is shrunk to almost nothing, so that the package's own work is not hidden behind matrix products.
"""

import json
import multiprocessing
import time
from argparse import ArgumentParser
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from transformers import AutoConfig, AutoModel, AutoTokenizer

import eppac
from benchmarks.tables import print_table
from benchmarks.turns import peak_bytes
from eppac import cli
from eppac_training import RecipeSettings
from eppac_training.run_ons import join
from modeling_eppac import EppacPipeline
from modeling_eppac.records import parse_record

Work = Callable[[], Any]


def sentence(number: int, entity_count: int = 2, type_count: int = 4) -> dict[str, Any]:
    """Each type is related to the two that follow it, so there are twice as many related routes as types."""
    text, entities = "", []
    for index in range(entity_count):
        name = f"Name{number + index}"
        kind = (number + index * (1 + number // type_count % 2)) % type_count
        entities.append({"start": len(text), "end": len(text) + len(name), "type": f"type{kind}"})
        text += f"{name} and "
    relations = [{"subject": 0, "object": 1, "label": f"relation{number % 40}"}]
    return {"text": text + "the others met in the spring of that year.", "entities": entities, "relations": relations}


def sentences(count: int, **options: int) -> Iterator[dict[str, Any]]:
    return (sentence(number, **options) for number in range(count))


def _file(folder: Path, count: int, **options: int) -> str:
    with (path := folder / "data.jsonl").open("w") as file:
        file.writelines(json.dumps(record) + "\n" for record in sentences(count, **options))
    return str(path)


def _shrink(encoder: str, folder: Path) -> str:
    sizes = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 2, "num_attention_heads": 1}
    AutoModel.from_config(AutoConfig.from_pretrained(encoder, **sizes)).save_pretrained(folder)
    AutoTokenizer.from_pretrained(encoder).save_pretrained(folder)
    return str(folder)


def _train(data: str, output: Path, encoder: str, **options: Any) -> None:
    quick: dict[str, Any] = {"max_steps": 1, "eval_strategy": "no", "save_strategy": "no", "disable_tqdm": True}
    eppac.train(data, list(sentences(100)), output=output, encoder=encoder, **quick, **options)


def _prepare(case: str, size: int, folder: Path, models: Path, encoder: str) -> Work:
    if case in ("Training start-up, records", "Training start-up, types"):
        data = _file(folder, size) if case.endswith("records") else _file(folder, 4 * size, type_count=size)
        return partial(_train, data, folder / "model", encoder)
    if case == "`eppac predict`, records":
        return partial(
            cli.main, ["predict", str(models / "shared"), _file(folder, size), "--output", f"{folder}/out.jsonl"]
        )
    classify = EppacPipeline.from_pretrained(models / ("paper" if "paper" in case else "shared"), effort="full")
    classify(sentence(0))
    if case == "A document, sentences":
        return partial(classify, join([parse_record(each) for each in sentences(size)]).to_dict())
    works: dict[str, Work] = {
        "Single calls": lambda: [classify(each) for each in sentences(size)],
        "A list, records": lambda: classify(list(sentences(size))),
        "A list, `paper` recipe, records": lambda: classify(list(sentences(size))),
        "A stream, records": lambda: deque(classify(sentences(size)), maxlen=0),
        "One sentence, entities": lambda: classify(sentence(0, size)),
        "Evaluation, records": lambda: eppac.evaluate(classify, list(sentences(size))),
    }
    return works[case]


def _measure(case: str, size: int, models: Path, encoder: str) -> str:
    with TemporaryDirectory() as folder:
        work, start = _prepare(case, size, Path(folder), models, encoder), time.perf_counter()
        work()
        return f"{size:,}: {time.perf_counter() - start:.2f} s, {peak_bytes() / 1e9:.2f} GB"


_LARGER_SIZES = {
    "Single calls": 1_000,
    "A list, records": 68_000,
    "A list, `paper` recipe, records": 20_000,
    "A stream, records": 68_000,
    "`eppac predict`, records": 680_000,
    "A document, sentences": 15_000,
    "One sentence, entities": 300,
    "Evaluation, records": 68_000,
    "Training start-up, records": 680_000,
    "Training start-up, types": 1_000,
}


def main(argv: Sequence[str] | None = None) -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--encoder", default=RecipeSettings.encoder, help="gives its tokenizer and its kind")
    parser.add_argument("--cases", nargs="+", choices=_LARGER_SIZES, default=list(_LARGER_SIZES), metavar="CASE")
    parser.add_argument("--shrink", type=int, default=1, help="divide all sizes by this")
    arguments = parser.parse_args(argv)
    # A new process for each measurement, as a peak of memory cannot be reset.
    processes = multiprocessing.get_context("forkserver")
    processes.set_forkserver_preload(["eppac_training.run"])
    with TemporaryDirectory() as folder, ProcessPoolExecutor(1, processes, max_tasks_per_child=1) as pool:
        models, encoder = Path(folder), _shrink(arguments.encoder, Path(folder, "encoder"))
        _train(_file(models, 400), models / "shared", encoder, reader="always")
        _train(_file(models, 400), models / "paper", encoder, recipe="paper")

        def row(case: str) -> list[str]:
            sizes = (max(2, _LARGER_SIZES[case] // arguments.shrink // part) for part in (10, 1))
            return [case, *(pool.submit(_measure, case, size, models, encoder).result() for size in sizes)]

        print_table(["Input", "Smaller", "Ten times larger"], map(row, arguments.cases))


if __name__ == "__main__":
    main()
