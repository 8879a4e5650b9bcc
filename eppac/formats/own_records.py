"""This package's own records."""

from collections.abc import Iterator

from eppac.formats.context import Context, Row, first_has


def matches(row: Row, context: Context) -> bool:
    if "text" not in row or "entities" not in row:
        return False
    # Beside "tokens", the offsets might count tokens, as SpERT's do. It takes a field that SpERT lacks to tell.
    return "tokens" not in row or first_has(row, "relations", "subject") or first_has(row, "entities", "text")


def convert(row: Row, context: Context) -> Iterator[Row]:
    yield row
