"""The folder beside a job's output that holds its finished work, laid out so that a kill at any point loses none.

OUT.job/000017.block    a header line, the block's predictions, then its rejects; it appears by one rename
OUT.job/receipt.json    the settings and the files that were made, written just before those get their names
OUT.job/*.lock, *.draft
"""

import json
import os
import re
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

from filelock import FileLock, Timeout

from eppac.corpus.blocks import Answers
from eppac.formats.json_lines import json_line
from modeling_eppac.errors import EppacError

_OWN_FILE = re.compile(
    r"\d+\.block|receipt\.json|(rank-\d+|merge)\.lock|(rank-\d+|output|rejects)\.draft|\.nfs.*|\.DS_Store"
)


class JobFolder:
    def __init__(self, output: Path, rank: int) -> None:
        self.path = output.with_name(f"{output.name}.job")
        self._rank = rank
        self._receipt = self.path / "receipt.json"
        if self.path.exists() and not (
            self.path.is_dir() and all(_OWN_FILE.fullmatch(file.name) for file in self.path.iterdir())
        ):
            raise EppacError(f"{self.path} is in the way, and no job made it. Move it, or choose another --output.")

    @contextmanager
    def claimed(self, *, remove_if_unused: bool) -> Iterator[None]:
        """The system frees the lock of a process that dies, so a kill leaves none behind."""
        try:
            lock = FileLock(self.path / f"rank-{self._rank}.lock").acquire(blocking=False)
        except Timeout:
            raise EppacError(f"Another process is working in {self.path}. Let it finish, or stop it.") from None
        try:
            with lock:
                yield
        finally:
            if remove_if_unused and not (self.block_numbers() or self.receipt()):
                self.remove()

    def merging(self) -> FileLock:
        return FileLock(self.path / "merge.lock")

    def block_numbers(self) -> list[int]:
        return sorted(int(file.stem) for file in self.path.glob("*.block"))

    def block_file(self, number: int) -> Path:
        return self.path / f"{number:06}.block"

    def header(self, number: int) -> dict[str, Any] | None:
        """`None` if the block is not done."""
        try:
            return next(self._lines(number))
        except FileNotFoundError:
            return None

    def save(self, number: int, answers: Answers, header: Mapping[str, Any]) -> None:
        counts = {"read": answers.read, "answered": len(answers.predictions)}
        self._write(self.block_file(number), [{**header, **counts}, *answers.predictions, *answers.rejects])

    def load(self, number: int) -> Answers:
        header, *rows = self._lines(number)
        if len(rows) != header["read"]:
            raise self._damaged(number)
        return Answers(header["read"], rows[: header["answered"]], rows[header["answered"] :])

    @contextmanager
    def draft(self, name: str) -> Iterator[BinaryIO]:
        with self.draft_file(name).open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())  # Or a power cut could leave the name without the content.

    def draft_file(self, name: str) -> Path:
        return self.path / f"{name}.draft"

    def receipt(self) -> dict[str, Any]:
        return json.loads(self._receipt.read_bytes()) if self._receipt.exists() else {}

    def save_receipt(self, receipt: Mapping[str, Any]) -> None:
        self._write(self._receipt, [receipt])

    def remove_blocks(self) -> None:
        for number in self.block_numbers():
            self.block_file(number).unlink()

    def remove(self) -> None:
        shutil.rmtree(self.path)

    def _write(self, target: Path, values: list[Any]) -> None:
        with self.draft(f"rank-{self._rank}") as file:
            file.writelines(map(json_line, values))
        self.draft_file(f"rank-{self._rank}").replace(target)

    def _lines(self, number: int) -> Iterator[Any]:
        with self.block_file(number).open("rb") as file:
            try:
                yield json.loads(file.readline())
                yield from map(json.loads, file)
            except ValueError:
                raise self._damaged(number) from None

    def _damaged(self, number: int) -> EppacError:
        return EppacError(f"{self.block_file(number)} is damaged. Delete it, and run the command again.")
