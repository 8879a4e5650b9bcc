"""Training and scoring: the Trainer subclass, both recipes and the metric."""

from .arguments import PromptCentralizingArguments
from .examples import PromptExamples
from .metric import RelationMetric
from .settings import RecipeSettings
from .trainer import PromptCentralizingTrainer

__all__ = [
    "PromptCentralizingArguments",
    "PromptCentralizingTrainer",
    "PromptExamples",
    "RecipeSettings",
    "RelationMetric",
]
