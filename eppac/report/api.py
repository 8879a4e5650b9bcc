"""The report and the notebook view from Python. What is slow to import is imported when it is needed."""

import logging
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from html import escape
from pathlib import Path
from typing import Any

from eppac.api import raise_if_bad
from eppac.formats.options import StrPath
from eppac.formats.rows import source_name
from eppac.keywords import open_model
from eppac.messages import abridge
from eppac.reading import ReadOptions, Source, scan_records, stream_records
from modeling_eppac.errors import EppacError
from modeling_eppac.records import Record, parse_record
lazy from eppac.report.findings import Findings
lazy from eppac.report.page import render_report, render_view
lazy from modeling_eppac import EppacPipeline
lazy from modeling_eppac.queries import parse_query

logger = logging.getLogger(__name__)


def build_report(
    model: StrPath | EppacPipeline,
    data: Source,
    *,
    given_types: bool = False,
    unlabelled: bool = False,
    **options: Any,
) -> str:
    """The HTML of `eppac report`. The other options are as for `eppac.evaluate`."""
    classify, reading, options = open_model(model, options)
    records = _read(data, reading, unlabelled)
    # A report gets passed around, so it does not hold its author's paths.
    names = [Path(name).name for name in (classify.model.source, source_name(data))]
    return render_report(Findings(classify, records, given_types, options), *names)


@dataclass(repr=False)
class SentenceView:
    """A page that a notebook shows in a frame of its own, where the notebook's styles do not reach."""

    html: str

    def _repr_html_(self) -> str:
        style = "width: 100%; height: 400px; border: 0"
        return f'<iframe title="Relations" style="{style}" srcdoc="{escape(self.html)}"></iframe>'


def show(model: StrPath | EppacPipeline, inputs: Any, *, given_types: bool = False, **options: Any) -> SentenceView:
    """Draw the answers to one or many of the pipeline's inputs, beside their gold relations if they have any."""

    def parse(query: Any, place: str) -> Record:
        if isinstance(query, Mapping) and query.get("relations"):
            return parse_record(query, place)
        return parse_query(query, place, has_tagger=has_tagger)

    classify, _, options = open_model(model, options)
    has_tagger = classify.has_tagger(options)
    queries = [inputs] if isinstance(inputs, str | Mapping) or not isinstance(inputs, Iterable) else inputs
    records = [parse(query, f"input {index}") for index, query in enumerate(queries)]
    return SentenceView(render_view(Findings(classify, records, given_types, options)))


def _read(data: Source, options: ReadOptions, unlabelled: bool) -> list[Record]:
    if not unlabelled:
        records, errors = scan_records(data, options)
        if not errors:
            return records
        # Some bad rows among good ones are a mistake to mend. Data with no good row may just have no labels,
        # which a second read shows, where one is possible.
        if records or isinstance(data, Iterator) or data == "-":
            raise EppacError(f"{abridge(errors)}\nIf the data has no labels, pass --unlabelled.")
    records = [raise_if_bad(row) for row in stream_records(data, options)]
    if not records:
        raise EppacError(f"{source_name(data)}: found no records to read.")
    if not unlabelled:
        logger.warning("The report has no scores, as no row could be read with its labels. %s", errors[0])
    return records
