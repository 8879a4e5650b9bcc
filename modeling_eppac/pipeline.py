"""The `relation-classification` pipeline. It is also the entry point of a bundle's remote code."""

import logging
from collections.abc import Iterable, Iterator, Mapping, Sequence
from os import PathLike
from typing import Any

import torch
from transformers import Pipeline

from .bundle import EppacModel
from .candidates import Mentions
from .cascade import EFFORTS, Cascade
from .configuration import TASK, EppacConfig
from .decoding import Decoder
from .errors import EppacError, first_line
from .queries import parse_query
from .records import Record
from .tagging import load_tagger, tag
from .windows import WindowedText

logger = logging.getLogger(__name__)

_OPTIONS = ("effort", "top_k", "threshold", "ner", "batch_size")
# Inputs are taken in chunks: large enough to sort into even batches, small enough for flat memory.
_CHUNK_RECORDS = 2_048
_CHUNK_CHARACTERS = 1_000_000
_CHUNK_PAIRS = 200_000


class EppacPipeline(Pipeline):
    """Finds the relations between the entities of a text.

    Options, given when it is made or with a call:
        effort: `"fast"` only skims, `"auto"` reads doubtful pairs again, and `"full"` reads all again.
        top_k: how many labels to return for a pair, or `None` for all.
        threshold: the lowest score to return.
        ner: finds mentions in inputs that have none: a token-classification model, by name or as a pipeline, or a
            function from a text to spans.
        batch_size: the most rows in a batch. By default, as many as suit the device.
    """

    model: EppacModel
    _load_tokenizer: Any = True
    _load_processor = _load_image_processor = _load_feature_extractor = _load_video_processor = False  # type: ignore[assignment]

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        self._reported_types: set[str | None] = {None}
        self._named_tagger: tuple[Any, Any] = (None, None)
        super().__init__(*args, **kwargs)

    @classmethod
    def from_pretrained(cls, name: str | PathLike[str], *, dtype: Any = "auto", **kwargs: Any) -> EppacPipeline:
        """Load a folder or a Hub repo. Takes `device`, the pipeline's options, and Hub options such as `revision`."""
        options = {key: kwargs.pop(key) for key in ("device", *_OPTIONS) if key in kwargs}
        model = EppacModel.from_pretrained(name, dtype=dtype, **kwargs)
        if isinstance(device := options.get("device"), str):
            try:
                model.to(device)
            except (RuntimeError, AssertionError) as error:
                raise EppacError(f"There is no device {device!r} here. Try cpu. ({first_line(error)})") from error
        return cls(model=model, tokenizer=model.load_tokenizer(), task=TASK, **options)

    def save_pretrained(self, save_directory: Any, **kwargs: Any) -> None:
        self.model.save_pretrained(save_directory)

    def push_to_hub(self, repo_id: str, **options: Any) -> str:
        """See `EppacModel.push_to_hub`."""
        return self.model.push_to_hub(repo_id, **options)

    def __call__(self, inputs: Any, **options: Any) -> Any:  # type: ignore[override]
        """One input gives a list of relations, a list gives a list of such lists, and any other iterable streams."""
        if isinstance(inputs, str | Mapping) or not isinstance(inputs, Iterable):
            return self([inputs], **options)[0]
        has_tagger = self.has_tagger(options)
        records = (parse_query(query, f"input {index}", has_tagger=has_tagger) for index, query in enumerate(inputs))
        results = (result for decoder in self._run(records, options) for result in decoder.results())
        return list(results) if isinstance(inputs, list | tuple) else results

    def has_tagger(self, options: Mapping[str, Any]) -> bool:
        """Whether a call with these options could take raw text."""
        return options.get("ner", self._preprocess_params.get("ner")) is not None

    def annotate(self, records: Iterable[Record], **options: Any) -> Iterator[dict[str, Any]]:
        """Stream the records of a prediction file."""
        for decoder in self._run(records, options):
            yield from decoder.records()

    def _run(self, records: Iterable[Record], options: dict[str, Any]) -> Iterator[Decoder]:
        batch_size = options.pop("batch_size", None) or self._batch_size
        if batch_size is not None and (not isinstance(batch_size, int) or batch_size < 1):
            raise EppacError(f"batch_size must be 1 or more, not {batch_size!r}.")
        preprocess, forward, postprocess = self._sanitize_parameters(**options)
        forward = {**self._forward_params, **forward, "batch_size": batch_size}
        if (tagger := {**self._preprocess_params, **preprocess}.get("ner")) is not None:
            # Before chunking for good, as only then is it known how many pairs a record has.
            records = (record for chunk in _in_chunks(records) for record in tag(chunk, tagger))
        for chunk in _in_chunks(records):
            yield self.run_single(chunk, {}, forward, {**self._postprocess_params, **postprocess})

    def _sanitize_parameters(self, **options: Any) -> tuple[dict[str, Any], dict[str, Any], dict[str, Any]]:
        options.pop("num_workers", None)
        if unknown := options.keys() - set(_OPTIONS):
            raise EppacError(f"Unknown option {min(unknown)!r}. The options are {', '.join(_OPTIONS)}.")
        if options.get("effort", "auto") not in EFFORTS:
            raise EppacError(f"effort must be one of {', '.join(EFFORTS)}, not {options['effort']!r}.")
        top_k, threshold = options.get("top_k"), options.get("threshold") or 0
        if top_k is not None and (not isinstance(top_k, int) or top_k < 1):
            raise EppacError(f"top_k must be 1 or more, or None for all labels, not {top_k!r}.")
        if not isinstance(threshold, int | float) or not 0 <= threshold <= 1:
            raise EppacError(f"threshold must lie between 0 and 1, not {threshold!r}.")
        forward = {"effort": options.pop("effort")} if "effort" in options else {}
        preprocess = {"ner": self._tagger_for(options.pop("ner"))} if "ner" in options else {}
        return preprocess, forward, options

    def _tagger_for(self, ner: Any) -> Any:
        if ner is None or callable(ner):
            return ner
        if self._named_tagger[0] != ner:
            self._named_tagger = ner, load_tagger(ner, self.model.device, self.model.compute_dtype)
        return self._named_tagger[1]

    def preprocess(self, records: Sequence[Record], **_: Any) -> WindowedText:  # type: ignore[override]
        schema = self.model.schema
        given = {entity.type for record in records for entity in record.entities}
        if schema.types and (unknown := given - self._reported_types - schema.type_ids.keys()):
            self._reported_types |= unknown
            message = "The model does not know the types %s, so it types those entities itself. It knows %s."
            logger.warning(message, sorted(map(str, unknown)), schema.types)
        mentions = Mentions(records)
        pairs = mentions.candidate_pairs(schema.sentence_reach)
        return WindowedText(mentions, pairs, self.tokenizer, schema.sentence_reach, self.model.config.window_length)

    def get_inference_context(self) -> Any:
        return torch.inference_mode

    def _forward(self, text: WindowedText, effort: str = "auto", batch_size: int | None = None) -> Cascade:  # type: ignore[override]
        cascade = Cascade(self.model, text, effort, batch_size)
        cascade.run()
        return cascade

    def postprocess(self, cascade: Cascade, top_k: int | None = 1, threshold: float | None = None) -> Decoder:  # type: ignore[override]
        return Decoder(cascade, top_k, threshold or 0.0)


def _in_chunks(records: Iterable[Record]) -> Iterator[list[Record]]:
    chunk: list[Record] = []
    characters = pairs = 0
    try:
        for record in records:
            chunk.append(record)
            characters += len(record.text)
            pairs += len(record.entities) ** 2 if record.pairs is None else len(record.pairs)
            if len(chunk) >= _CHUNK_RECORDS or characters >= _CHUNK_CHARACTERS or pairs >= _CHUNK_PAIRS:
                yield chunk
                chunk, characters, pairs = [], 0, 0
    except EppacError:
        # A stream still gets its results up to the bad input.
        if chunk:
            yield chunk
        raise
    if chunk:
        yield chunk


__all__ = ["EppacConfig", "EppacModel", "EppacPipeline"]
