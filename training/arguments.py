"""The arguments of one checkpoint's Trainer."""

import os
from dataclasses import dataclass
from typing import Any

import torch
from transformers import TrainingArguments

from modeling_eppac.errors import EppacError
from modeling_eppac.precision import default_device, native_half_precision

from .settings import option

_ABOVE_ZERO = (
    "per_device_train_batch_size",
    "per_device_eval_batch_size",
    "gradient_accumulation_steps",
    "num_train_epochs",
)
_AT_LEAST_ZERO = (
    "seed",
    "learning_rate",
    "template_learning_rate",
    "role_learning_rate",
    "weight_decay",
    "frozen_layers",
)
_UNSUPPORTED = ("label_smoothing_factor", "dataloader_drop_last", "batch_eval_metrics", "prediction_loss_only")


@dataclass
class PromptCentralizingArguments(TrainingArguments):
    """`learning_rate` and `optim` apply to the encoder."""

    template_learning_rate: float = option(1e-3, "the rate for templates")
    template_optimizer: str = option("adamw", "adamw, or sgd as in the paper")
    template_momentum: float = option(0.9, "the momentum of sgd")
    role_learning_rate: float = option(1e-2, "the rate for role and distance vectors and for route biases")
    freeze_word_embeddings: bool = option(False, "do not train the encoder's table of words")
    frozen_layers: int = option(0, "do not train this many of the lowest layers, nor then the positions")
    early_stopping_patience: int | None = option(None, "stop after this many evaluations without a gain")

    def __post_init__(self) -> None:
        if self.template_optimizer not in ("adamw", "sgd"):
            raise ValueError(f"template_optimizer must be adamw or sgd, not {self.template_optimizer!r}")
        for name in _ABOVE_ZERO:
            if getattr(self, name) <= 0:
                raise ValueError(f"{name} must be above 0")
        for name in _AT_LEAST_ZERO:
            if not getattr(self, name) >= 0:
                raise ValueError(f"{name} must be 0 or more")
        for name in _UNSUPPORTED:
            if getattr(self, name):
                raise ValueError(f"{name} is not supported")
        if (self.metric_for_best_model or "rank").removeprefix("eval_") not in ("rank", "f1", "loss"):
            raise ValueError("metric_for_best_model must be rank, f1 or loss")
        self.remove_unused_columns = False
        super().__post_init__()

    @property
    def n_gpu(self) -> int:
        # DataParallel would split rows from their questions. Several GPUs take a process each: `accelerate launch`.
        return min(super().n_gpu, 1)


def make_arguments(fields: dict[str, Any]) -> PromptCentralizingArguments:
    try:
        return PromptCentralizingArguments(**{**hardware_defaults(fields), **fields})
    except (TypeError, ValueError) as error:
        raise EppacError(f"Bad training settings: {error}. `eppac train --help` lists them.") from error


def with_schedule(overrides: dict[str, Any]) -> dict[str, Any]:
    """Evaluate and save together, whatever part of that the user gave: only a saved step can be kept as the best."""
    steps = overrides.get("eval_steps") or overrides.get("save_steps")
    named = [overrides[key] for key in ("eval_strategy", "save_strategy") if overrides.get(key) in ("steps", "epoch")]
    strategy = named[0] if named else "steps" if steps else "epoch"
    interval = {"eval_steps": steps or 500, "save_steps": steps or 500} if strategy == "steps" else {}
    return {"eval_strategy": strategy, "save_strategy": strategy, **interval, **overrides}


def is_default(name: str, value: Any) -> bool:
    """Whether leaving an argument out would give the same. The precision is then left to the hardware."""
    field = PromptCentralizingArguments.__dataclass_fields__.get(name)
    return field is not None and name not in ("bf16", "fp16") and value == field.default


def hardware_defaults(overrides: dict[str, Any]) -> dict[str, Any]:
    """The device, and mixed precision where it is native, unless the user or the launcher has chosen a precision."""
    device = torch.device("cpu") if overrides.get("use_cpu") else default_device()
    defaults = {"use_cpu": device.type == "cpu", "dataloader_pin_memory": device.type != "cpu"}
    if "bf16" in overrides or "fp16" in overrides:
        return defaults
    launched = {"bf16": torch.bfloat16, "fp16": torch.float16}.get(os.environ.get("ACCELERATE_MIXED_PRECISION", ""))
    half = launched or native_half_precision(device)
    return {**defaults, "bf16": half == torch.bfloat16, "fp16": half == torch.float16}
