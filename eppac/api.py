"""Training, scoring and prediction from Python. The command line calls these too."""

import logging
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

lazy from huggingface_hub import HfApi

from eppac.checks import inspect
from eppac.formats.options import StrPath
from eppac.keywords import open_model, take_options
from eppac.reading import ReadOptions, Source, read_records, stream_records
from modeling_eppac.errors import EppacError
from modeling_eppac.records import Record
lazy from eppac_training.evaluation import evaluate_pipeline
lazy from eppac_training.run import train_bundle
lazy from eppac_training.settings import RecipeSettings
lazy from eppac_training.starting_point import inherited_settings
lazy from modeling_eppac import EppacModel, EppacPipeline
lazy from modeling_eppac.publishing import open_repo

logger = logging.getLogger(__name__)

_HUB_OPTIONS = {
    "hub_model_id": "repo_id",
    "hub_private_repo": "private",
    "hub_token": "token",
    "hub_revision": "revision",
}


def train(
    data: Source,
    dev: Source | None = None,
    *,
    output: StrPath,
    resume_from_checkpoint: bool = False,
    callbacks: Sequence[Any] = (),
    **options: Any,
) -> dict[str, Any] | None:
    """Train a bundle into the folder `output`. Returns its scores on dev, or `None` on all ranks but the first.

    The options are those of `eppac train`: the fields of `ReadOptions`, `RecipeSettings` and
    `PromptCentralizingArguments`. `callbacks` go to the Trainer of every checkpoint.
    """
    # Trainer's own flags, but for the finished bundle and not for each of its checkpoints.
    hub_options = {ours: options.pop(theirs) for theirs, ours in _HUB_OPTIONS.items() if theirs in options}
    should_push = options.pop("push_to_hub", False)
    if should_push and not hub_options.get("repo_id"):
        raise EppacError("--push-to-hub needs the repo's name. Add --hub-model-id your-name/your-model.")
    reading = take_options(ReadOptions, options)
    train_records = read_records(data, reading)
    dev_records = None if dev is None else read_records(dev, reading)
    inspect(train_records, dev_records).enforce()

    options = inherited_settings(options.get("encoder", RecipeSettings.encoder), train_records) | options
    settings = take_options(RecipeSettings, options)
    if should_push:  # a wrong name or token should not surface only after the training
        open_repo(HfApi(token=hub_options.get("token")), hub_options["repo_id"], hub_options.get("private"))
    negative = reading.negative_label or ()
    scores = train_bundle(
        train_records,
        dev_records,
        Path(output),
        settings,
        options,
        resume=resume_from_checkpoint,
        callbacks=callbacks,
        negative_labels=[negative] if isinstance(negative, str) else negative,
    )
    if should_push and scores is not None:
        logger.info("Pushed as %s", EppacModel.from_pretrained(output).push_to_hub(**hub_options))
    return scores


def evaluate(model: StrPath | EppacPipeline, data: Source, **options: Any) -> dict[str, Any]:
    """Score a model on labelled data. The options are those of `read` and of `EppacPipeline.from_pretrained`."""
    classify, reading, options = open_model(model, options)
    return evaluate_pipeline(classify, read_records(data, reading), **options)


def predict(model: StrPath | EppacPipeline, data: Source, **options: Any) -> Iterator[dict[str, Any]]:
    """Stream the records of `data` with their predicted types and relations. The options are as for `evaluate`.

    With `ner`, `data` may also be plain text: a file, a folder, or a list of strings.
    """
    classify, reading, options = open_model(model, options)
    rows = stream_records(data, reading, has_tagger=classify.has_tagger(options))
    return classify.annotate(map(raise_if_bad, rows), **options)


def raise_if_bad(row: Record | EppacError) -> Record:
    if isinstance(row, EppacError):
        raise row
    return row
