"""One progress bar for all the checkpoints of a run, so that the time left is that of the whole run."""

import sys
from typing import Any

from tqdm import tqdm
from transformers import TrainerCallback


class RunProgress(TrainerCallback):
    """`work` gives the share of each checkpoint. Trainer's own bar would print its logs to stdout."""

    def __init__(self, work: dict[str, float], *, is_shown: bool) -> None:
        self._work, self._name = work, ""
        self._bar: Any = tqdm(
            total=sum(work.values()),
            bar_format="{desc} {percentage:3.0f}%|{bar}| {elapsed} spent, about {remaining} left",
            mininterval=1 if sys.stderr.isatty() else 30,
            maxinterval=60,
            smoothing=0,
            desc="training",
            disable=not is_shown,
        )
        self._step_work = 0.0

    def begin(self, name: str) -> None:
        self._name = name
        self._bar.set_description_str(
            f"{name} ({list(self._work).index(name) + 1} of {len(self._work)})", refresh=False
        )

    def on_train_begin(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        self._step_work = self._work[self._name] / state.max_steps
        self._bar.total -= self._step_work * state.global_step

    def on_step_end(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        if not self._bar.disable:
            self._bar.update(min(self._step_work, self._bar.total - self._bar.n))

    def on_evaluate(self, args: Any, state: Any, control: Any, metrics: Any = None, **kwargs: Any) -> None:
        if state.is_world_process_zero:
            scores = f"dev F1 {100 * metrics['eval_f1']:.1f}, dev loss {metrics['eval_loss']:.3f}"
            tqdm.write(f"{self._name}, epoch {state.epoch:.3g}: {scores}", file=sys.stderr)

    def on_train_end(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        self._bar.total -= self._step_work * (state.max_steps - state.global_step)

    def close(self) -> None:
        self._bar.close()
