"""The settings of a whole training run. Those of each checkpoint's Trainer are in `arguments.py`."""

from dataclasses import dataclass, field
from string import Formatter
from typing import Any

from modeling_eppac.configuration import SIMILARITIES
from modeling_eppac.errors import EppacError

_CHOICES = {"recipe": ("shared", "paper"), "similarity": SIMILARITIES, "reader": ("auto", "always", "never")}
_PROMPT_FIELDS = {"type_prompt": {"entity", "masks"}, "relation_prompt": {"subject", "object", "masks"}}
_PAPER_ONLY = ("mask_count", "type_prompt", "relation_prompt", "mark_mentions", "min_route_pairs")
_SHARED_ONLY = ("reader", "skim_layers")


def option(default: Any, help: str) -> Any:
    """A dataclass field that is also a command-line flag."""
    return field(default=default, metadata={"help": help})


@dataclass
class RecipeSettings:
    recipe: str = option("shared", "shared (a skimmer and a reader for all routes) or paper (a checkpoint a route)")
    encoder: str = option("FacebookAI/roberta-base", "a RoBERTa, XLM-R or BERT model, or a bundle to train further")
    similarity: str = option("dot", "dot, cosine, euclidean, manhattan or dense")
    standardize_scores: bool = option(False, "apply the paper's Eq. 5 to the similarities")
    freeze_templates: bool = option(False, "keep the templates as they start")
    template_words: dict[str, str] | None = option(None, 'start templates from words: {"works_for": "works for"}')
    symmetric: list[str] | None = option(None, "relations that have no direction")
    min_precision: float | None = option(None, "fit thresholds on dev for this precision, such as 0.9, and not for F1")
    reader: str = option("auto", "shared: auto keeps the reader if it gains on dev; or always, or never")
    skim_layers: int | None = option(None, "shared: the top layers that the skimmer's slots pass (default: a third)")
    mask_count: int | None = option(None, "paper: masks in a prompt (default: 3 for the subject typer, else 5)")
    type_prompt: str = option("{entity} is a {masks}", "paper: the typers' prompt")
    relation_prompt: str = option("{subject} {masks} {object}", "paper: the relation classifiers' prompt")
    mark_mentions: bool = option(True, "paper: mark the mentions in the text; false gives the paper's exact input")
    min_route_pairs: int = option(100, "paper: routes with fewer training pairs share one checkpoint")
    checkpoint_arguments: dict[str, dict[str, Any]] | None = option(
        None, 'Trainer arguments for single checkpoints: {"reader": {"num_train_epochs": 4}}'
    )
    license: str | None = option(None, "card: the model's licence (default: none is claimed)")
    data_name: str | None = option(None, "card: the name of the training data")
    data_credit: str | None = option(None, "card: who made the training data, and on what terms")
    quote_example: bool = option(False, "card: use a training sentence in the usage example")

    def __post_init__(self) -> None:
        self.encoder = str(self.encoder)
        if isinstance(self.symmetric, str):
            self.symmetric = [self.symmetric]
        arguments = self.checkpoint_arguments or {}
        if not isinstance(arguments, dict) or not all(isinstance(each, dict) for each in arguments.values()):
            raise EppacError('checkpoint_arguments must be shaped like {"reader": {"num_train_epochs": 4}}.')
        for name, choices in _CHOICES.items():
            if getattr(self, name) not in choices:
                raise EppacError(f"{name} must be one of {', '.join(choices)}, not {getattr(self, name)!r}.")
        for name in ("mask_count", "skim_layers"):
            if getattr(self, name) is not None and getattr(self, name) < 1:
                raise EppacError(f"{name} must be 1 or more, not {getattr(self, name)}.")
        if self.min_precision is not None and not 0 < self.min_precision < 1:
            raise EppacError(f"min_precision must lie between 0 and 1, as in 0.9, not {self.min_precision}.")
        self._check_templates()
        self._check_recipe_options()

    def _check_templates(self) -> None:
        words = self.template_words or {}
        if not isinstance(words, dict) or not all(isinstance(each, str) and each.strip() for each in words.values()):
            raise EppacError('template_words needs words for each label that it names: {"works_for": "works for"}.')
        if self.similarity == "dense" and (self.freeze_templates or self.template_words):
            raise EppacError("The dense similarity has no templates to freeze or to start from words. Choose another.")

    def _check_recipe_options(self) -> None:
        for name in _PAPER_ONLY if self.recipe == "shared" else _SHARED_ONLY:
            if getattr(self, name) != getattr(RecipeSettings, name):
                raise EppacError(
                    f"{name} has no effect in the {self.recipe} recipe. Leave it out or change the recipe."
                )
        for name, needed in _PROMPT_FIELDS.items():
            if _fields_of(getattr(self, name)) != sorted(needed):
                listed = ", ".join(f"{{{key}}}" for key in sorted(needed))
                raise EppacError(f"{name} must hold {listed} once each, as in {getattr(RecipeSettings, name)!r}.")


def _fields_of(prompt: str) -> list[str]:
    try:
        return sorted(name for _, name, _, _ in Formatter().parse(prompt) if name is not None)
    except ValueError:
        return []
