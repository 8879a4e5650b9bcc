"""Keeps long lists of problems readable."""

from collections.abc import Sequence

_SHOWN_LINES = 6


def abridge(lines: Sequence[str]) -> str:
    hidden = len(lines) - _SHOWN_LINES
    rest = [f"  ... and {hidden:,} more, which `eppac check` lists."] if hidden > 0 else []
    return "\n".join([*lines[:_SHOWN_LINES], *rest])
