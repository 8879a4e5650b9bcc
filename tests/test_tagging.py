import re

import pytest
import tiny
from transformers import pipeline

from modeling_eppac import EppacError
from modeling_eppac.records import parse_record

TEXT = "Mira joined Tolvex. Nimra is based in Oslo."
EXPECTED = [("Mira", "works_for", "Tolvex"), ("Nimra", "based_in", "Oslo")]


def find_names(text):
    return [match.span() for match in re.finditer("|".join(tiny.NAMES), text)]


def named(results):
    return [(item["subject"]["text"], item["label"], item["object"]["text"]) for item in results]


def test_a_name_a_pipeline_or_a_function_finds_the_mentions(classify, tagger):
    def with_foreign_types(text):
        return [{"start": start, "end": end, "type": "place"} for start, end in find_names(text)]

    for ner in (tagger, pipeline("token-classification", model=tagger), find_names, with_foreign_types):
        results = classify([TEXT, "", "It was so.", {"text": TEXT}], ner=ner)
        assert list(map(named, results)) == [EXPECTED, [], [], EXPECTED]


def test_text_longer_than_the_taggers_window_is_covered(shared_bundle, tagger):
    text = f"Mira {tiny.FILLER}Tolvex {tiny.FILLER}Oslo. {TEXT}"
    (prediction,) = tiny.load(shared_bundle, ner=tagger).annotate(
        [parse_record({"text": text, "entities": [], "page": 3})]
    )
    assert [(entity["start"], entity["end"]) for entity in prediction["entities"]] == find_names(text)
    assert prediction["page"] == 3


def test_given_entities_are_kept(shared_bundle):
    assert named(tiny.load(shared_bundle, ner=find_names)(tiny.RECORDS[1])) == [("Omar", "works_for", "Nimra")]


def test_a_bad_tagger_gets_a_message(shared_bundle, encoder):
    classify = tiny.load(shared_bundle)
    for ner, message in [
        (str(encoder), "not a token-classification model"),
        ("nobody/nothing", "cannot be loaded"),
        (lambda text: None, "must return spans"),
        (lambda text: [(0, 500)], r"as tagged by ner: entity 0 has the span \(0, 500\)"),
    ]:
        with pytest.raises(EppacError, match=message):
            classify(TEXT, ner=ner)
