"""The official score of SemEval-2010 Task 8: macro-F1 over nine relations, with direction and without `Other`."""

import re
from collections import Counter
from statistics import fmean

_LABEL = re.compile(
    r"(Cause-Effect|Component-Whole|Content-Container|Entity-Destination|Entity-Origin|Instrument-Agency"
    r"|Member-Collection|Message-Topic|Product-Producer)\((?:e1,e2|e2,e1)\)"
)


def semeval_macro_f1(support: Counter[str], predicted: Counter[str], correct: Counter[str]) -> float | None:
    """Score counts by directed label, such as `Cause-Effect(e2,e1)`. None unless the labels are SemEval's."""
    # Both directions are pooled into one relation, but only after a wrong direction has been counted as wrong.
    directions: dict[str, list[str]] = {}
    for label in sorted((support.keys() | predicted.keys()) - {"Other"}):
        match = _LABEL.fullmatch(label)
        if match is None:
            return None
        directions.setdefault(match[1], []).append(label)
    f1_scores = [
        2 * sum(correct[label] for label in labels) / sum(support[label] + predicted[label] for label in labels)
        for labels in directions.values()
        # The official scorer averages over the relations in the answer key only.
        if any(support[label] for label in labels)
    ]
    return fmean(f1_scores) if f1_scores else None
