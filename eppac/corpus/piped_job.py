"""A job that writes to stdout as it goes. It keeps nothing, so it cannot be continued."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from typing import Any, BinaryIO

from eppac.corpus.blocks import Annotate, Block, answer
from eppac.corpus.destination import Destination, refuse_existing
from eppac.corpus.tally import Tally
from eppac.corpus.writers import WRITERS, write_records
from modeling_eppac.errors import EppacError


class PipedJob:
    def __init__(self, destination: Destination) -> None:
        refuse_existing(destination.rejects)
        if destination.format == "parquet" and sys.stdout.isatty():
            raise EppacError("Parquet cannot be shown in a terminal. Add --output triples.parquet.")
        self._destination = destination
        self._tally = Tally()

    def run(self, blocks: Iterable[Block], annotate: Annotate) -> Tally:
        path = self._destination.rejects
        with path.open("xb") if path else nullcontext() as rejects:
            WRITERS[self._destination.format](self._predictions(blocks, annotate, rejects), sys.stdout.buffer)
        sys.stdout.flush()
        return self._tally

    def _predictions(
        self, blocks: Iterable[Block], annotate: Annotate, rejects: BinaryIO | None
    ) -> Iterator[dict[str, Any]]:
        for block in blocks:
            answers = answer(block, annotate, may_reject=rejects is not None)
            self._tally.add(answers)
            if rejects:
                write_records(answers.rejects, rejects)
            yield from answers.predictions
            sys.stdout.flush()
