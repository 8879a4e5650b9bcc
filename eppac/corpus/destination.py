"""Where a job's results go, and the checks that keep them from landing on anything else."""

import os
import stat
import sys
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from eppac.corpus.writers import WRITERS
from modeling_eppac.errors import EppacError

_FORMAT_OF_SUFFIX = {"": "jsonl", ".json": "jsonl", ".ndjson": "jsonl"} | {f".{name}": name for name in WRITERS}


@dataclass(frozen=True)
class Destination:
    """With no `output`, results go to stdout. With no `rejects`, a bad row stops the job."""

    output: Path | None
    rejects: Path | None
    format: str

    @classmethod
    def choose(
        cls, sources: Sequence[str], output: Path | None, rejects: Path | None, format_name: str | None
    ) -> Destination:
        output = None if output == Path("-") else output
        format_name = format_name or _FORMAT_OF_SUFFIX.get(output.suffix.lower() if output else "")
        inputs = [status for source in sources if (status := _regular_file(sys.stdin if source == "-" else source))]
        for target in filter(None, (output or sys.stdout, rejects)):
            if (status := _regular_file(target)) and any(os.path.samestat(status, other) for other in inputs):
                raise EppacError(f"{target.name} is also the input. Write to another file.")
        for path in filter(None, (output, rejects)):
            if not path.parent.is_dir() or (path.exists() and not path.is_file()):
                raise EppacError(f"{path}: name a regular file in a folder that exists.")
        if output and rejects and output.resolve() == rejects.resolve():
            raise EppacError(f"--output and --rejects both name {output}. Give each a file of its own.")
        if format_name is None:
            raise EppacError(f"{output}: end the name in .{', .'.join(WRITERS)}, or choose with --output-format.")
        return cls(output, rejects, format_name)


def refuse_existing(path: Path | None) -> None:
    if path and os.path.lexists(path):
        raise EppacError(f"{path} exists, and is never overwritten. Delete it, or choose another name.")


def _regular_file(file: object) -> os.stat_result | None:
    with suppress(OSError, ValueError):
        status = os.stat(file.fileno() if hasattr(file, "fileno") else str(file))  # noqa: PTH116
        return status if stat.S_ISREG(status.st_mode) else None
    return None
