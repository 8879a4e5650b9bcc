"""The flags that say how to read data, shared by every command that does."""

from argparse import ArgumentParser, Namespace

from eppac.reading import ReadOptions


def add_read_arguments(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("reading data")
    group.add_argument("--format")
    group.add_argument("--encoding", default="utf-8")
    group.add_argument("--negative-label")
    group.add_argument("--split")


def read_options(arguments: Namespace) -> ReadOptions:
    return ReadOptions(arguments.format, arguments.encoding, arguments.negative_label, arguments.split)
