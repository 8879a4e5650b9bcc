"""The flags that say how to load and run a model, shared by every command that does."""

from argparse import ArgumentParser, Namespace
from typing import Any

lazy from transformers.utils import logging

_NAMES = ("effort", "threshold", "batch_size", "device", "dtype", "revision")


def add_model_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help="a trained folder or a Hub repo")
    add = parser.add_argument_group("running the model").add_argument
    add("--effort", choices=["fast", "auto", "full"], help="read no pair again, the doubtful ones (default), or all")
    add("--threshold", type=float, help="the lowest score to keep")
    add("--batch-size", type=int, help="the most rows in a batch (default: as many as suit the device)")
    add("--device", type=_device, help="such as cpu or cuda:1 (default: the first accelerator, else the CPU)")
    add("--dtype", choices=["float32", "bfloat16", "float16", "int8"], help="(default: bfloat16 where it is native)")
    add("--revision", help="a branch, tag or commit of a Hub repo")


def model_options(arguments: Namespace) -> dict[str, Any]:
    """Keywords for `EppacPipeline.from_pretrained`."""
    return {name: getattr(arguments, name) for name in _NAMES if getattr(arguments, name) is not None}


def quieten_libraries() -> None:
    """Hide the bars that transformers draws for each file of weights that it reads or writes."""
    logging.set_tqdm_hook(lambda factory, args, kwargs: factory(*args, **{**kwargs, "disable": True}))


def _device(name: str) -> str:
    return f"cuda:{name}" if name.isdigit() else name
