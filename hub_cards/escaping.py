"""Keeps users' text as text in Markdown and in Python source."""

import html
import re

# An underscore inside a word is not markup, and `works_for` should stay readable in the raw file.
_MARKUP = re.compile(r"[`*\[\]|~$]|(?<![^\W_])_|_(?![^\W_])")


def markdown_text(value: object) -> str:
    """Text that is safe in a table cell or within a line, though not at the start of one."""
    text = html.escape(_visible(str(value)), quote=False)
    # An entity, because the Hub reads a doubled backslash before a bracket as the start of a formula.
    return _MARKUP.sub(r"\\\g<0>", text.replace("\\", "&#92;"))


def python_string(text: str) -> str:
    """A literal on one line, so that it cannot close the code fence around it."""
    return '"' + _visible(text.replace("\\", "\\\\").replace('"', '\\"')) + '"'


def _visible(text: str) -> str:
    return "".join(character if character.isprintable() else repr(character)[1:-1] for character in text)
