"""The configs of one checkpoint and of a bundle of checkpoints."""

from typing import Any

from transformers import PreTrainedConfig

from .errors import EppacError

TASK = "relation-classification"
FORMAT_VERSION = 1
SIMILARITIES = ("dot", "cosine", "euclidean", "manhattan", "dense")
ENCODER_TYPES = ("roberta", "xlm-roberta", "bert")


class PromptCentralizingConfig(PreTrainedConfig):
    """An encoder with template banks.

    Args:
        encoder: the encoder's own config, as a dict.
        layout: how questions reach the encoder. `prompt` appends one text prompt to a row. `skim` and `read` ask any
            number of questions through slots, which enter at `slot_layer`.
        banks: `type`, `relation` or both. Each has `labels` and may have `routes`; a route has the labels that it
            allows (`allowed`, `None` for all) and those for which it shifts the shared template (`own`).
        prompt: for the `prompt` layout, with `{masks}` and either `{entity}` or `{subject}` and `{object}`.
        mask_count: how many masks `{masks}` stands for.
        mark_mentions: whether the `prompt` layout marks its mentions in the text.
        standardize_scores: whether to apply the paper's Eq. 5 before the softmax.
        type_loss_weight: the weight of an entity in the loss, where a pair weighs 1.
        unrouted_share: the share of a pair's loss, and of its logits in prediction, that comes from the bank's first
            route and not from its own. Under 1.
    """

    model_type = "eppac-checkpoint"

    encoder: dict[str, Any] | None = None
    layout: str = "skim"
    banks: dict[str, Any] | None = None
    slot_layer: int = 0
    mask_token_id: int = 0
    prompt: str = ""
    mask_count: int = 0
    mark_mentions: bool = True
    similarity: str = "dot"
    standardize_scores: bool = False
    freeze_templates: bool = False
    type_loss_weight: float = 1.0
    unrouted_share: float = 0.0


class EppacConfig(PreTrainedConfig):
    """A bundle: the schema with its router, and the checkpoints that it keeps in subfolders.

    Args:
        label_schema: a `Schema`, as a dict.
        negative_labels: the labels that the user named as meaning no relation, so that scoring reads files alike.
        typers: the checkpoints that type subjects and objects; `None` for data without types.
        reader: the checkpoint for second reads, if the bundle has one.
        window_length: the most tokens of text in one row.
        likely_types: over how many types of each entity an answer is averaged.
        reread_below: `effort="auto"` reads again the pairs whose confidence is under this.
        reader_weight: the second read's share of an answer.
        typing_temperature, score_temperature, reader_temperature: these soften the probabilities of types, of the
            first read's relations, and of the second's.
        thresholds: for each effort, the score that a relation needs. Without them, the likeliest class wins.
        max_loaded_checkpoints: how many checkpoints stay in memory.
    """

    model_type = "eppac"

    format_version: int = FORMAT_VERSION
    recipe: str = "shared"
    label_schema: dict[str, Any] | None = None
    negative_labels: list[str] | None = None
    typers: list[str] | None = None
    reader: str | None = None
    window_length: int = 384
    likely_types: int = 1
    reread_below: float = 0.0
    reader_weight: float = 0.5
    typing_temperature: float = 1.0
    score_temperature: float = 1.0
    reader_temperature: float = 1.0
    thresholds: dict[str, float] | None = None
    max_loaded_checkpoints: int = 8

    def __post_init__(self, **kwargs: Any) -> None:
        if self.format_version > FORMAT_VERSION:
            raise EppacError(
                f"This bundle has format version {self.format_version}, and this release of eppac reads up to "
                f"{FORMAT_VERSION}. Upgrade eppac."
            )
        if not __name__.startswith("transformers_modules"):
            # With this key, pipeline() demands trust_remote_code even though the installed code is all that it needs.
            kwargs.pop("custom_pipelines", None)
        super().__post_init__(**kwargs)
