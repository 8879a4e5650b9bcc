"""The card's Markdown tables. Every cell is escaped in `_table`."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from .escaping import markdown_text
from .facts import CardFacts

MAX_ROUTES = 40
MAX_ROUTE_LABELS = 10
HEADLINE_NAMES = {
    "f1": "Micro F1",
    "precision": "Precision",
    "recall": "Recall",
    "macro_f1": "Macro F1",
    "semeval_macro_f1": "SemEval macro F1",
    "accuracy": "Accuracy",
    "typing_accuracy": "Typing accuracy",
}

_LOCAL_PATH = re.compile(r"(?:~|\.{1,2}|[A-Za-z]:)?[/\\]")


def headline_table(scores: Mapping[str, Any]) -> str:
    given = scores.get("given_types")
    results = {"With predicted types": scores, "With given types": given} if given else {"Score": scores}
    rows = (
        [name, *(_percent(result[key]) for result in results.values())]
        for key, name in HEADLINE_NAMES.items()
        if scores.get(key) is not None
    )
    return _table(["Measure", *results], rows)


def relation_table(facts: CardFacts) -> str:
    by_relation = facts.scores.get("by_relation", {})
    rows = []
    for label in sorted(facts.relation_counts.keys() | by_relation.keys()):
        dev = by_relation.get(label, {})
        rates = (_percent(dev.get(key)) for key in ("precision", "recall", "f1"))
        rows.append([label, f"{facts.relation_counts.get(label, 0):,}", f"{dev.get('support', 0):,}", *rates])
    return _table(["Relation", "In training", "In dev", "Precision", "Recall", "F1"], rows)


def route_table(facts: CardFacts) -> str:
    """The default route, which explains every type pair left out, then the busiest."""
    routes = sorted(
        facts.routes,
        key=lambda route: (route["subject_type"] is not None, -route.get("related", 0), -route.get("pairs", 0)),
    )
    rows = (
        [
            *(route[role] or "(any other)" for role in ("subject_type", "object_type")),
            *(f"{route[count]:,}" if count in route else "-" for count in ("pairs", "related")),
            _describe_allowed(route["allowed"], facts.relation_counts),
        ]
        for route in routes[:MAX_ROUTES]
    )
    return _table(["Subject", "Object", "Pairs in training", "Related", "Relations allowed"], rows)


def member_table(facts: CardFacts) -> str:
    rows = (
        [
            subfolder,
            member["answers"],
            f"{member['rows']:,}",
            _percent(member["dev_f1"]),
            _describe_setting(member["settings"], facts.encoder),
        ]
        for subfolder, member in facts.members.items()
    )
    return _table(["Subfolder", "Answers", "Training rows", "Dev F1", "Settings"], rows)


def settings_table(facts: CardFacts) -> str:
    settings = {"recipe": facts.recipe, **facts.settings}
    rows = ([key, _describe_setting(value, facts.encoder)] for key, value in settings.items())
    return _table(["Setting", "Value"], rows)


def _describe_allowed(allowed: Sequence[str], relations: Iterable[str]) -> str:
    if not allowed:
        return "(none)"
    if len(allowed) > 1 and set(relations) <= set(allowed):
        return "(all)"
    hidden = len(allowed) - MAX_ROUTE_LABELS
    return ", ".join(allowed[:MAX_ROUTE_LABELS]) + (f" and {hidden} more" if hidden > 0 else "")


def _describe_setting(value: Any, encoder: str) -> str:
    if isinstance(value, Mapping):
        return ", ".join(f"{key}={_describe_setting(item, encoder)}" for key, item in value.items())
    if isinstance(value, list | tuple):
        return f"({', '.join(_describe_setting(item, encoder) for item in value)})"
    # Paths tell a stranger about the user's machine. The encoder is named elsewhere if it is public.
    if str(value) == encoder:
        return "(the base encoder)"
    return "(a local path)" if _LOCAL_PATH.match(str(value)) else str(value)


def _percent(rate: float | None) -> str:
    return "-" if rate is None else f"{100 * rate:.1f}"


def _table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(f"| {' | '.join(map(markdown_text, line))} |" for line in lines)
