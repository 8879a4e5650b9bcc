"""Gathers the facts of a finished run for its model card."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from eppac_hub_cards import CardFacts, render_card
from modeling_eppac import EppacModel
from modeling_eppac.bundle import CARD_FILE
from modeling_eppac.records import Record

from .run_folder import RunFolder
from .settings import RecipeSettings

_SHOWN_SETTINGS = ("similarity", "standardize_scores", "freeze_templates")
_SHOWN_CONFIG = ("typing_temperature", "score_temperature", "thresholds")
_SHOWN_WITH_READER = ("reader_temperature", "reread_below", "reader_weight")


def write_card(
    folder: RunFolder,
    bundle: EppacModel,
    settings: RecipeSettings,
    train: Sequence[Record],
    scores: dict[str, Any],
    *,
    held_out: bool,
) -> None:
    schema, config = bundle.schema, bundle.config
    fitted = (*_SHOWN_CONFIG, *(_SHOWN_WITH_READER if config.reader else ()))
    facts = CardFacts(
        name=str(folder.path),
        recipe=settings.recipe,
        encoder=settings.encoder,
        types=schema.types,
        relation_counts=dict(Counter(relation.label for record in train for relation in record.relations)),
        has_negatives=schema.negative is not None,
        symmetric=schema.symmetric,
        routes=schema.route_table(),
        sentence_reach=schema.sentence_reach,
        training_records=len(train),
        scores=scores,
        held_out=held_out,
        members={name: folder.summary(name) for name in bundle.checkpoint_names},
        settings={key: getattr(settings, key) for key in _SHOWN_SETTINGS}
        | {key: getattr(config, key) for key in fitted},
        license=settings.license,
        data_name=settings.data_name,
        data_credit=settings.data_credit,
        example=next(record.to_dict() for record in train if record.relations) if settings.quote_example else None,
    )
    render_card(facts).save(folder.path / CARD_FILE)
