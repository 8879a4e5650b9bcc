"""The command line. Results go to stdout and progress to stderr; a user's mistake exits 2 with a message."""

import argparse
import logging
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from importlib.metadata import version

from modeling_eppac.errors import EppacError

COMMANDS = {
    "train": "train a model on labelled records",
    "evaluate": "score a model on labelled records",
    "predict": "find the relations in records",
    "report": "write a model's answers and scores as one HTML page",
    "check": "show what training would see in a file, and what would hurt it",
    "convert": "write a file of any format as records",
    "push": "upload a model to the Hugging Face Hub",
}


def main(argv: Sequence[str] | None = None) -> int:
    argv = sys.argv[1:] if argv is None else argv
    logging.basicConfig(format="%(message)s")
    for package in ("eppac", "eppac_training", "modeling_eppac"):
        logging.getLogger(package).setLevel(logging.INFO if os.environ.get("RANK", "0") == "0" else logging.WARNING)
    try:
        arguments = build_parser(argv).parse_args(argv)
        return vars(arguments).pop("run")(arguments) or 0
    except BrokenPipeError:
        # The reader has left, as `head` does. Python would complain again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except (EppacError, OSError) as error:
        print(f"eppac: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130


def build_parser(argv: Sequence[str]) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="eppac", description="Relation classification with entity pre-typing.")
    parser.add_argument("--version", action="version", version=version("eppac"))
    subparsers = parser.add_subparsers(required=True, metavar="COMMAND")
    for name, summary in COMMANDS.items():
        subparser = subparsers.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        # Only the chosen command is imported, so that the others start without torch.
        if argv and argv[0] == name:
            command = import_module(f"eppac.commands.{name}")
            command.add_arguments(subparser)
            subparser.set_defaults(run=command.run)
    return parser
