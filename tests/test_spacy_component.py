import pickle
import shutil
import subprocess
import sys

import pytest

from eppac import EppacError

spacy = pytest.importorskip("spacy")

NAMES = {"Mira": "PERSON", "Omar": "PERSON", "Tolvex": "ORG", "Nimra": "ORG", "Oslo": "GPE", "Monday": "DATE"}
TEXTS = ["Mira joined Tolvex.", "", "Nothing happened.", "Omar of Oslo joined Tolvex.", "Nimra hired Mira."]
TRIPLES = [
    {("Mira", "works_for", "Tolvex")},
    set(),
    set(),
    {("Omar", "lives_in", "Oslo"), ("Omar", "works_for", "Tolvex")},
    {("Mira", "works_for", "Nimra")},
]


def make_nlp(bundle, **config):
    nlp = spacy.blank("en")
    nlp.add_pipe("entity_ruler").add_patterns([{"label": label, "pattern": name} for name, label in NAMES.items()])
    nlp.add_pipe("eppac", config={"model": str(bundle), "dtype": "float32", **config})
    return nlp


def triples(doc):
    return {
        (doc.ents[each["subject"]["index"]].text, each["label"], doc.ents[each["object"]["index"]].text)
        for each in doc._.relations
    }


def test_relations_are_found_between_entities_whose_labels_the_model_does_not_know(bundle):
    nlp = make_nlp(bundle)
    assert [triples(nlp(text)) for text in TEXTS] == TRIPLES
    assert nlp(TEXTS[0])._.relations[0]["object"]["type"] == "organization"


def test_pipe_asks_the_model_once_for_each_batch(shared_bundle, monkeypatch):
    nlp = make_nlp(shared_bundle)
    classify, sizes = nlp.get_pipe("eppac").classify, []
    preprocess = classify.preprocess
    monkeypatch.setattr(classify, "preprocess", lambda records: sizes.append(len(records)) or preprocess(records))
    assert [triples(doc) for doc in nlp.pipe(iter(TEXTS), batch_size=3)] == TRIPLES
    assert sizes == [3, 2]


def test_indices_still_point_into_doc_ents_when_labels_leave_entities_out(shared_bundle):
    nlp = make_nlp(shared_bundle, entity_labels=["GPE", "ORG"])
    nlp.get_pipe("eppac").options["top_k"] = None
    doc = nlp("Omar said Nimra is based in Oslo.")
    ends = [each[role] for each in doc._.relations for role in ("subject", "object")]
    assert {(end["index"], end["text"]) for end in ends} == {(1, "Nimra"), (2, "Oslo")}


def test_mapped_labels_do_the_routing(paper_bundle):
    assert triples(make_nlp(paper_bundle, types={"ORG": "organization"})(TEXTS[0])) == TRIPLES[0]
    assert triples(make_nlp(paper_bundle, types={"ORG": "person"})(TEXTS[0])) == set()


def test_the_threshold_reaches_the_model(shared_bundle):
    assert make_nlp(shared_bundle, threshold=1.0)(TEXTS[0])._.relations == []


@pytest.mark.parametrize(
    ("config", "message"),
    [({"types": {"ORG": "firm"}}, "no type 'firm'.*organization"), ({"effort": "most"}, "effort must be one of")],
)
def test_bad_settings_are_explained(shared_bundle, config, message):
    with pytest.raises(EppacError, match=message):
        make_nlp(shared_bundle, **config)(TEXTS[0])


def test_a_pipeline_with_no_entity_recognizer_is_explained(shared_bundle):
    nlp = make_nlp(shared_bundle)
    nlp.remove_pipe("entity_ruler")
    with pytest.warns(UserWarning, match='after "ner"'):
        assert nlp(TEXTS[0])._.relations == []


def test_docs_and_the_pipeline_can_be_sent_to_other_processes(shared_bundle):
    nlp = make_nlp(shared_bundle)
    stored = spacy.tokens.DocBin(docs=nlp.pipe(TEXTS), store_user_data=True).to_bytes()
    assert [triples(doc) for doc in spacy.tokens.DocBin().from_bytes(stored).get_docs(nlp.vocab)] == TRIPLES
    assert triples(pickle.loads(pickle.dumps(nlp))(TEXTS[0])) == TRIPLES[0]


def test_a_saved_pipeline_loads_in_a_new_process_with_no_import_and_no_original_model(shared_bundle, tmp_path):
    original = shutil.copytree(shared_bundle, tmp_path / "original")
    make_nlp(original).to_disk(tmp_path / "nlp")
    shutil.rmtree(original)
    script = """
import sys, spacy
spacy.blank("en")
assert "eppac.spacy_component" in sys.modules and "transformers" not in sys.modules
print(spacy.load("nlp")("Mira joined Tolvex.")._.relations[0]["label"])
"""
    result = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True, check=False)
    assert result.stdout == "works_for\n", result.stderr
