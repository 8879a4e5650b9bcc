"""`eppac check`: show what training would see, and what would hurt it."""

from argparse import ArgumentParser, Namespace

from eppac.checks import inspect
from eppac.commands.read_options import SOURCE_HELP, add_read_arguments, read_options
from eppac.reading import scan_records
from modeling_eppac.errors import EppacError


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help=SOURCE_HELP)
    parser.add_argument("--dev", help="development data to compare it with")
    add_read_arguments(parser)


def run(arguments: Namespace) -> None:
    options = read_options(arguments)
    train, bad_rows = scan_records(arguments.file, options)
    dev, bad_dev_rows = scan_records(arguments.dev, options) if arguments.dev else (None, [])
    findings = inspect(train, dev)
    errors = [*bad_rows, *bad_dev_rows, *findings.errors]
    print(findings.summary())
    for kind, messages in (("warning", findings.warnings), ("error", errors)):
        for message in messages:
            print(f"{kind}: {message}")
    if errors:
        raise EppacError(f"found {len(errors):,} error(s), which would stop training.")
