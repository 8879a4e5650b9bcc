"""Flair's RelationClassifier, for `benchmarks.speed --flair`. Run this with the Python of an environment with Flair.

python -m benchmarks.flair_peer train ENCODER CORPUS OUTPUT     writes OUTPUT/best-model.pt
"""

import json
import re
import sys
from collections.abc import Callable
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Any

import flair
import torch
from flair.data import Corpus, Dictionary, Relation, Sentence
from flair.embeddings import TransformerDocumentEmbeddings
from flair.models import RelationClassifier
from flair.models.relation_classifier_model import EntityMarker
from flair.trainers import ModelTrainer

from benchmarks.turns import Records, serve


def to_sentence(record: dict[str, Any]) -> tuple[Any, list[Any]]:
    """A sentence whose tokens end at white space and at mentions, and its spans."""
    text, entities = record["text"], record["entities"]
    cuts = {place for word in re.finditer(r"\S+", text) for place in word.span()}
    cuts |= {entity[side] for entity in entities for side in ("start", "end")}
    tokens = [(start, end) for start, end in pairwise(sorted(cuts)) if text[start:end].strip()]
    sentence, spans = Sentence([text[start:end] for start, end in tokens]), []
    for entity in entities:
        inside = [index for index, (start, _) in enumerate(tokens) if entity["start"] <= start < entity["end"]]
        spans.append(sentence[inside[0] : inside[-1] + 1])
        spans[-1].add_label("ner", "entity")
    for relation in record.get("relations", ()):
        Relation(spans[relation["subject"]], spans[relation["object"]]).add_label("relation", relation["label"])
    return sentence, spans


def new_classifier(encoder: str, labels: Any) -> Any:
    embeddings = TransformerDocumentEmbeddings(encoder, fine_tune=True)
    return RelationClassifier(embeddings, labels, "relation", "ner", encoding_strategy=EntityMarker())


def train(encoder: str, folder: str, output: str, epochs: str = "6") -> None:
    corpus = Corpus(
        *(
            [to_sentence(json.loads(line))[0] for line in Path(folder, f"{name}.jsonl").read_bytes().splitlines()]
            for name in ("train", "dev")
        ),
        sample_missing_splits=False,
    )
    model = new_classifier(encoder, corpus.make_label_dictionary("relation", add_unk=False))
    ModelTrainer(model, model.transform_corpus(corpus)).fine_tune(
        output, learning_rate=3e-5, mini_batch_size=32, max_epochs=int(epochs), use_final_model_for_eval=False
    )


def load(name: str, dtype: str) -> Callable[[Records], Records]:
    # Untrained, it finds nothing, and so spends no time on writing results.
    negative = Dictionary(add_unk=False)
    negative.add_item("O")
    model = RelationClassifier.load(name) if Path(name).is_file() else new_classifier(name, negative)
    has_bf16 = torch.cuda.is_bf16_supported() if flair.device.type == "cuda" else torch.cpu._is_avx512_bf16_supported()
    is_bf16 = dtype == "bfloat16" or (dtype == "auto" and has_bf16)
    model.eval().to(torch.bfloat16 if is_bf16 else torch.float32)

    def predict(records: Records) -> Records:
        converted = [to_sentence(record) for record in records]
        with torch.autocast(flair.device.type, torch.bfloat16, enabled=is_bf16):
            model.predict([sentence for sentence, _ in converted], mini_batch_size=32)
        return [record | {"relations": _found(*each)} for record, each in zip(records, converted, strict=True)]

    return predict


def _found(sentence: Any, spans: list[Any]) -> list[dict[str, Any]]:
    index = {id(span): number for number, span in enumerate(spans)}
    return [
        {"subject": index[id(relation.first)], "object": index[id(relation.second)], "label": relation.tag}
        for relation in sentence.get_relations("relation")
    ]


if __name__ == "__main__":
    if sys.argv[1] == "train":
        train(*sys.argv[2:])
    else:
        serve(partial(load, *sys.argv[2:]))
