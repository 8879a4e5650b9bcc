"""From labelled records to the list of checkpoints to train. Mistakes surface here, before any training."""

import logging
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from modeling_eppac import EppacConfig
from modeling_eppac.errors import EppacError
from modeling_eppac.records import NO_RELATION, Record
from modeling_eppac.rows import room_for_text
from modeling_eppac.windows import WindowedText

from .arguments import make_arguments
from .checkpoint_job import CheckpointJob
from .examples import PromptExamples
from .gold import Gold, with_reverse_pairs
from .paper_recipe import plan_paper
from .plans import BundlePlan, unrouted_schema
from .run_ons import with_run_ons
from .settings import RecipeSettings
from .shared_recipe import plan_shared
from .starting_point import StartingPoint

logger = logging.getLogger(__name__)

_RECIPES = {"shared": plan_shared, "paper": plan_paper}
_MIN_WINDOW = 24


def plan_run(
    train: Sequence[Record],
    dev: Sequence[Record],
    start: StartingPoint,
    settings: RecipeSettings,
    overrides: dict[str, Any],
) -> tuple[EppacConfig, list[CheckpointJob]]:
    """The bundle's config before calibration, and a job for each of its checkpoints."""
    symmetric = sorted(settings.symmetric or ())
    train = with_reverse_pairs(train, symmetric)
    train_gold = Gold(train, symmetric)
    reach = train_gold.sentence_reach
    schema = unrouted_schema(train_gold, symmetric)
    if len(schema.classes) < 2:
        raise EppacError(
            f"Every training pair has the same answer ({', '.join(schema.classes) or 'there are no pairs'}), so there "
            "is nothing to learn. Add labelled relations, and either a second relation or unrelated pairs."
        )
    plan = _RECIPES[settings.recipe](schema, train_gold, settings, start.encoder_config.num_hidden_layers)
    _check_names(plan, settings)
    if train_gold.out_of_reach:
        message = 'Not learning from %d related pairs that lie too far apart or in one span. "pairs" can name them.'
        logger.warning(message, len(train_gold.out_of_reach))
    if start.bundle and (lost := set(start.bundle.schema.labels) - set(schema.labels)):
        logger.warning("The new data has no example of %s, so the new model will not answer with them.", sorted(lost))

    if schema.negative is not None and not reach:
        train_gold = Gold(with_run_ons(train), symmetric, reach)
    window_length = _window_length(plan, start)
    splits = [
        (gold.ids(schema), WindowedText(gold.mentions, gold.pairs, start.tokenizer, reach, window_length))
        for gold in (train_gold, Gold(dev, symmetric, reach))
    ]
    jobs = []
    for checkpoint in plan.checkpoints:
        examples = [PromptExamples(checkpoint, start.config_for(checkpoint), schema, *split) for split in splits]
        own = (settings.checkpoint_arguments or {}).get(checkpoint.name, {})
        jobs.append(CheckpointJob(checkpoint, examples[0], examples[1], overrides | own))
        make_arguments(jobs[-1].fields)
    config = EppacConfig(
        recipe=settings.recipe, label_schema=asdict(schema), window_length=window_length, **plan.config
    )
    return config, jobs


def _check_names(plan: BundlePlan, settings: RecipeSettings) -> None:
    known = {
        "symmetric": [label for label in plan.schema.labels if label != NO_RELATION],
        "template_words": [*plan.schema.labels, *plan.schema.types],
        "checkpoint_arguments": [checkpoint.name for checkpoint in plan.checkpoints],
    }
    for name, choices in known.items():
        if unknown := set(getattr(settings, name) or ()) - set(choices):
            raise EppacError(f"{name} names {min(unknown)!r}, which this run does not have. Choose from {choices}.")


def _window_length(plan: BundlePlan, start: StartingPoint) -> int:
    rooms = [room_for_text(start.config_for(each), start.tokenizer, start.max_row_length) for each in plan.checkpoints]
    if min(rooms) < _MIN_WINDOW:
        raise EppacError(f"The prompt leaves no room for text in a row of {start.max_row_length} tokens. Shorten it.")
    return min(EppacConfig.window_length, *rooms)
