"""One checkpoint: an encoder and the template banks that its config lists."""

from dataclasses import dataclass
from typing import Any

import torch
from safetensors import SafetensorError
from torch import Tensor, nn
from torch.nn import functional
from transformers import AutoConfig, AutoModel, PreTrainedModel, initialization
from transformers.utils import ModelOutput

from .banks import TemplateBank
from .configuration import PromptCentralizingConfig
from .errors import EppacError
from .layouts import LAYOUTS
from .passes import TextPass


@dataclass
class PromptCentralizingOutput(ModelOutput):
    """Logits are (questions, labels of the bank)."""

    loss: Tensor | None = None
    type_logits: Tensor | None = None
    relation_logits: Tensor | None = None


class RobertaForPromptCentralizing(PreTrainedModel):
    """Classifies entities and pairs by comparing prompt answers with templates. Takes RoBERTa, XLM-R or BERT."""

    config: PromptCentralizingConfig
    encoder: Any
    config_class = PromptCentralizingConfig
    base_model_prefix = "encoder"
    supports_gradient_checkpointing = True
    accepts_loss_kwargs = True
    _supports_sdpa = True

    def __init__(self, config: PromptCentralizingConfig, encoder: PreTrainedModel | None = None) -> None:
        """Pass a pretrained `encoder` to start a new checkpoint; `from_pretrained` restores a saved one."""
        super().__init__(config)
        if config.encoder is None or config.banks is None:
            raise EppacError("This is not an EPPAC checkpoint. A bundle keeps them in subfolders: pass subfolder=.")
        encoder_config = AutoConfig.for_model(**config.encoder)
        self.encoder = encoder or AutoModel.from_config(encoder_config, add_pooling_layer=False)
        size = encoder_config.hidden_size
        self.layout = LAYOUTS[config.layout](config, size)
        banks = {
            name: TemplateBank(spec, self.layout.widths[name] * size, config) for name, spec in config.banks.items()
        }
        # A ModuleDict has a method called `type`.
        self.banks = nn.ModuleDict({f"{name}s": bank for name, bank in banks.items()})
        self.post_init()

    def _init_weights(self, module: nn.Module) -> None:
        if isinstance(module, TemplateBank):
            module.initialize()
        elif isinstance(module, nn.Linear | nn.Embedding):
            initialization.normal_(module.weight, std=0.02)
            if isinstance(module, nn.Linear):
                initialization.zeros_(module.bias)

    @classmethod
    def from_pretrained(cls, name: Any, *args: Any, **kwargs: Any) -> Any:  # type: ignore[override]
        """As in transformers, but a damaged or incomplete file is an error and never random weights."""
        place = f"{name}/{kwargs.get('subfolder') or ''}".rstrip("/")
        wants_info = kwargs.pop("output_loading_info", False)
        try:
            loaded: Any = super().from_pretrained(
                name, *args, **{**kwargs, "use_safetensors": True}, output_loading_info=True
            )
        except SafetensorError as error:
            raise EppacError(f"{place}: the weights are damaged ({error}). Copy or download them again.") from error
        model, info = loaded
        if missing := sorted(info["missing_keys"]):
            raise EppacError(f"{place}: the weights lack {', '.join(missing[:3])}. Copy or download them again.")
        return loaded if wants_info else model

    @property
    def bank_names(self) -> list[str]:
        return list(self.config.banks or ())

    def bank(self, name: str) -> Any:
        return self.banks[f"{name}s"]

    def read(self, input_ids: Tensor, attention_mask: Tensor) -> TextPass:
        return TextPass(self.encoder, input_ids, attention_mask, self.config.slot_layer)

    def ask(self, text: TextPass, bank: str, questions: Tensor, routes: Tensor | None = None) -> Tensor:
        """Score questions on (n, k) routes of a bank, by default its first: (n, k, labels) logits."""
        routed, unrouted = self._score(text, bank, questions, routes)
        share = self.config.unrouted_share
        return (1 - share) * routed + share * unrouted if share else routed

    def _score(self, text: TextPass, bank: str, questions: Tensor, routes: Tensor | None) -> tuple[Tensor, Tensor]:
        """Logits on the routes alone, and (n, 1, labels) on the first route."""
        first = questions.new_zeros(len(questions), 1)
        routes = torch.cat([first if routes is None else routes, first], dim=1)
        logits = self.bank(bank)(self.layout(text, questions).flatten(1), routes)
        return logits[:, :-1], logits[:, -1:]

    def forward(
        self,
        input_ids: Tensor,
        attention_mask: Tensor,
        entities: Tensor | None = None,
        pairs: Tensor | None = None,
        routes: Tensor | None = None,
        labels: Tensor | None = None,
        num_items_in_batch: Tensor | int | None = None,
    ) -> PromptCentralizingOutput:
        """Read right-padded rows and answer questions about them.

        Args:
            entities: (n, 3): row, start, end. In the `prompt` layout, the span is that of the masks.
            pairs: (n, 5): row, then the subject's span and the object's. `ReadLayout` may take a sixth column.
            routes: (n,): each pair's route in the relation bank.
            labels: the entities' labels followed by the pairs'.
            num_items_in_batch: the labels in the whole step, over all ranks and accumulated batches.
        """
        text = self.read(input_ids, attention_mask)
        type_logits = relation_logits = unrouted_logits = None
        if entities is not None and len(entities):
            type_logits = self.ask(text, "type", entities)[:, 0]
        if pairs is not None and len(pairs):
            routed, unrouted = self._score(text, "relation", pairs, None if routes is None else routes[:, None])
            relation_logits, unrouted_logits = routed[:, 0], unrouted[:, 0]
        if labels is None:
            return PromptCentralizingOutput(None, type_logits, relation_logits)

        # Distributed training needs a gradient for every parameter, also on a rank that saw no example of a bank.
        heads = [*self.layout.parameters(), *self.banks.parameters()]
        loss = torch.stack([parameter.flatten()[0] for parameter in heads]).sum() * 0
        if type_logits is not None:
            type_loss = functional.cross_entropy(type_logits, labels[: len(type_logits)], reduction="sum")
            loss = loss + self.config.type_loss_weight * type_loss
        share = self.config.unrouted_share
        for weight, logits in ((1 - share, relation_logits), (share, unrouted_logits)):
            if weight and logits is not None:
                loss = loss + weight * functional.cross_entropy(logits, labels[-len(logits) :], reduction="sum")
        return PromptCentralizingOutput(loss / (num_items_in_batch or len(labels)), type_logits, relation_logits)
