"""The Trainer for one checkpoint."""

import math
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional
from transformers import EarlyStoppingCallback, EvalPrediction, Trainer

from modeling_eppac.errors import EppacError
from modeling_eppac.records import NO_RELATION

from .arguments import PromptCentralizingArguments
from .examples import collate
from .optimizers import JoinedOptimizer

_TEMPLATE_PARAMETERS = (".templates", ".offsets")


class PromptCentralizingTrainer(Trainer):
    """Trains a `RobertaForPromptCentralizing` on `PromptExamples`.

    Evaluation gives `eval_f1`, for relations on their gold routes or, in a typer, for types; and `eval_rank`, which is
    that F1 with ties broken by loss, for choosing the best checkpoint.
    """

    args: PromptCentralizingArguments
    model: Any

    def __init__(self, model: Any, args: PromptCentralizingArguments, **kwargs: Any) -> None:
        if args.frozen_layers:
            for module in (model.encoder.embeddings, *model.encoder.encoder.layer[: args.frozen_layers]):
                module.requires_grad_(False)
        model.encoder.get_input_embeddings().requires_grad_(not args.freeze_word_embeddings)
        for name, parameter in model.named_parameters():
            if name.endswith(_TEMPLATE_PARAMETERS):
                parameter.requires_grad_(not model.config.freeze_templates)
        super().__init__(model, args, **{"data_collator": collate, "compute_metrics": _summarize, **kwargs})
        if args.early_stopping_patience and self.eval_dataset is not None:
            self.add_callback(EarlyStoppingCallback(args.early_stopping_patience))

    def create_optimizer(self, model: Any = None) -> torch.optim.Optimizer:
        if self.optimizer is not None:
            return self.optimizer
        args = self.args
        groups: dict[str, dict[str, Any]] = {
            "matrices": {"weight_decay": args.weight_decay},
            "vectors": {},
            "roles": {"lr": args.role_learning_rate},
            "templates": {"lr": args.template_learning_rate},
        }
        for name, parameter in self.model.named_parameters():
            if parameter.requires_grad:
                groups[_group_of(name, parameter)].setdefault("params", []).append(parameter)
        groups = {name: {"weight_decay": 0.0, **group} for name, group in groups.items() if "params" in group}
        templates = groups.pop("templates", None) if args.template_optimizer == "sgd" else None
        optimizer_class, options = self.get_optimizer_cls_and_kwargs(args, self.model)
        optimizer = optimizer_class(list(groups.values()), **options)
        if templates:
            optimizer = JoinedOptimizer(optimizer, torch.optim.SGD([templates], momentum=args.template_momentum))
        self.optimizer = optimizer
        return optimizer

    def prediction_step(
        self, model: Any, inputs: dict[str, Any], prediction_loss_only: bool, ignore_keys: list[str] | None = None
    ) -> tuple[Tensor, Tensor, Tensor]:
        """Give counts for each row, so that Trainer can drop the rows that it repeats to fill the last ranks."""
        inputs = self._prepare_inputs(inputs)
        with torch.no_grad():
            output = model(**inputs)
        counts = output.loss.new_zeros(len(inputs["input_ids"]), 5)
        has_relations = "relation" in self.model.bank_names
        logits = output.relation_logits if has_relations else output.type_logits
        if logits is not None:
            labels, predicted = inputs["labels"][-len(logits) :], logits.argmax(dim=1)
            negative = 0 if has_relations and self.model.bank("relation").labels[0] == NO_RELATION else -1
            is_gold = labels != negative
            losses = functional.cross_entropy(logits, labels, reduction="none")
            columns = [is_gold & (predicted == labels), predicted != negative, is_gold, losses, torch.ones_like(losses)]
            rows = inputs["pairs" if has_relations else "entities"][:, 0]
            counts.index_add_(0, rows, torch.stack(columns, dim=1).to(counts.dtype))
        return output.loss, counts, counts

    def floating_point_ops(self, inputs: Any) -> int:
        # Trainer's estimate walks all parameters at each step, and knows nothing of slots or packing.
        return 0


def _group_of(name: str, parameter: Tensor) -> str:
    if name.endswith(_TEMPLATE_PARAMETERS):
        return "templates"
    if name.startswith("layout.") or name.endswith((".route_bias", ".log_scale")):
        return "roles"
    return "matrices" if parameter.ndim > 1 else "vectors"


def _summarize(evaluation: EvalPrediction) -> dict[str, float]:
    correct, predicted, gold, loss, count = torch.as_tensor(evaluation.predictions).double().sum(dim=0).tolist()
    if math.isnan(loss):
        raise EppacError("Training has diverged: the loss on dev is NaN. Start again with a lower learning rate.")
    f1 = 2 * correct / max(predicted + gold, 1)
    return {"f1": f1, "rank": f1 - 1e-6 * loss / max(count, 1), "questions": count}
