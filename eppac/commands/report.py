"""`eppac report`: write a model's answers on a file as one HTML page."""

import logging
from argparse import ArgumentParser, Namespace
from dataclasses import asdict
from pathlib import Path

from eppac.commands.convert import check_output
from eppac.commands.model_options import add_model_arguments, model_options, quieten_libraries
from eppac.commands.read_options import SOURCE_HELP, add_read_arguments, read_options
from eppac.report import build_report

logger = logging.getLogger(__name__)


def add_arguments(parser: ArgumentParser) -> None:
    add_model_arguments(parser)
    parser.add_argument("data", metavar="FILE", help=SOURCE_HELP)
    parser.add_argument("--output", type=Path, default="report.html", metavar="OUT", help="(default: %(default)s)")
    parser.add_argument("--overwrite", action="store_true", help="replace OUT if it exists")
    parser.add_argument("--given-types", action="store_true", help="route labelled records by their own entity types")
    parser.add_argument("--unlabelled", action="store_true", help="ignore any gold relations, and score nothing")
    add_read_arguments(parser)


def run(arguments: Namespace) -> None:
    check_output(arguments.output, arguments.overwrite)
    quieten_libraries()
    html = build_report(
        arguments.model,
        arguments.data,
        given_types=arguments.given_types,
        unlabelled=arguments.unlabelled,
        **model_options(arguments),
        **asdict(read_options(arguments)),
    )
    with arguments.output.open("w" if arguments.overwrite else "x", encoding="utf-8") as file:
        file.write(html)
    logger.info("Wrote %s. Open it in a browser.", arguments.output)
