"""A job that saves each block, so that it can be shared among processes and continued after a kill."""

import logging
import os
import shutil
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

from eppac.corpus.blocks import Annotate, Block, answer, stopped_by
from eppac.corpus.destination import Destination, refuse_existing
from eppac.corpus.identity import digest_files
from eppac.corpus.job_folder import JobFolder
from eppac.corpus.ranks import Rank
from eppac.corpus.tally import Tally
from eppac.corpus.writers import WRITERS, write_records
from modeling_eppac.errors import EppacError

logger = logging.getLogger(__name__)


class SavedJob:
    """Every process reads all the input and answers its own blocks. The last to finish joins them into the output."""

    def __init__(self, output: Path, destination: Destination, rank: Rank) -> None:
        self._output, self._rejects, self._format = output, destination.rejects, destination.format
        self._rank = rank
        self._folder = JobFolder(output, rank.index)
        # The output comes last, so that once it is there, all is.
        self._files = ({"rejects": self._rejects} if self._rejects else {}) | {"output": output}
        self._refuse_files_of_others()

    def run(self, blocks: Iterable[Block], annotate: Annotate, settings: Mapping[str, Any]) -> Tally | None:
        """Gives the tally of the whole job, or `None` if other processes have yet to finish."""
        is_alone = self._rank.count == 1
        with self._folder.claimed(remove_if_unused=is_alone):
            if done := self._folder.block_numbers():
                self._header(done[0], settings)
                logger.info("Continuing from the %s finished block(s) in %s.", f"{len(done):,}", self._folder.path)
            digests = [self._work_on(block, annotate, settings) for block in blocks]
            with self._folder.merging():
                tally = self._finish(digests, settings)
        # Among several processes one may start after the job is done. It then needs the receipt.
        if is_alone and tally:
            self._folder.remove()
        return tally

    def _work_on(self, block: Block, annotate: Annotate, settings: Mapping[str, Any]) -> str:
        digest = block.digest()
        if not block.is_whole:
            return digest
        if header := self._header(block.number, settings):
            self._check_input(block.number, header["input"], digest)
        elif self._rank.owns(block.number) and not self._output.exists():
            answers = answer(block, annotate, may_reject=self._rejects is not None)
            self._folder.save(block.number, answers, {"settings": settings, "input": digest})
        return digest

    def _finish(self, digests: list[str], settings: Mapping[str, Any]) -> Tally | None:
        job = {"settings": settings, "format": self._format, "input": digests}
        if not self._output.exists():
            done = self._folder.block_numbers()
            for number in done:
                expected = digests[number] if number < len(digests) else None
                self._check_input(number, (self._header(number, settings) or {}).get("input"), expected)
            if len(done) < len(digests):
                return None
            self._merge(done, job)
        receipt = self._folder.receipt()
        if receipt.get("job") != job:
            refuse_existing(self._output)
        self._folder.remove_blocks()
        return Tally(**receipt["tally"])

    def _merge(self, numbers: list[int], job: Mapping[str, Any]) -> None:
        tally = Tally()
        with self._folder.draft("output") as output, self._folder.draft("rejects") as rejects:

            def predictions() -> Iterator[dict[str, Any]]:
                for answers in map(self._folder.load, numbers):
                    if answers.rejects and not self._rejects:
                        raise stopped_by(answers.rejects[0]["error"])
                    tally.add(answers)
                    write_records(answers.rejects, rejects)
                    yield from answers.predictions

            WRITERS[self._format](predictions(), output)
        self._refuse_files_of_others()
        made = {name: digest_files([self._folder.draft_file(name)]) for name in self._files}
        self._folder.save_receipt({"job": job, "files": made, "tally": asdict(tally)})
        for name, path in self._files.items():
            shutil.move(self._folder.draft_file(name), path)

    def _refuse_files_of_others(self) -> None:
        for name, path in reversed(self._files.items()):
            # The receipt is read second, as another process writes it before the file.
            if os.path.lexists(path):
                made = self._folder.receipt().get("files", {}).get(name)
                if made is None or not path.is_file() or made != digest_files([path]):
                    refuse_existing(path)

    def _header(self, number: int, settings: Mapping[str, Any]) -> dict[str, Any] | None:
        """The header of a block that is done, which must have been done with these settings."""
        header = self._folder.header(number)
        if header is None:
            return None
        for name, value in settings.items():
            if (saved := header["settings"].get(name)) != value:
                raise EppacError(
                    f"{self._output} was started with another {name}: {saved}, and now it is {value}. "
                    f"Go back to that, or delete {self._folder.path} to start again."
                )
        return header

    def _check_input(self, number: int, saved: str | None, digest: str | None) -> None:
        if saved != digest:
            raise EppacError(
                f"{self._output} was started with another input: the rows of {self._folder.block_file(number)} have "
                "changed. Restore them and the flags that read them, or delete that block and those after it."
            )
