"""A whole training run: from records to a bundle."""

import hashlib
import json
import logging
import shutil
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from accelerate import PartialState
from transformers import TrainerCallback

from modeling_eppac import EppacConfig, EppacModel, EppacPipeline
from modeling_eppac.errors import EppacError
from modeling_eppac.records import NO_RELATION, Record
from modeling_eppac.rows import room_for_text
from modeling_eppac.windows import WindowedText

from .calibration import calibrate
from .card import write_card
from .checkpoint_job import CheckpointJob, make_arguments
from .evaluation import evaluate_pipeline
from .examples import PromptExamples
from .gold import Gold
from .hold_out import hold_out
from .paper_recipe import plan_paper
from .plans import BundlePlan, unrouted_schema
from .progress import RunProgress
from .run_folder import RunFolder
from .settings import RecipeSettings
from .shared_recipe import plan_shared
from .starting_point import StartingPoint

logger = logging.getLogger(__name__)

_RECIPES = {"shared": plan_shared, "paper": plan_paper}
_MIN_WINDOW = 24
# While a checkpoint trains, up to three copies of it lie on disk, each with twice its size in optimiser state.
_WORKING_COPIES = 9


def train_bundle(
    train: Sequence[Record],
    dev: Sequence[Record] | None,
    output: Path,
    settings: RecipeSettings,
    overrides: dict[str, Any],
    *,
    resume: bool = False,
    callbacks: Sequence[TrainerCallback] = (),
) -> dict[str, Any] | None:
    """Train every checkpoint of a recipe into `output`. The main process gets the scores on dev, the others `None`.

    `overrides` are `PromptCentralizingArguments` fields, for all checkpoints.
    """
    folder = RunFolder(output)
    fingerprint = _fingerprint(train, dev or (), settings, overrides)
    folder.check(fingerprint, resume=resume)
    base = make_arguments({"eval_strategy": "epoch", "save_strategy": "epoch", **overrides, "output_dir": str(output)})
    is_main, device = base.process_index == 0, base.device
    held_out = dev is None
    if dev is None:
        train, dev = hold_out(train, base.seed)
        logger.info("Holding out %d records as dev.", len(dev))

    symmetric = sorted(settings.symmetric or ())
    train_gold = Gold(train, symmetric)
    dev_gold = Gold(dev, symmetric, train_gold.sentence_reach)
    start = StartingPoint(settings)
    plan = _plan(train_gold, settings, start)
    window_length = _window_length(plan, start)
    jobs = _jobs(plan, start, (train_gold, dev_gold), window_length, overrides, settings)
    jobs = [job for job in jobs if not (folder.is_complete or folder.is_finished(job.plan.name))]
    _check_disk(output, len(jobs), start.checkpoint_bytes)

    # Every rank has looked at the folder before any writes to it.
    PartialState().wait_for_everyone()
    if is_main:
        folder.start(fingerprint)
    progress = RunProgress(
        {job.plan.name: job.work for job in jobs}, is_shown=is_main and not overrides.get("disable_tqdm")
    )
    try:
        for job in jobs:
            progress.begin(job.plan.name)
            job.run(start, folder, [progress, *callbacks])
    finally:
        progress.close()

    scores = None
    if is_main:
        fields = {"recipe": settings.recipe, "label_schema": asdict(plan.schema), "window_length": window_length}
        bundle = EppacModel(EppacConfig(**fields, **plan.config, name_or_path=str(output))).to(device)
        classify = EppacPipeline(model=bundle, tokenizer=start.tokenizer, device=device)
        if folder.is_complete:
            bundle.config = EppacConfig.from_pretrained(output)
        else:
            calibrate(classify, dev_gold, always_keep_reader=settings.reader == "always")
        scores = evaluate_pipeline(classify, dev)
        if not folder.is_complete:
            start.tokenizer.save_pretrained(output)
            write_card(folder, bundle, settings, train, scores, held_out=held_out)
            bundle.save_pretrained(output)
        for unused in {checkpoint.name for checkpoint in plan.checkpoints} - set(bundle.checkpoint_names):
            shutil.rmtree(output / unused, ignore_errors=True)
    PartialState().wait_for_everyone()
    return scores


