"""The arguments of one checkpoint's Trainer."""

import os
from dataclasses import dataclass
from typing import Any

import torch
from transformers import TrainingArguments

from modeling_eppac.precision import native_half_precision

from .settings import option


@dataclass
class PromptCentralizingArguments(TrainingArguments):
    """`learning_rate` and `optim` apply to the encoder."""

    template_learning_rate: float = option(1e-3, "the rate for templates")
    template_optimizer: str = option("adamw", "adamw, or sgd as in the paper")
    template_momentum: float = option(0.9, "the momentum of sgd")
    role_learning_rate: float = option(1e-2, "the rate for role and distance vectors and for route biases")
    freeze_word_embeddings: bool = option(False, "do not train the encoder's table of words")
    early_stopping_patience: int | None = option(None, "stop after this many evaluations without a gain")

    def __post_init__(self) -> None:
        if self.template_optimizer not in ("adamw", "sgd"):
            raise ValueError(f"template_optimizer must be adamw or sgd, not {self.template_optimizer!r}")
        for name in (
            "per_device_train_batch_size",
            "per_device_eval_batch_size",
            "gradient_accumulation_steps",
            "num_train_epochs",
        ):
            if getattr(self, name) <= 0:
                raise ValueError(f"{name} must be above 0")
        self.remove_unused_columns = False
        super().__post_init__()

    @property
    def n_gpu(self) -> int:
        # DataParallel would split rows from their questions. Several GPUs take a process each: `accelerate launch`.
        return min(super().n_gpu, 1)


def hardware_defaults(overrides: dict[str, Any]) -> dict[str, Any]:
    """The device, and mixed precision where it is native, unless the user or the launcher has chosen a precision."""
    accelerator = None if overrides.get("use_cpu") else torch.accelerator.current_accelerator(check_available=True)
    defaults = {"use_cpu": accelerator is None, "dataloader_pin_memory": accelerator is not None}
    if "bf16" in overrides or "fp16" in overrides:
        return defaults
    launched = {"bf16": torch.bfloat16, "fp16": torch.float16}.get(os.environ.get("ACCELERATE_MIXED_PRECISION", ""))
    half = launched or native_half_precision(accelerator or torch.device("cpu"))
    return {**defaults, "bf16": half == torch.bfloat16, "fp16": half == torch.float16}
