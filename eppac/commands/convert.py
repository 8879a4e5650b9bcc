"""`eppac convert`: write any format as records, in JSON Lines."""

import logging
import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path
from tempfile import TemporaryDirectory

from eppac.commands.read_options import SOURCE_HELP, add_read_arguments, read_options
from eppac.corpus.writers import write_records
from eppac.messages import abridge
from eppac.reading import scan_records, stream_records
from modeling_eppac.errors import EppacError
from modeling_eppac.records import Record

logger = logging.getLogger(__name__)


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help=SOURCE_HELP)
    parser.add_argument("--output", type=Path, metavar="OUT", help="the file to write (default: stdout)")
    parser.add_argument("--overwrite", action="store_true", help="replace OUT if it exists")
    parser.add_argument("--skip-bad-rows", action="store_true", help="name the bad rows, and write the others")
    parser.add_argument("--unlabelled", action="store_true", help="need no labels and write none, as for prediction")
    add_read_arguments(parser)


def run(arguments: Namespace) -> None:
    output = arguments.output
    if output:
        check_output(output, arguments.overwrite)
    if arguments.unlabelled:
        items = list(stream_records(arguments.file, read_options(arguments)))
        records = [item for item in items if isinstance(item, Record)]
        errors = [str(item) for item in items if isinstance(item, EppacError)]
    else:
        records, errors = scan_records(arguments.file, read_options(arguments))
    if errors and not (arguments.skip_bad_rows and records):
        raise EppacError(f"{abridge(errors)}\nWrote nothing. --skip-bad-rows writes the good rows, if there are any.")
    for error in errors:
        logger.warning("skipped %s", error)
    if output:
        # A rename within one folder is atomic, so the output is whole or absent.
        with TemporaryDirectory(dir=output.parent, prefix=".eppac-") as folder:
            draft = Path(folder, output.name)
            with draft.open("wb") as file:
                write_records(map(Record.to_dict, records), file)
            draft.replace(output)
    else:
        write_records(map(Record.to_dict, records), sys.stdout.buffer)
        sys.stdout.flush()
    relations = sum(len(record.relations) for record in records)
    logger.info("Wrote %s records with %s relations.", f"{len(records):,}", f"{relations:,}")


def check_output(output: Path, overwrite: bool) -> None:
    if not output.parent.is_dir() or (output.exists() and not output.is_file()):
        raise EppacError(f"{output}: --output must name a regular file in a folder that exists.")
    if output.exists() and not overwrite:
        raise EppacError(f"{output} exists. Choose another name, or pass --overwrite.")
