"""Trains one planned checkpoint through its own Trainer."""

import json
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from transformers import (
    EarlyStoppingCallback,
    PrinterCallback,
    ProgressCallback,
    TrainerCallback,
    TrainerState,
    set_seed,
)

from modeling_eppac.errors import EppacError, first_line

from .arguments import is_default, make_arguments, with_schedule
from .examples import PromptExamples
from .plans import CheckpointPlan
from .run_folder import RunFolder
from .starting_point import StartingPoint
from .trainer import PromptCentralizingTrainer

_DEFAULTS = {
    "warmup_steps": 0.1,
    "per_device_eval_batch_size": 32,
    "metric_for_best_model": "rank",
    "save_total_limit": 2,
    "logging_steps": 50,
    "report_to": "none",
    "ddp_find_unused_parameters": False,
}
_ROWS_FOR_LARGER_BATCHES = 20_000
_HARMLESS_PREFIXES = ("log", "report_to", "run_name", "disable_tqdm", "dataloader_", "ddp_", "per_device_eval_")
_SHOWN_ON_CARD = (
    "num_train_epochs",
    "per_device_train_batch_size",
    "gradient_accumulation_steps",
    "world_size",
    "learning_rate",
    "template_learning_rate",
    "template_optimizer",
    "seed",
)


def _train_to_end(trainer: PromptCentralizingTrainer, checkpoint: str | None) -> None:
    state = TrainerState.load_from_json(f"{checkpoint}/trainer_state.json") if checkpoint else None
    controls: Any = state and state.stateful_callbacks
    if state and controls["TrainerControl"]["args"]["should_training_stop"]:
        # Resumed from the step at which it stopped, Trainer would take another.
        kept = state.best_model_checkpoint if trainer.args.load_best_model_at_end else None
        trainer.state, trainer.model = state, type(trainer.model).from_pretrained(kept or checkpoint)
    else:
        trainer.train(resume_from_checkpoint=checkpoint)


@dataclass
class CheckpointJob:
    """`overrides` are the user's Trainer arguments, which win over the recipe's."""

    plan: CheckpointPlan
    train: PromptExamples
    dev: PromptExamples
    overrides: dict[str, Any]

    @property
    def fields(self) -> dict[str, Any]:
        fewest, most, budget = self.plan.epochs
        fields = {**_DEFAULTS, **self.plan.arguments}
        fields["num_train_epochs"] = min(max(round(budget / math.sqrt(len(self.train))), fewest), most)
        if len(self.train) > _ROWS_FOR_LARGER_BATCHES:
            fields["per_device_train_batch_size"] = 32
        fields |= with_schedule(self.overrides)
        if not len(self.dev):
            fields["eval_strategy"] = "no"
        if fields["eval_strategy"] == "no":
            fields |= {"metric_for_best_model": None, "load_best_model_at_end": False, "early_stopping_patience": None}
        fields.setdefault("load_best_model_at_end", fields["save_strategy"] != "no")
        fields.setdefault("restore_callback_states_from_checkpoint", bool(fields.get("early_stopping_patience")))
        return fields

    @property
    def decisive_arguments(self) -> dict[str, Any]:
        """The arguments that can change the weights, as JSON would give them back."""
        decisive = {
            key: value
            for key, value in self.fields.items()
            if not key.startswith(_HARMLESS_PREFIXES) and not is_default(key, value)
        }
        return json.loads(json.dumps(decisive, default=str))

    @property
    def work(self) -> float:
        fields = self.fields
        by_steps = fields.get("max_steps", -1) * fields["per_device_train_batch_size"] / len(self.train)
        return self.train.work * (by_steps if by_steps > 0 else fields["num_train_epochs"])

    def run(self, start: StartingPoint, folder: RunFolder, callbacks: Sequence[TrainerCallback]) -> None:
        name = self.plan.name
        args = make_arguments({**self.fields, "output_dir": str(folder.workspace(name))})
        set_seed(args.seed)
        has_dev = args.eval_strategy != "no"
        model = start.new_checkpoint(self.plan, folder.path)
        callbacks = [each for each in callbacks if has_dev or not isinstance(each, EarlyStoppingCallback)]
        try:
            dev = self.dev if has_dev else None
            trainer = PromptCentralizingTrainer(
                model, args, train_dataset=self.train, eval_dataset=dev, callbacks=callbacks
            )
            trainer.get_optimizer_cls_and_kwargs(args, model)
        except (ImportError, RuntimeError, ValueError) as error:  # a tracker or an optimiser that is not installed
            raise EppacError(f"Trainer refuses these settings: {first_line(error)}") from error
        for printer in (PrinterCallback, ProgressCallback):
            trainer.remove_callback(printer)
        _train_to_end(trainer, folder.resumable_checkpoint(name, args.world_size))
        trainer.accelerator.wait_for_everyone()
        if trainer.is_world_process_zero():
            trainer.save_state()
            folder.finish(name, trainer.model, self._summary(trainer))
        trainer.accelerator.wait_for_everyone()
        trainer.accelerator.free_memory()

    def _summary(self, trainer: PromptCentralizingTrainer) -> dict[str, Any]:
        state = trainer.state
        best = trainer.args.load_best_model_at_end and state.best_model_checkpoint
        kept_step = int(best.rpartition("-")[2]) if best else state.global_step
        scores: dict[Any, float] = {
            entry["step"]: entry["eval_f1"] for entry in state.log_history if "eval_f1" in entry
        }
        return {
            "answers": self.plan.answers,
            "rows": len(self.train),
            "dev_f1": scores.get(kept_step),
            "settings": {key: getattr(trainer.args, key) for key in _SHOWN_ON_CARD},
        }
