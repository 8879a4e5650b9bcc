"""Relation classification with entity pre-typing. Torch is loaded only when a model is needed."""

from eppac import _light_imports  # noqa: F401
from eppac.api import evaluate, predict, train
from eppac.reading import read
from eppac.report import show
from modeling_eppac.errors import EppacError

__all__ = ["EppacError", "evaluate", "predict", "read", "show", "train"]
