"""A whole training run: from records to a bundle."""

import hashlib
import json
import logging
from collections.abc import Sequence
from contextlib import closing
from dataclasses import asdict
from pathlib import Path
from typing import Any

from accelerate import PartialState
from transformers import TrainerCallback

from modeling_eppac import EppacConfig, EppacModel, EppacPipeline
from modeling_eppac.records import Record

from .arguments import make_arguments, with_schedule
from .calibration import calibrate
from .card import write_card
from .evaluation import evaluate_pipeline
from .hold_out import hold_out
from .planning import plan_run
from .progress import RunProgress
from .run_folder import RunFolder
from .settings import RecipeSettings
from .starting_point import StartingPoint
from .thresholds import check_dev_can_show

logger = logging.getLogger(__name__)

_FREE_ON_RESUME = ("checkpoint_arguments", "min_precision", "license", "data_name", "data_credit", "quote_example")


def train_bundle(
    train: Sequence[Record],
    dev: Sequence[Record] | None,
    output: Path,
    settings: RecipeSettings,
    overrides: dict[str, Any],
    *,
    resume: bool = False,
    callbacks: Sequence[TrainerCallback] = (),
    negative_labels: Sequence[str] = (),
) -> dict[str, Any] | None:
    """Train every checkpoint of a recipe into `output`. The main process gets the scores on dev, the others `None`.

    `overrides` are `PromptCentralizingArguments` fields, for all checkpoints.
    """
    folder = RunFolder(output)
    # Making arguments is what joins the process group.
    base = make_arguments({**with_schedule(overrides), "output_dir": str(output)})
    is_main, device, world_size = base.process_index == 0, base.device, base.world_size
    fingerprint = _fingerprint(train, dev or (), settings, base.seed)
    folder.check(fingerprint, resume=resume)
    was_complete, held_out = folder.is_complete, dev is None
    if dev is None:
        train, dev = hold_out(train, base.seed)
        logger.info("Holding out %d records as dev.", len(dev))
    if settings.min_precision:
        check_dev_can_show(settings.min_precision, sum(len(record.relations) for record in dev))
    start = StartingPoint(settings)
    config, jobs = plan_run(train, dev, start, settings, overrides)
    config.negative_labels = list(negative_labels) or None
    arguments = {job.plan.name: job.decisive_arguments | {"world_size": world_size} for job in jobs}
    for name, own in arguments.items():
        folder.check_arguments(name, own)
    waiting = [job for job in jobs if not (was_complete or folder.is_finished(job.plan.name))]
    folder.check_room(len(waiting), start.checkpoint_bytes)

    # Every rank has looked at the folder before any writes to it.
    PartialState().wait_for_everyone()
    if is_main:
        folder.start(fingerprint, {job.plan.name: arguments[job.plan.name] for job in waiting})
    work = {job.plan.name: job.work for job in waiting}
    with closing(RunProgress(work, is_shown=is_main and bool(work) and not overrides.get("disable_tqdm"))) as progress:
        for job in waiting:
            progress.begin(job.plan.name)
            job.run(start, folder, [progress, *callbacks])

    scores = None
    if is_main:
        bundle = EppacModel(EppacConfig.from_pretrained(output) if was_complete else config, output).to(device)
        classify = EppacPipeline(model=bundle, tokenizer=start.tokenizer, device=device)
        should_fit = not was_complete or settings.min_precision is not None
        if should_fit:
            calibrate(classify, dev, settings)
        scores = evaluate_pipeline(classify, dev)
        if should_fit:
            start.tokenizer.save_pretrained(output)
            write_card(folder, bundle, settings, train, scores, held_out=held_out)
            bundle.save_pretrained(output)
        folder.tidy([job.plan.name for job in jobs], kept=bundle.checkpoint_names)
    return scores


def _fingerprint(train: Sequence[Record], dev: Sequence[Record], settings: RecipeSettings, seed: int) -> str:
    recipe = {name: value for name, value in asdict(settings).items() if name not in _FREE_ON_RESUME}
    digest = hashlib.sha256(json.dumps([len(train), recipe, seed], sort_keys=True, default=str).encode())
    for record in (*train, *dev):
        entities = [(entity.start, entity.end, entity.type) for entity in record.entities]
        digest.update(repr((record.text, entities, record.relations, record.pairs)).encode())
    return digest.hexdigest()
