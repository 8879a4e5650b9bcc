"""The progress bar."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from tqdm import tqdm

from eppac.corpus.blocks import Block

_SECONDS_BETWEEN_LOG_LINES = 30


def with_progress(blocks: Iterable[Block], sources: Sequence[str], *, is_shown: bool = True) -> Iterator[Block]:
    """A block counts once the next one is asked for, which is when it has been dealt with."""
    counts = [_count_rows(Path(source)) for source in sources] if is_shown else []
    pause = 0 if sys.stderr.isatty() else _SECONDS_BETWEEN_LOG_LINES
    total = sum(counts) if all(counts) else None
    bar = tqdm(total=total, unit=" records", mininterval=pause or 0.1, delay=pause, miniters=1, disable=not is_shown)
    with bar:
        for block in blocks:
            yield block
            bar.update(len(block.rows))


def _count_rows(path: Path) -> int:
    """An estimate, or 0 where it would take a second reading of the rows."""
    if path.suffix.lower() != ".jsonl" or not path.is_file():
        return 0
    with path.open("rb") as file:
        return sum(not line.isspace() for line in file)
