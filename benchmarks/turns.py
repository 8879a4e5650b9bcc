"""Lets systems take turns, each in a process of its own: for its own peak memory, and its own environment if need be.

Only the standard library is used here. A request is a line of JSON records, and a reply is a line of JSON.
"""

import json
import resource
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import redirect_stdout
from typing import Any

Records = list[dict[str, Any]]


def serve(load: Callable[[], Callable[[Records], Records]]) -> None:
    replies = sys.stdout
    with redirect_stdout(sys.stderr):  # libraries print
        predict = load()
        for request in sys.stdin:
            records, start = json.loads(request), time.perf_counter()
            predictions = predict(records)
            seconds = time.perf_counter() - start
            print(json.dumps([predictions, seconds, peak_bytes()]), file=replies, flush=True)


def peak_bytes() -> int:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)


class Contestant:
    """A process that calls `serve`, with the seconds of each round over the data, and the last one's predictions."""

    def __init__(self, command: Sequence[str], *, is_trained: bool) -> None:
        self.is_trained = is_trained
        self.predictions: Records = []
        self.round_seconds: list[float] = []
        self.peak_bytes = 0
        self._process: Any = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)

    def ask(self, records: Records) -> Any:
        print(json.dumps(records), file=self._process.stdin, flush=True)
        if not (reply := self._process.stdout.readline()):
            raise SystemExit(f"{' '.join(self._process.args)} failed; its error is above.")
        return json.loads(reply)

    def start_round(self) -> None:
        self.predictions = []
        self.round_seconds.append(0.0)

    def take_turn(self, records: Records) -> None:
        predictions, seconds, self.peak_bytes = self.ask(records)
        self.predictions += predictions
        self.round_seconds[-1] += seconds

    def close(self) -> None:
        self._process.communicate()
