"""Opens text files, so that a bad byte spoils one row and the message can name its line."""

import re
import sys
from collections.abc import Iterator

from modeling_eppac.errors import EppacError

UNDECODABLE = "found a NUL or bytes that do not fit the encoding. Save it as UTF-8, or name its --encoding."
# UTF-16 read as UTF-8 shows as NULs.
_ESCAPED_BYTE = re.compile("[\x00\udc80-\udcff]")


def read_lines(path: str, encoding: str) -> Iterator[str]:
    """Yield lines with their ends untouched, since offsets count them. "-" is stdin."""
    target = sys.stdin.fileno() if path == "-" else path
    try:
        with open(target, encoding=encoding, errors="surrogateescape", newline="", closefd=path != "-") as file:
            yield from file
    except LookupError:
        raise EppacError(f"{encoding!r} is not a text encoding. Try utf-8, utf-16 or cp1252.") from None
    except UnicodeError:
        raise EppacError(f"{path}: {UNDECODABLE}") from None


def is_undecodable(text: str) -> bool:
    return _ESCAPED_BYTE.search(text) is not None


def read_text(path: str, encoding: str) -> str:
    lines = list(read_lines(path, encoding))
    for number, line in enumerate(lines, 1):
        if is_undecodable(line):
            raise EppacError(f"{path}, line {number}: {UNDECODABLE}")
    return "".join(lines)
