"""The report's pictures. They hold no text of the user's, which the page sets in the browser's own fonts."""

from base64 import b64encode
from collections.abc import Sequence
from io import BytesIO
from typing import Any

import numpy as np
from matplotlib import style
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from eppac.report.findings import Answer
from eppac.report.projection import Panel
from modeling_eppac.arrays import Array
from modeling_eppac.records import NO_RELATION

# After Okabe and Ito, whose colours are told apart with any kind of colour vision.
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9")
_GREY = "#8a8f98"
_MARKED_THRESHOLDS = {0: "s", 0.7: "o", 0.9: "^", 0.99: "v"}
# The salt makes the ids in a picture, and so the page, the same on every run.
_STYLE: list[Any] = ["default", {"svg.hashsalt": "eppac", "axes.spines.top": False, "axes.spines.right": False}]


def precision_recall(answers: Sequence[Answer]) -> tuple[Array, Array, Array]:
    """Each distinct score, from the highest down, with the precision and recall of the answers that reach it."""
    scored = np.array([(a.score, a.outcome == "right") for a in answers if a.score is not None]).reshape(-1, 2)
    scores, is_right = scored[np.argsort(-scored[:, 0])].T
    last = np.flatnonzero(np.diff(scores, append=-1))
    correct = is_right.cumsum()[last]
    return scores[last], correct / (last + 1), correct / sum(answer.gold != NO_RELATION for answer in answers)


def plot_precision_recall(answers: Sequence[Answer]) -> str:
    scores, precision, recall = precision_recall(answers)
    with style.context(_STYLE):
        figure = Figure((4.8, 3.6), layout="constrained")
        axes = figure.subplots()
        axes.plot(recall, precision, color=_COLOURS[0])
        for (threshold, marker), colour in zip(_MARKED_THRESHOLDS.items(), _COLOURS, strict=False):
            last = np.flatnonzero(scores >= threshold)[-1:]
            axes.plot(recall[last], precision[last], marker, color=colour, label=str(threshold or "none"))
        axes.legend(title="threshold", loc="lower left")
        axes.set(xlabel="Recall", ylabel="Precision", xlim=(0, 1.04), ylim=(0, 1.08))
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_major_formatter(PercentFormatter(1))
        axes.grid(alpha=0.25)
        return _as_url(figure)


def class_colours(panel: Panel) -> list[str]:
    colours = iter(_COLOURS)
    return [_GREY if name == NO_RELATION else next(colours) for name in panel.classes]


def plot_panel(panel: Panel) -> str:
    with style.context(_STYLE):
        figure = Figure((3.6, 2.5), layout="constrained")
        axes = figure.subplots()
        for member, (colour, (x, y)) in enumerate(zip(class_colours(panel), panel.templates, strict=True)):
            axes.plot([0, x], [0, y], color=colour, linewidth=0.8)
            axes.plot(*panel.points[panel.members == member].T, "o", color=colour, markersize=4, alpha=0.6, mew=0)
            axes.plot(x, y, "D", markersize=12, color="white", markeredgecolor=colour, mew=2, zorder=3)
            axes.text(x, y, str(member + 1), ha="center", va="center_baseline", fontsize=9, zorder=4)
        axes.margins(0.1)
        axes.set_aspect("equal", adjustable="datalim")
        axes.set_axis_off()
        return _as_url(figure)


def _as_url(figure: Figure) -> str:
    file = BytesIO()
    figure.savefig(file, format="svg", metadata={"Date": None})
    return "data:image/svg+xml;base64," + b64encode(file.getvalue()).decode()
