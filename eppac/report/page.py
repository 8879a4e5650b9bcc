"""Fills in the pages. Sentences travel as data and are drawn a few at a time, so that any number of them is fast."""

from collections import Counter
from heapq import nlargest
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from eppac.report.findings import Findings
from modeling_eppac.records import NO_RELATION
lazy from eppac.report import plots  # A notebook's view needs no matplotlib.
lazy from eppac.report.projection import project_answers

CONFIDENT_MISTAKES = 10
# The name of each outcome of an answer, and what it means.
OUTCOMES = {
    "right": ("right", ""),
    "lost_at_typing": ("typing error", "A wrong entity type led to a route that forbids the gold relation."),
    "lost_at_routing": ("routing error", "Even the gold types' route forbids it, or the pair lies too far apart."),
    "wrong_relation": ("relation error", "The route allowed the gold relation, but it was not the answer."),
    "spurious": ("spurious", "A relation was predicted for a pair that has none."),
    "extra": ("extra label", ""),
}


def render_view(findings: Findings) -> str:
    return _render("view.html", findings)


def render_report(findings: Findings, model_name: str, data_name: str) -> str:
    answers = [answer for some in findings.answers for answer in some]
    mistakes = (
        (index, answer)
        for index, some in enumerate(findings.answers)
        for answer in some
        if answer.score is not None and answer.outcome != "right"
    )
    return _render(
        "report.html",
        findings,
        model_name=model_name,
        data_name=data_name,
        scores=findings.scores() if findings.has_gold else None,
        counts=Counter(answer.predicted for answer in answers if answer.predicted != NO_RELATION),
        confusion=Counter((answer.gold, answer.predicted) for answer in answers),
        curve=plots.plot_precision_recall(answers) if findings.has_gold else None,
        mistakes=nlargest(CONFIDENT_MISTAKES, mistakes, key=lambda mistake: mistake[1].score or 0),
        panels=[(panel, plots.plot_panel(panel), plots.class_colours(panel)) for panel in project_answers(findings)],
    )


def _render(template: str, findings: Findings, **context: Any) -> str:
    environment = Environment(
        loader=PackageLoader("eppac.report", "."), autoescape=True, undefined=StrictUndefined, trim_blocks=True
    )
    environment.policies["json.dumps_kwargs"] = {"ensure_ascii": False, "separators": (",", ":")}
    environment.filters.update(percent=lambda rate: f"{100 * rate:.1f}", count=lambda number: f"{number:,}")
    data = {
        "hasGold": findings.has_gold,
        "negative": NO_RELATION,
        "types": findings.schema.types,
        "routes": findings.routes,
        "relations": [label for label in findings.schema.labels if label != NO_RELATION],
        "symmetric": findings.schema.symmetric,
        "outcomes": {outcome: name for outcome, (name, _) in OUTCOMES.items()},
        "records": [_record(findings, index) for index in range(len(findings.records))],
    }
    html = environment.get_template(template).render(findings=findings, data=data, outcomes=OUTCOMES, **context)
    # Half a surrogate pair in an id or a label cannot be written as UTF-8.
    return html.encode(errors="replace").decode()


def _record(findings: Findings, index: int) -> list[Any]:
    """As `unpack` in browser.js reads it. Lists, because the names of fields would double the size of the page."""
    prediction = findings.predictions[index]
    gold_types = dict(enumerate(entity.type for entity in findings.records[index].entities))
    entities = [
        [
            entity["start"],
            entity["end"],
            entity.get("predicted_type") or entity.get("type"),
            _rounded(entity.get("predicted_type_score")),
            entity.get("predicted_object_type"),
            gold_types.get(number) if findings.hides_types else None,
        ]
        for number, entity in enumerate(prediction["entities"])
    ]
    answers = [answer._replace(score=_rounded(answer.score)) for answer in findings.answers[index]]
    return [None if prediction.get("id") is None else str(prediction["id"]), prediction["text"], entities, answers]


def _rounded(score: float | None) -> float | None:
    return None if score is None else round(score, 5)
