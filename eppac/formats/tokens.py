"""Turns token offsets into character offsets."""

from itertools import accumulate
from typing import Any

from modeling_eppac.errors import EppacError


class Tokens:
    """The text is the tokens, unchanged, joined by single spaces."""

    def __init__(self, tokens: list[str]) -> None:
        if not isinstance(tokens, list | tuple):
            raise EppacError(f"the tokens must be a list of strings, found {tokens!r:.60}.")
        self.text = " ".join(tokens)
        self._starts = [0, *accumulate(len(token) + 1 for token in tokens)]

    def span(self, first: Any, end: Any, *, inclusive: bool, base: int = 0) -> dict[str, int]:
        """`base` is the number of the first token."""
        count = len(self._starts) - 1
        if type(first) is not int or type(end) is not int:
            raise EppacError(f"a token span is ({first!r:.20}, {end!r:.20}). Give integers.")
        if not base <= first < end + inclusive <= base + count:
            raise EppacError(
                f"the token span ({first}, {end}) does not fit tokens {base} to {base + count - 1}. "
                f"In this format the end is {'inclusive' if inclusive else 'exclusive'}."
            )
        return {"start": self._starts[first - base], "end": self._starts[end + inclusive - base] - 1}
