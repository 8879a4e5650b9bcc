"""`eppac predict`."""

import gc
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain, islice
from pathlib import Path

from eppac.commands.model_options import add_model_arguments, model_options, quieten_libraries
from eppac.commands.read_options import SOURCE_HELP, add_read_arguments, read_options
from eppac.corpus.blocks import BLOCK_RECORDS, in_blocks
from eppac.corpus.destination import Destination
from eppac.corpus.identity import describe_model
from eppac.corpus.piped_job import PipedJob
from eppac.corpus.progress import with_progress
from eppac.corpus.ranks import Rank
from eppac.corpus.saved_job import SavedJob
from eppac.corpus.writers import WRITERS
from eppac.formats.plain_text import TEXT_UNITS
from eppac.reading import stream_records
from modeling_eppac.errors import EppacError
from modeling_eppac.records import Record
lazy from modeling_eppac import EppacPipeline


def add_arguments(parser: ArgumentParser) -> None:
    add_model_arguments(parser)
    add = parser.add_argument
    add("sources", metavar="FILE", nargs="+", help=f"{SOURCE_HELP}; with --ner also a text file or a folder of them")
    add("--output", type=Path, metavar="OUT", help="a new file; after a kill, the same command continues it")
    add(
        "--output-format",
        choices=list(WRITERS),
        help="records, a table of triples, or a graph (default: by the ending of OUT, or jsonl on stdout)",
    )
    add("--rejects", type=Path, metavar="PATH", help="write bad rows to this new file and carry on (default: stop)")
    add("--ner", metavar="TAGGER", help="a token-classification model that finds entities where the input has none")
    add("--text-unit", choices=TEXT_UNITS, help="read plain text, with a record for each of these (default: paragraph)")
    add(
        "--block-size",
        type=int,
        default=BLOCK_RECORDS,
        metavar="N",
        help="the most records that are answered and saved together (default: %(default)s)",
    )
    add_read_arguments(parser)


def run(arguments: Namespace) -> None:
    rank = Rank.from_environment()
    sources, block_size = arguments.sources, arguments.block_size
    destination = Destination.choose(sources, arguments.output, arguments.rejects, arguments.output_format)
    if block_size < 1:
        raise EppacError(f"--block-size must be 1 or more, not {block_size}.")
    if rank.count > 1 and (destination.output is None or "-" in sources):
        raise EppacError(f"{rank.count} processes cannot share stdin or stdout. Name an input file and an --output.")
    job = SavedJob(destination.output, destination, rank) if destination.output else PipedJob(destination)
    rows = _open_sources(arguments)

    quieten_libraries()
    options = model_options(arguments) | {"ner": arguments.ner, "device": rank.device(arguments.device)}
    classify = EppacPipeline.from_pretrained(arguments.model, **options)
    blocks = in_blocks(rows, block_size, may_reject=destination.rejects is not None)
    blocks = with_progress(blocks, sources, is_shown=rank.index == 0)
    with _libraries_left_uncollected():
        if isinstance(job, SavedJob):
            names = " ".join(Path(source).name for source in sources)
            settings = {"input": names, **describe_model(classify, options), "--block-size": block_size}
            tally = job.run(blocks, classify.annotate, settings)
        else:
            tally = job.run(blocks, classify.annotate)
    waiting = f"Process {rank.index} of {rank.count} is done. The last to finish writes {destination.output}."
    print(tally or waiting, file=sys.stderr)


@contextmanager
def _libraries_left_uncollected() -> Iterator[None]:
    """Or each full garbage collection would walk all the objects of torch and transformers."""
    gc.freeze()
    try:
        yield
    finally:
        gc.unfreeze()  # Triton reports what is left at exit as leaks.


def _open_sources(arguments: Namespace) -> Iterator[Record | EppacError]:
    """Reads one row at once, so that a wrong name or a missing --ner shows before the model loads."""
    options, has_tagger = read_options(arguments), arguments.ner is not None
    rows = chain.from_iterable(stream_records(source, options, has_tagger=has_tagger) for source in arguments.sources)
    return chain(list(islice(rows, 1)), rows)
