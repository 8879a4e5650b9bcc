"""`eppac predict`."""

import sys
from argparse import ArgumentParser, Namespace
from contextlib import nullcontext
from dataclasses import asdict
from pathlib import Path

from eppac import api
from eppac.commands.model_options import add_model_arguments, model_options, quieten_libraries
from eppac.commands.read_options import SOURCE_HELP, add_read_arguments, read_options
from eppac.formats.json_lines import json_line


def add_arguments(parser: ArgumentParser) -> None:
    add_model_arguments(parser)
    parser.add_argument("data", metavar="FILE", help=SOURCE_HELP)
    parser.add_argument("--output", type=Path, metavar="OUT", help="the file to write (default: stdout)")
    add_read_arguments(parser)


def run(arguments: Namespace) -> None:
    quieten_libraries()
    records = api.predict(
        arguments.model, arguments.data, **model_options(arguments), **asdict(read_options(arguments))
    )
    with arguments.output.open("xb") if arguments.output else nullcontext(sys.stdout.buffer) as file:
        file.writelines(map(json_line, records))
        file.flush()
