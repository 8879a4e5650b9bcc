"""What the Python entry points share: sorting their keywords, and loading a model."""

from dataclasses import fields, replace
from typing import Any

from eppac.formats.options import ReadOptions, StrPath
lazy from modeling_eppac import EppacPipeline


def take_options[Options](kind: type[Options], options: dict[str, Any]) -> Options:
    """Build a dataclass from the options that are its fields, and remove them."""
    names = [field.name for field in fields(kind)]  # type: ignore[arg-type]
    return kind(**{name: options.pop(name) for name in names if name in options})


def open_model(
    model: StrPath | EppacPipeline, options: dict[str, Any]
) -> tuple[EppacPipeline, ReadOptions, dict[str, Any]]:
    """The pipeline, how to read data for it, and the options that are still to be given with the call."""
    reading = take_options(ReadOptions, options)
    classify, options = (model, options) if callable(model) else (EppacPipeline.from_pretrained(model, **options), {})
    negative_label = reading.negative_label or classify.model.config.negative_labels
    return classify, replace(reading, negative_label=negative_label), options
