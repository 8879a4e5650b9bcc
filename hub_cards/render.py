"""Fills the card's template and its metadata."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from huggingface_hub import EvalResult, ModelCard, ModelCardData

from . import tables
from .escaping import markdown_text, python_string
from .facts import CardFacts

THIN_LABEL_EXAMPLES = 20

_TEMPLATE = Path(__file__).with_name("template.md")
_HUB_ID = re.compile(r"(?:\w[\w.-]*/)?\w[\w.-]*", re.ASCII)
# The Hub's list of tasks lacks relation classification, and this is the nearest.
_HUB_TASK = "text-classification"


def render_card(facts: CardFacts) -> ModelCard:
    """The card of a trained bundle. Nothing is fetched."""
    # As in `from_pretrained`, a folder wins over a Hub repo of the same name.
    base_model = facts.encoder if _HUB_ID.fullmatch(facts.encoder) and not Path(facts.encoder).exists() else None
    scored = bool(facts.scores.get("records"))
    metadata = ModelCardData(
        library_name="transformers",
        pipeline_tag=_HUB_TASK,
        tags=["eppac", "relation-classification", "relation-extraction"],
        base_model=base_model,
        license=_license_id(facts.license),
        model_name=Path(facts.name).name if scored else None,
        eval_results=_eval_results(facts) if scored else None,
    )
    return ModelCard.from_template(
        metadata,
        template_path=str(_TEMPLATE),
        facts=facts,
        scored=scored,
        model=python_string(facts.name),
        question=_question(facts.example),
        thin_below=THIN_LABEL_EXAMPLES,
        thin=[label for label, count in facts.relation_counts.items() if count < THIN_LABEL_EXAMPLES],
        unseen=[label for label in facts.scores.get("by_relation", ()) if label not in facts.relation_counts],
        tables=tables,
        text=markdown_text,
        count="{:,}".format,
    )


def _license_id(license_: str | None) -> str | None:
    """The Hub takes only lower-case identifiers here. The card's text keeps the user's own words."""
    if not license_:
        return None
    return license_.lower() if re.fullmatch(r"[\w.-]+", license_) else "other"


def _eval_results(facts: CardFacts) -> list[EvalResult]:
    measures = [(key, name, facts.scores.get(key)) for key, name in tables.HEADLINE_NAMES.items()]
    if given := facts.scores.get("given_types"):
        measures.append(("f1_given_types", "Micro F1 with given types", given["f1"]))
    return [
        EvalResult(
            task_type=_HUB_TASK,
            task_name="Relation classification",
            # The Hub links this field to a data set's page, and we know of none.
            dataset_type="unspecified",
            dataset_name=facts.data_name or "Unnamed data",
            dataset_split="validation",
            metric_type=key,
            metric_name=name,
            metric_value=round(float(value), 4),
        )
        for key, name, value in measures
        if value is not None
    ]


def _question(record: Mapping[str, Any] | None) -> str:
    """The usage example's input as Python source. A record's mentions go by offset, as a name may occur twice."""
    if record is None or len(record["entities"]) < 2:
        return '{"text": "Mira joined Tolvex.", "subject": "Mira", "object": "Tolvex"}'
    related = [(relation["subject"], relation["object"]) for relation in record.get("relations") or ()]
    pair = (related or record.get("pairs") or [(0, 1)])[0]
    subject, object_ = ([int(record["entities"][index][edge]) for edge in ("start", "end")] for index in pair)
    return f'{{"text": {python_string(record["text"])}, "subject": {subject}, "object": {object_}}}'
