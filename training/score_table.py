"""Lays the metric's result out for the terminal."""

import unicodedata
from collections.abc import Mapping, Sequence
from typing import Any

_RATES = {"precision": "precision", "recall": "recall", "f1": "F1"}
_HEADLINE = {
    **_RATES,
    "macro_f1": "macro F1",
    "semeval_macro_f1": "SemEval macro F1",
    "accuracy": "accuracy",
    "typing_accuracy": "typing accuracy",
    "calibration_error": "calibration error",
}


def format_scores(scores: Mapping[str, Any]) -> str:
    """The headline, with `given_types` beside it if present, then the errors and a row for each relation."""
    given = scores.get("given_types")
    results = [scores, given] if given else [scores]
    summary = [["", "predicted types", "given types"]] if given else []
    for key, name in _HEADLINE.items():
        if scores[key] is not None:
            summary.append([name, *(_percent(result[key]) for result in results)])
    summary.append([""] * (1 + len(results)))
    for key in scores["errors"]:
        summary.append([key.replace("_", " "), *(f"{result['errors'][key]:,}" for result in results)])

    relations = [["relation", *_RATES.values(), "gold", "predicted"]]
    for label, row in scores["by_relation"].items():
        # A label's line breaks and terminal escapes are shown, not obeyed.
        name = label if label.isprintable() else repr(label)
        relations.append(
            [name, *(_percent(row[key]) for key in _RATES), f"{row['support']:,}", f"{row['predicted']:,}"]
        )

    sections = [f"Records: {scores['records']:,}. Candidate pairs: {scores['pairs']:,}. Rates in %.", _align(summary)]
    if scores["by_relation"]:
        sections.append(_align(relations))
    return "\n\n".join(sections)


def _percent(rate: float | None) -> str:
    return "-" if rate is None else f"{100 * rate:.1f}"


def _align(rows: Sequence[Sequence[str]]) -> str:
    widths = [max(map(_width, column)) for column in zip(*rows, strict=True)]
    lines = []
    for name, *cells in rows:
        numbers = (cell.rjust(width) for cell, width in zip(cells, widths[1:], strict=True))
        lines.append("  ".join([name + " " * (widths[0] - _width(name)), *numbers]).rstrip())
    return "\n".join(lines)


def _width(text: str) -> int:
    return len(text) + sum(unicodedata.east_asian_width(character) in "WF" for character in text)
