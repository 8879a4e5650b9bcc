"""Fits a bundle's few free numbers on dev: temperatures, when and how much to trust a second read, and thresholds."""

import logging
import math
import random
from collections.abc import Callable, Iterable, Sequence
from functools import partial

import numpy as np
import torch

from modeling_eppac import EppacPipeline
from modeling_eppac.answers import Answers, blend, soften
from modeling_eppac.arrays import Array
from modeling_eppac.cascade import EFFORTS, Cascade, doubt_limit
from modeling_eppac.records import Record
from modeling_eppac.sweeps import sweep

from .gold import UNKNOWN, Gold, without_types
from .settings import RecipeSettings
from .thresholds import TradeOff

logger = logging.getLogger(__name__)

# Never under 1: a small dev set with no mistake in it must not make the model surer than it is.
_TEMPERATURES = np.geomspace(1, 8, 25).round(2).tolist()
_READER_WEIGHTS = (0.5, 0.65, 0.8)
_THRESHOLDS = (0.0, 0.5, 0.6, 0.7, 0.75, 0.8, 0.85, 0.9, 0.95, 0.98, 0.99, 0.999, 1.1)
_F1_TOLERANCE = 0.003
_MAX_PROBABILITIES = 20_000_000  # pairs times routes times classes; a larger dev set is sampled, to bound memory

Judge = Callable[[Array], TradeOff]  # holds all pairs' probabilities against dev


@torch.inference_mode()
def calibrate(classify: EppacPipeline, records: Sequence[Record], settings: RecipeSettings) -> None:
    bundle, config = classify.model, classify.model.config
    dev = Gold(records, bundle.schema.symmetric, bundle.schema.sentence_reach)
    if (excess := len(dev.pairs) * config.likely_types**2 * len(bundle.schema.classes) / _MAX_PROBABILITIES) > 1:
        records = random.Random(0).sample(list(records), math.ceil(len(records) / excess))
        dev = Gold(records, bundle.schema.symmetric, bundle.schema.sentence_reach)
    text = classify.preprocess(without_types(records))
    if not len(text.pairs):
        return
    types, classes, _ = dev.ids(bundle.schema)
    if config.typers and config.likely_types > 1 and (types != UNKNOWN).any():
        batches = sweep(bundle.checkpoint(config.typers[0]), text, np.flatnonzero(types != UNKNOWN), types[:0], None)
        typed = [(batch.log_probabilities("type", batch.entities)[:, 0], batch.entities.ids) for batch in batches]
        log_chances, entities = map(np.concatenate, zip(*typed, strict=True))
        config.typing_temperature = fit_temperature(partial(soften, log_chances), types[entities])

    judge = partial(TradeOff, bundle.schema, gold=classes, reverses=dev.reverses() if bundle.schema.symmetric else None)
    by_effort = _answers_by_effort(Cascade(bundle, text, "fast"), classes, judge, settings)
    config.thresholds = {}
    for effort, probabilities in by_effort.items():
        trade_off = judge(probabilities)
        if settings.min_precision:
            config.thresholds[effort] = trade_off.threshold_for(settings.min_precision, f'effort="{effort}"')
        elif trade_off.best_threshold is not None:
            config.thresholds[effort] = trade_off.best_threshold


def _answers_by_effort(cascade: Cascade, gold: Array, judge: Judge, settings: RecipeSettings) -> dict[str, Array]:
    """Fit both reads, and give the probabilities that each effort then leads to."""
    config = cascade.bundle.config
    config.score_temperature, first = _fit_read(cascade, cascade.first_read(), gold)
    second = first
    if config.reader:
        asked = np.flatnonzero(cascade.was_asked)
        config.reader_temperature, second = _fit_read(cascade, cascade.second_read(asked), gold)
        config.reader_weight, config.reread_below, gain = fit_second_read(judge, first, second)
        logger.info("A second read gains %.1f F1 on dev.", 100 * gain)
        if gain <= 0 and settings.reader != "always":
            config.reader, second = None, first
    limits = {effort: doubt_limit(effort, config.reread_below) for effort in EFFORTS}
    return {effort: _reread(first, second, config.reader_weight, limit) for effort, limit in limits.items()}


def _fit_read(cascade: Cascade, read: Iterable[Answers], gold: Array) -> tuple[float, Array]:
    """A read's temperature, and all pairs' probabilities at it."""
    batches = list(read)

    def probabilities_at(temperature: float) -> Array:
        probabilities = cascade.probabilities.copy()
        for answers in batches:
            probabilities[answers.pairs] = answers.averaged(temperature, cascade.schema.negative)
        return probabilities

    temperature = fit_temperature(probabilities_at, gold)
    return temperature, probabilities_at(temperature)


def fit_temperature(probabilities_at: Callable[[float], Array], gold: Array) -> float:
    """The temperature with the best Brier score. Unlike the likelihood, that is finite for an answer ruled out."""
    known = np.flatnonzero(gold != UNKNOWN)

    def brier_score(temperature: float) -> float:
        errors = probabilities_at(temperature).astype(np.float64)
        errors[known, gold[known]] -= 1
        return float(np.square(errors).sum())

    return min(_TEMPERATURES, key=brier_score)


def fit_second_read(judge: Judge, first: Array, second: Array) -> tuple[float, float, float]:
    """The reader's weight, the cheapest threshold that stays near the best F1, and the best F1's gain on skimming."""

    def f1(weight: float, threshold: float) -> float:
        return judge(_reread(first, second, weight, threshold)).best_f1

    weight = max(_READER_WEIGHTS, key=lambda weight: f1(weight, _THRESHOLDS[-1]))
    scores = {threshold: f1(weight, threshold) for threshold in _THRESHOLDS}
    best = max(scores.values())
    return weight, min(key for key, score in scores.items() if score >= best - _F1_TOLERANCE), best - scores[0.0]


def _reread(first: Array, second: Array, weight: float, limit: float) -> Array:
    return np.where(first.max(axis=1, keepdims=True) < limit, blend(first, second, weight), first)
