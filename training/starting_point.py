"""Where a new checkpoint's weights come from: a pretrained encoder or an earlier bundle, and maybe words."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from transformers import AutoConfig, AutoModel, AutoTokenizer, PreTrainedConfig
from transformers.utils import logging

from modeling_eppac import EppacConfig, EppacModel, PromptCentralizingConfig, RobertaForPromptCentralizing
from modeling_eppac.configuration import ENCODER_TYPES
from modeling_eppac.errors import EppacError, first_line
from modeling_eppac.passes import first_position
from modeling_eppac.records import Record

from .plans import CheckpointPlan
from .settings import RecipeSettings


class StartingPoint:
    """Reads the config and the tokenizer at once, and weights only when a checkpoint is made."""

    def __init__(self, settings: RecipeSettings) -> None:
        self._settings, self._name = settings, settings.encoder
        self.bundle: EppacModel | None = None
        config = _read_config(self._name)
        if config.get("model_type") == EppacConfig.model_type:
            self.bundle = EppacModel.from_pretrained(self._name)
            config = _read_config(self._name, subfolder=self.bundle.checkpoint_names[0])["encoder"]
        if config.get("model_type") not in ENCODER_TYPES or config.get("is_decoder"):
            raise EppacError(
                f"The encoder {self._name} has the model type {config.get('model_type')!r}. Choose a RoBERTa, XLM-R or "
                f"BERT encoder, such as {RecipeSettings.encoder}."
            )
        unwanted = ("_name_or_path", "architectures", "auto_map", "dtype", "torch_dtype", "id2label", "label2id")
        self.encoder_fields = {key: value for key, value in config.items() if key not in unwanted}
        self.encoder_config = AutoConfig.for_model(**self.encoder_fields)
        self.tokenizer = self.bundle.load_tokenizer() if self.bundle else AutoTokenizer.from_pretrained(self._name)
        if not self.tokenizer.is_fast or len(self.tokenizer) <= len(self.tokenizer.all_special_ids):
            raise EppacError(f"The encoder {self._name} has no tokenizer that gives offsets. Add its tokenizer.json.")

    @property
    def max_row_length(self) -> int:
        config = self.encoder_config
        return config.max_position_embeddings - first_position(config.model_type, config.pad_token_id)

    @property
    def checkpoint_bytes(self) -> int:
        with torch.device("meta"):
            return 4 * AutoModel.from_config(self.encoder_config).num_parameters()

    def config_for(self, plan: CheckpointPlan) -> PromptCentralizingConfig:
        shared = {key: getattr(self._settings, key) for key in ("similarity", "standardize_scores", "freeze_templates")}
        fields = {
            **plan.config,
            **shared,
            "encoder": self.encoder_fields,
            "mask_token_id": self.tokenizer.mask_token_id,
        }
        return PromptCentralizingConfig(**fields)

    def new_checkpoint(self, plan: CheckpointPlan, output: Path) -> RobertaForPromptCentralizing:
        earlier = self._earlier_checkpoint(plan, output)
        encoder = earlier.encoder if earlier else self._load_encoder()
        model = RobertaForPromptCentralizing(self.config_for(plan), encoder)
        with torch.no_grad():
            if earlier and earlier.config.layout == model.config.layout:
                _inherit_heads(model, earlier)
            self._start_from_words(model)
        return model

    def _earlier_checkpoint(self, plan: CheckpointPlan, output: Path) -> RobertaForPromptCentralizing | None:
        if self.bundle and plan.name in self.bundle.checkpoint_names:
            return self.bundle.load_checkpoint(plan.name)
        if plan.start_from:
            return RobertaForPromptCentralizing.from_pretrained(output / plan.start_from)
        return self.bundle.load_checkpoint(self.bundle.checkpoint_names[0]) if self.bundle else None

    def _load_encoder(self) -> Any:
        # The report on loading would list the pre-training head as unexpected, which it is not.
        verbosity = logging.get_verbosity()
        logging.set_verbosity_error()
        try:
            encoder, info = AutoModel.from_pretrained(
                self._name, add_pooling_layer=False, dtype=torch.float32, output_loading_info=True
            )
        finally:
            logging.set_verbosity(verbosity)
        if missing := sorted(info["missing_keys"]):
            raise EppacError(f"The encoder {self._name} lacks weights, such as {missing[0]}. Choose a complete one.")
        return encoder

    def _start_from_words(self, model: RobertaForPromptCentralizing) -> None:
        """Spread the words' embeddings over a template's positions: averaged if too many, repeated if too few."""
        table: Any = model.encoder.get_input_embeddings().weight
        for name in model.bank_names:
            bank = model.bank(name)
            for label, words in (self._settings.template_words or {}).items():
                if label in bank.labels:
                    ids = self.tokenizer(" " + words, add_special_tokens=False)["input_ids"]
                    spread = torch.nn.functional.adaptive_avg_pool1d(table[ids].T, model.layout.widths[name])
                    bank.templates[bank.labels.index(label)] = spread.T.flatten()


def inherited_settings(encoder: Any, records: Sequence[Record]) -> dict[str, Any]:
    """If `encoder` is a bundle, the settings that it was trained with, as defaults for training it further."""
    if _read_config(encoder).get("model_type") != EppacConfig.model_type:
        return {}
    bundle = EppacModel.from_pretrained(encoder)
    member = _read_config(encoder, subfolder=bundle.checkpoint_names[0])
    labels = {relation.label for record in records for relation in record.relations}
    return {
        "recipe": bundle.config.recipe,
        "symmetric": [label for label in bundle.schema.symmetric if label in labels],
        **{key: member[key] for key in ("similarity", "standardize_scores")},
    }


def _read_config(name: Any, **options: Any) -> dict[str, Any]:
    try:
        return PreTrainedConfig.get_config_dict(name, **options)[0]
    except (OSError, ValueError) as error:
        raise EppacError(
            f"The encoder {name} is neither a model folder nor a model that can be fetched from the Hub. "
            f"Check its name, your connection and your token. ({first_line(error)})"
        ) from error


def _inherit_heads(model: RobertaForPromptCentralizing, earlier: RobertaForPromptCentralizing) -> None:
    """Carry over role vectors, and what the banks know of the labels and routes that both checkpoints have."""
    model.layout.load_state_dict(earlier.layout.state_dict())
    for name in set(model.bank_names) & set(earlier.bank_names):
        new, old = model.bank(name), earlier.bank(name)
        if new.measure != old.measure or model.layout.widths != earlier.layout.widths:
            continue
        if new.hidden is not None:
            new.hidden.load_state_dict(old.hidden.state_dict())
        old_parts = _named_parts(old)
        for key, part in _named_parts(new).items():
            if key in old_parts:
                part.copy_(old_parts[key])


def _named_parts(bank: Any) -> dict[tuple[Any, ...], torch.Tensor]:
    """Views of a bank's parameters, under names that do not depend on the order of labels and routes."""
    parts: dict[tuple[Any, ...], torch.Tensor] = {
        ("template", label): template for label, template in zip(bank.labels, bank.templates, strict=True)
    }
    if bank.log_scale is not None:
        parts["scale",] = bank.log_scale
    if bank.offsets is not None:
        own = [("offset", *route["types"], label) for route in bank.routes for label in route["own"]]
        parts.update(zip(own, bank.offsets, strict=True))
        biases = [("bias", *route["types"], label) for route in bank.routes for label in bank.labels]
        parts.update(zip(biases, bank.route_bias.flatten(), strict=True))
    return parts
