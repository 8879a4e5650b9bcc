"""Finds mentions in raw text with the caller's tagger. Its labels are ignored, as our typers type the mentions."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch
from transformers import AutoConfig, TokenClassificationPipeline, pipeline

from .errors import EppacError, first_line
from .records import Record, parse_record
from .sentences import sentence_starts

_BATCH_SIZES = {"cpu": 16}
_ACCELERATOR_BATCH_SIZE = 128


def load_tagger(ner: Any, device: torch.device, dtype: torch.dtype) -> Any:
    """The token-classification pipeline of this name, loaded without trusting any code that it brings."""
    if not isinstance(ner, str | Path):
        raise EppacError(f"ner must be a model's name, a token-classification pipeline or a function, not {ner!r:.60}.")
    try:
        architectures = AutoConfig.from_pretrained(ner, trust_remote_code=False).architectures or ()
    except (OSError, ValueError) as error:
        raise EppacError(f"The tagger {ner} cannot be loaded. Check its name. ({first_line(error)})") from error
    # Any other model would be given a random head, and find random mentions.
    if not any(name.endswith("ForTokenClassification") for name in architectures):
        raise EppacError(f"{ner} is not a token-classification model. Choose one such as dslim/bert-base-NER.")
    dtype = dtype if dtype.is_floating_point else torch.float32
    return pipeline("token-classification", model=str(ner), device=device, dtype=dtype, trust_remote_code=False)


def tag(records: Sequence[Record], tagger: Any) -> list[Record]:
    """Give entities to the records that have none."""
    texts = list({record.text: None for record in records if not record.entities and record.text.strip()})
    if isinstance(tagger, TokenClassificationPipeline):
        found = _run_pipeline(tagger, texts)
    else:
        found = {text: tagger(text) for text in texts}
    return [record if record.entities else _with_spans(record, found.get(record.text, [])) for record in records]


def _run_pipeline(tagger: Any, texts: list[str]) -> dict[str, list[tuple[int, int]]]:
    """Sentence by sentence and sorted by length, which keeps rows short and batches even."""
    sentences = []
    for text in texts:
        starts = sentence_starts(text)
        sentences += [(text, start, text[start:end]) for start, end in zip(starts, [*starts[1:], None], strict=True)]
    sentences = sorted((each for each in sentences if each[2].strip()), key=lambda each: len(each[2]))
    found: dict[str, list[tuple[int, int]]] = {text: [] for text in texts}
    if not sentences:
        return found
    # A tokenizer that states no limit would never split a long sentence.
    positions = getattr(tagger.model.config, "max_position_embeddings", 512)
    if tagger.tokenizer.model_max_length > positions:
        tagger.tokenizer.model_max_length = positions - 2
    chosen = tagger._postprocess_params.get("aggregation_strategy", "none")
    results = tagger(
        [sentence for _, _, sentence in sentences],
        aggregation_strategy="first" if chosen == "none" else chosen,
        stride=tagger.tokenizer.model_max_length // 4,
        batch_size=_BATCH_SIZES.get(tagger.device.type, _ACCELERATOR_BATCH_SIZE),
    )
    for (text, start, _), mentions in zip(sentences, results, strict=True):
        spans = ((start + mention["start"], start + mention["end"]) for mention in mentions)
        found[text] += [span for span in spans if text[slice(*span)].strip()]
    return {text: sorted(spans) for text, spans in found.items()}


def _with_spans(record: Record, spans: Any) -> Record:
    place = f"{record.place}, as tagged by ner"
    if not isinstance(spans, Iterable):
        raise EppacError(f"{place}: the function must return spans, such as [(0, 4)], not {spans!r:.60}.")
    entities = parse_record({"text": record.text, "entities": [_as_entity(span) for span in spans]}, place).entities
    return replace(record, entities=[replace(e, extra={"text": record.text[e.start : e.end]}) for e in entities])


def _as_entity(span: Any) -> Any:
    if isinstance(span, Mapping):
        return {"start": span.get("start"), "end": span.get("end")}
    if hasattr(span, "start_char"):  # spaCy and Stanza
        return {"start": span.start_char, "end": span.end_char}
    return {"start": span[0], "end": span[1]} if isinstance(span, list | tuple) and len(span) >= 2 else span