def _plan(gold: Gold, settings: RecipeSettings, start: StartingPoint) -> BundlePlan:
    schema = unrouted_schema(gold, sorted(settings.symmetric or ()))
    if len(schema.classes) < 2:
        raise EppacError(
            f"Every training pair has the same answer ({', '.join(schema.classes) or 'there are no pairs'}), so there "
            "is nothing to learn. Add labelled relations, and either a second relation or unrelated pairs."
        )
    plan = _RECIPES[settings.recipe](schema, gold, settings, start.encoder_config.num_hidden_layers)
    known = {
        "symmetric": [label for label in schema.labels if label != NO_RELATION],
        "template_words": [*schema.labels, *schema.types],
        "checkpoint_arguments": [checkpoint.name for checkpoint in plan.checkpoints],
    }
    for name, choices in known.items():
        if unknown := set(getattr(settings, name) or ()) - set(choices):
            raise EppacError(f"{name} names {min(unknown)!r}, which this run does not have. Choose from {choices}.")
    if gold.out_of_reach:
        message = "%d related pairs lie too far apart, or in the same span, to be candidates. They are not learnt from."
        logger.warning(message, gold.out_of_reach)
    if start.bundle and (lost := set(start.bundle.schema.labels) - set(schema.labels)):
        logger.warning("The new data has no example of %s, so the new model will not answer with them.", sorted(lost))
    return plan


def _window_length(plan: BundlePlan, start: StartingPoint) -> int:
    rooms = [room_for_text(start.config_for(each), start.tokenizer, start.max_row_length) for each in plan.checkpoints]
    if min(rooms) < _MIN_WINDOW:
        raise EppacError(
            f"The prompt leaves no room for text in the encoder's {start.max_row_length} tokens. Shorten it."
        )
    return min(EppacConfig.window_length, *rooms)


def _jobs(
    plan: BundlePlan,
    start: StartingPoint,
    golds: tuple[Gold, Gold],
    window_length: int,
    overrides: dict[str, Any],
    settings: RecipeSettings,
) -> list[CheckpointJob]:
    texts = [
        WindowedText(gold.mentions, gold.pairs, start.tokenizer, gold.sentence_reach, window_length) for gold in golds
    ]
    jobs = []
    for checkpoint in plan.checkpoints:
        config = start.config_for(checkpoint)
        train, dev = (PromptExamples(checkpoint, config, plan.schema, *both) for both in zip(golds, texts, strict=True))
        own = (settings.checkpoint_arguments or {}).get(checkpoint.name, {})
        jobs.append(CheckpointJob(checkpoint, train, dev, overrides | own))
        make_arguments(jobs[-1].fields)  # a mistake in the last checkpoint's settings should not surface hours later
    return jobs


def _check_disk(output: Path, checkpoint_count: int, checkpoint_bytes: int) -> None:
    kept, peak = checkpoint_count * checkpoint_bytes, (checkpoint_count + _WORKING_COPIES) * checkpoint_bytes
    message = "Training %d checkpoints: %.1f GB on disk at the end, and up to %.1f GB meanwhile."
    logger.info(message, checkpoint_count, kept / 1e9, peak / 1e9)
    free = shutil.disk_usage(next(path for path in (output, *output.resolve().parents) if path.exists())).free
    if free < kept:
        raise EppacError(
            f"{output} has {free / 1e9:.1f} GB free and needs {peak / 1e9:.1f}. Make room or go elsewhere."
        )


def _fingerprint(
    train: Sequence[Record], dev: Sequence[Record], settings: RecipeSettings, overrides: dict[str, Any]
) -> str:
    digest = hashlib.sha256(json.dumps([len(train), asdict(settings), overrides], sort_keys=True, default=str).encode())
    for record in (*train, *dev):
        entities = [(entity.start, entity.end, entity.type) for entity in record.entities]
        digest.update(repr((record.text, entities, record.relations, record.pairs)).encode())
    return digest.hexdigest()
