"""Scores a model on text as users have it: sentences joined into documents, and with mentions found by a tagger."""

from argparse import ArgumentParser
from collections.abc import Sequence
from typing import Any

from eppac.reading import read_records
from eppac_training.evaluation import evaluate_pipeline
from eppac_training.metric import score_predictions
from eppac_training.run_ons import join
from modeling_eppac import EppacPipeline
from modeling_eppac.records import Record

Span = tuple[int, int]


def end_to_end_scores(records: Sequence[Record], tagged: Sequence[dict[str, Any]], *, exact: bool) -> dict[str, Any]:
    """A relation needs the gold label and the gold spans: exactly, or else as those that its spans overlap most."""
    gold, predictions = [], []
    for record, prediction in zip(records, tagged, strict=True):
        wanted = [(entity.start, entity.end) for entity in record.entities]
        found = [(entity["start"], entity["end"]) for entity in prediction["entities"]]
        if not exact:
            found = [_most_overlapped(span, wanted) for span in found]
        spans = sorted({*wanted, *found})
        gold.append(_renumber(record.to_dict(), wanted, spans))
        predictions.append(_renumber(prediction, found, spans))
    return score_predictions(gold, predictions)


def _most_overlapped(span: Span, others: list[Span]) -> Span:
    overlaps = {other: min(span[1], other[1]) - max(span[0], other[0]) for other in others}
    return max((other for other in others if overlaps[other] > 0), key=overlaps.__getitem__, default=span)


def _renumber(record: dict[str, Any], own: list[Span], spans: list[Span]) -> dict[str, Any]:
    index = [spans.index(span) for span in own]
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
    tagged = list(classify.annotate([Record(record.text, []) for record in records], ner=arguments.ner))
    for name, scores in {
        "sentences": evaluate_pipeline(classify, records),
        "ten sentences to a document": evaluate_pipeline(classify, documents),
        "tagged mentions, exact spans": end_to_end_scores(records, tagged, exact=True),
        "tagged mentions, overlapping spans": end_to_end_scores(records, tagged, exact=False),
    }.items():
        print(f"{name}:", ", ".join(f"{key} {100 * scores[key]:.1f}" for key in ("precision", "recall", "f1")))


if __name__ == "__main__":
    main()
