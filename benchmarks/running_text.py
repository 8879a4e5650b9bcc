"""Scores a model on text as users have it: sentences joined into documents, and with mentions found by a tagger."""

from argparse import ArgumentParser
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from eppac.reading import read_records
from eppac_training.evaluation import evaluate_pipeline
from eppac_training.metric import score_predictions
from modeling_eppac import EppacPipeline
from modeling_eppac.records import Record, Relation


def join(records: Sequence[Record]) -> Record:
    """One document, with a space between the texts. Every pair is a candidate."""
    document = Record("", [])
    for record in records:
        shift, first = len(document.text), len(document.entities)
        document.text += record.text + " "
        document.entities += [replace(each, start=each.start + shift, end=each.end + shift) for each in record.entities]
        document.relations += [Relation(first + r.subject, first + r.object, r.label) for r in record.relations]
    return document


def end_to_end_scores(classify: EppacPipeline, records: Sequence[Record], ner: Any) -> dict[str, Any]:
    """A relation is right if its label and both its spans are exactly the gold ones."""
    gold, predictions = [], []
    tagged = classify.annotate([Record(record.text, []) for record in records], ner=ner)
    for both in zip((record.to_dict() for record in records), tagged, strict=True):
        spans = sorted({(entity["start"], entity["end"]) for each in both for entity in each["entities"]})
        gold.append(_renumber(both[0], spans))
        predictions.append(_renumber(both[1], spans))
    return score_predictions(gold, predictions)


def _renumber(record: dict[str, Any], spans: list[tuple[int, int]]) -> dict[str, Any]:
    index = [spans.index((entity["start"], entity["end"])) for entity in record["entities"]]
    return {
        "text": record["text"],
        "entities": [{"start": start, "end": end} for start, end in spans],
        "relations": [r | {"subject": index[r["subject"]], "object": index[r["object"]]} for r in record["relations"]],
    }


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("bundle")
    parser.add_argument("data", help="labelled sentences")
    parser.add_argument("--ner", default="dslim/bert-base-NER")
    arguments = parser.parse_args()
    classify, records = EppacPipeline.from_pretrained(arguments.bundle), read_records(arguments.data)
    documents = [join(records[start : start + 10]) for start in range(0, len(records), 10)]
    for name, scores in {
        "sentences": evaluate_pipeline(classify, records),
        "ten sentences to a document": evaluate_pipeline(classify, documents),
        f"mentions from {arguments.ner}": end_to_end_scores(classify, records, arguments.ner),
    }.items():
        print(f"{name}:", ", ".join(f"{key} {100 * scores[key]:.1f}" for key in ("precision", "recall", "f1")))


if __name__ == "__main__":
    main()
