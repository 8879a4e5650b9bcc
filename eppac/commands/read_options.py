"""The flags that say how to read data, shared by every command that does."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from dataclasses import fields

from eppac.formats.options import ReadOptions
from eppac.formats.registry import FORMATS

SOURCE_HELP = "a data file, a brat folder, a Hub data set as owner/name:split, or - for stdin"


def add_read_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("reading data", "These apply to every file that the command reads.").add_argument
    add("--format", choices=sorted(FORMATS), metavar="NAME", help="%(choices)s (default: told from the content)")
    add("--encoding", default="utf-8", help="the encoding of text files (default: %(default)s)")
    add(
        "--negative-label",
        action="append",
        metavar="LABEL",
        help="a label that means no relation; repeatable (default: a usual name, such as NA or Other)",
    )
    add(
        "--label-file",
        dest="label_files",
        action="append",
        default=[],
        metavar="FILE",
        help="a TACREV patch or a Re-TACRED map to apply by id; repeatable",
    )
    add("--split", help="the split of a data set, or the sheet of a workbook, for a source that ends in no :NAME")
    add("--subset", help="the configuration of a Hub data set")
    add(
        "--column",
        dest="columns",
        action="append",
        default=[],
        type=_column,
        metavar="ROLE=NAME",
        help="a table's column for a role such as text, subject, object_start or label; repeatable",
    )
    add(
        "--offset-unit",
        choices=["characters", "utf-16"],
        help="what an annotation tool's offsets count (default: told from the spans' texts)",
    )


def read_options(arguments: Namespace) -> ReadOptions:
    values = {field.name: getattr(arguments, field.name) for field in fields(ReadOptions) if field.name in arguments}
    values["columns"] = dict(arguments.columns)
    return ReadOptions(**values)


def _column(value: str) -> tuple[str, str]:
    role, _, name = value.partition("=")
    if not name:
        raise ArgumentTypeError(f"expected ROLE=NAME, such as text=Body, found {value!r}")
    return role, name
