"""`eppac evaluate`."""

import json
from argparse import ArgumentParser, Namespace
from dataclasses import asdict

from eppac import api
from eppac.commands.model_options import add_model_arguments, model_options, quieten_libraries
from eppac.commands.read_options import SOURCE_HELP, add_read_arguments, read_options
lazy from eppac_training.score_table import format_scores


def add_arguments(parser: ArgumentParser) -> None:
    add_model_arguments(parser)
    parser.add_argument("data", metavar="FILE", help=SOURCE_HELP)
    parser.add_argument("--json", action="store_true", help="print all scores as JSON, from 0 to 1")
    add_read_arguments(parser)


def run(arguments: Namespace) -> None:
    quieten_libraries()
    scores = api.evaluate(
        arguments.model, arguments.data, **model_options(arguments), **asdict(read_options(arguments))
    )
    print(json.dumps(scores, indent=2) if arguments.json else format_scores(scores))
