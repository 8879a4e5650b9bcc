"""One system of `benchmarks.speed`: an effort of a bundle, or a baseline."""

import sys
import timeit
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import torch

from benchmarks.baseline_training import BASELINES
from benchmarks.baselines import SETTINGS_FILE, Baseline
from benchmarks.turns import Records, serve
from modeling_eppac import EppacPipeline
from modeling_eppac.precision import default_device, default_dtype
from modeling_eppac.records import NO_RELATION, Record, parse_record


def load(system: str, model: str, dtype: str) -> Callable[[Records], Records]:
    annotate: Any
    if system in BASELINES:
        is_trained = Path(model, SETTINGS_FILE).exists()
        baseline = BASELINES[system].load(Path(model)) if is_trained else BASELINES[system](model, [NO_RELATION, ""], 1)
        device = default_device()
        annotate = _AtItsBest(
            baseline.eval().to(device, default_dtype(device) if dtype == "auto" else getattr(torch, dtype))
        )
    else:
        annotate = EppacPipeline.from_pretrained(model, dtype=dtype, effort=system).annotate
    return lambda records: list(annotate([parse_record(record) for record in records]))


class _AtItsBest:
    """Finds out during the warm-up which attention is faster: on some CPUs, SDPA is slow in bf16."""

    def __init__(self, baseline: Baseline) -> None:
        self._baseline = baseline
        self._attention: str | None = None

    def __call__(self, records: Sequence[Record]) -> Records:
        if self._attention is None:
            self._attention = min(("sdpa", "eager"), key=partial(self._seconds, records))
            self._baseline.encoder.set_attn_implementation(self._attention)
            print(f"{type(self._baseline).__name__} uses {self._attention} attention.", file=sys.stderr)
        return self._baseline.annotate(records)

    def _seconds(self, records: Sequence[Record], attention: str) -> float:
        self._baseline.encoder.set_attn_implementation(attention)
        return min(timeit.repeat(partial(self._baseline.annotate, records), repeat=2, number=1))


if __name__ == "__main__":
    serve(partial(load, *sys.argv[1:]))
