"""Describes everything but the input that decides a job's answers, so that two jobs are never mixed."""

import hashlib
from collections.abc import Iterable, Mapping
from importlib.metadata import version
from pathlib import Path
from typing import Any

lazy from transformers.utils import hub

lazy from modeling_eppac import EppacPipeline

_TAGGER_SUFFIXES = (".safetensors", ".bin", ".json", ".model")


def describe_model(classify: EppacPipeline, options: Mapping[str, Any]) -> dict[str, Any]:
    """`options` are those that the pipeline was loaded with.

    The device and the batch size are left out, so that a job which ran out of memory can go on with others.
    """
    return {
        "model": _model_identity(classify),
        "--ner": options.get("ner") and _tagger_identity(options["ner"]),
        "--effort": options.get("effort", "auto"),
        "--threshold": options.get("threshold", 0),
        "--dtype": str(classify.model.compute_dtype).removeprefix("torch."),
        "version of eppac": version("eppac"),
    }


def _model_identity(classify: EppacPipeline) -> str:
    source = classify.model.source
    if not Path(source).is_dir():
        return f"{source}@{classify.model.commit}"
    # By content, so that a model may move, but not be trained anew in the same place.
    patterns = ("config.json", "tokenizer.json", *(f"{name}/[!.]*.*" for name in classify.model.checkpoint_names))
    return digest_files(path for pattern in patterns for path in sorted(Path(source).glob(pattern)))


def _tagger_identity(name: str) -> str:
    if not Path(name).is_dir():
        # The cache keeps a repo's files in a folder that is named after their commit.
        return f"{name}@{Path(str(hub.cached_file(name, 'config.json'))).parent.name}"
    return digest_files(path for path in sorted(Path(name).iterdir()) if path.suffix in _TAGGER_SUFFIXES)


def digest_files(paths: Iterable[Path]) -> str:
    digest = hashlib.sha256()
    for path in paths:
        with path.open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()[:16]
