import subprocess
import sys
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from huggingface_hub import ModelCard
from markdown_it import MarkdownIt

from eppac_hub_cards import CardFacts, render_card
from eppac_training.metric import score_predictions
from modeling_eppac.card_name import rename_card

MARKDOWN = MarkdownIt().enable(["table", "strikethrough"])
AWKWARD = ["<script>x</script>", "a|b", "`a` ```", "{{x}} {% y %}", "*a* _b_ ~~c~~ [d](e) &lt;", "a\\|\"b'\\"]


def record(*labels, text="Ada met Bo and Bo."):
    entities = [{"start": 0, "end": 3}, {"start": 8, "end": 10}, {"start": 15, "end": 17}]
    return {"text": text, "entities": entities, "relations": [{"subject": 2, "object": 0, "label": x} for x in labels]}


def route(subject_type, object_type, allowed, related=5):
    return {
        "subject_type": subject_type,
        "object_type": object_type,
        "allowed": allowed,
        "pairs": 9,
        "related": related,
    }


@pytest.fixture(scope="module")
def facts():
    gold = [record("works_for", "owns")]
    return CardFacts(
        name="runs/demo",
        recipe="paper",
        encoder="FacebookAI/roberta-base",
        types=["per", "org"],
        relation_counts={"works_for": 1200, "owns": 20},
        has_negatives=True,
        symmetric=[],
        routes=[route("per", "org", ["works_for"]), route("org", "per", [], related=0)],
        sentence_reach=0,
        training_records=1500,
        scores={**score_predictions(gold, [record("works_for")]), "given_types": score_predictions(gold, gold)},
        held_out=False,
        members={"route-0": {"answers": "per to org", "rows": 900, "dev_f1": 0.75, "settings": {"epochs": 8}}},
        settings={"similarity": "dot"},
    )


def card_text(facts, **changes):
    return str(render_card(replace(facts, **changes)))


def run_usage(text, monkeypatch):
    """Run the card's example against a stand-in pipeline, and return what it was asked."""
    asked = {}

    def pipeline(task, **options):
        return lambda question: asked.update(task=task, **options, **question)

    (code,) = (token.content for token in MARKDOWN.parse(ModelCard(text).text) if token.type == "fence")
    with monkeypatch.context() as patch:
        patch.setitem(sys.modules, "transformers", SimpleNamespace(pipeline=pipeline))
        exec(code, {})
    return asked


def test_the_card_has_scores_routes_members_and_settings(facts):
    assert {
        "| Micro F1 | 66.7 | 100.0 |",
        "| works_for | 1,200 | 1 | 100.0 | 100.0 | 100.0 |",
        "| per | org | 9 | 5 | works_for |",
        "| org | per | 9 | 0 | (none) |",
        "| route-0 | per to org | 900 | 75.0 | epochs=8 |",
        "| similarity | dot |",
    } <= set(card_text(facts).splitlines())


def test_metadata_reads_back_even_from_numpy_scores(facts):
    data = ModelCard(card_text(facts, scores={**facts.scores, "recall": np.float32(0.5)})).data
    scores = {result.metric_type: result.metric_value for result in data.eval_results}
    assert (scores["f1"], scores["recall"], scores["f1_given_types"]) == (0.6667, 0.5, 1)
    assert data.base_model == "FacebookAI/roberta-base"


def test_an_unscored_model_claims_no_score(facts):
    text = card_text(facts, scores={})
    assert "not scored" in text
    assert "model-index" not in text


def test_a_licence_is_claimed_only_when_given(facts):
    assert "licen" not in card_text(facts).lower()
    assert ModelCard(card_text(facts, license="MIT")).data.license == "mit"
    assert ModelCard(card_text(facts, license="Internal use only")).data.license == "other"


@pytest.mark.parametrize("encoder", ["/home/secret/bert", "./secret", "models/secret", "C:\\secret\\bert"])
def test_local_paths_stay_private(facts, encoder, tmp_path, monkeypatch):
    (tmp_path / "models/secret").mkdir(parents=True)
    monkeypatch.chdir(tmp_path)
    settings = {"encoder": encoder, "nested": {"files": ["/home/secret/train.jsonl"]}}
    members = {"skimmer": {**facts.members["route-0"], "settings": settings}}
    text = card_text(facts, encoder=encoder, settings=settings, members=members)
    assert "secret" not in text
    assert "base_model" not in text


@pytest.mark.parametrize(
    ("changes", "sentence"),
    [
        ({"has_negatives": False}, 'cannot answer "no relation"'),
        ({"relation_counts": {"works_for": 20, "owns": 19}}, "expect little of them: owns."),
        ({"relation_counts": {"works_for": 20}}, "never predicted: owns."),
        ({"sentence_reach": 3}, "at most 3 sentence boundaries"),
        ({"held_out": True}, "held out from the training data"),
        ({"symmetric": ["owns"]}, "without direction: owns."),
        ({"types": []}, "no entity types"),
        ({"data_credit": "Someone,\nCC BY 3.0"}, "Data: Someone, CC BY 3.0"),
    ],
)
def test_statements_follow_from_the_data(facts, changes, sentence):
    assert sentence in card_text(facts, **changes)
    assert sentence not in card_text(facts)


def test_a_long_route_table_keeps_the_default_and_the_busiest(facts):
    routes = [route(f"t{n}", "org", ["owns"], related=n) for n in range(1999)]
    text = card_text(facts, routes=[*routes, route(None, None, ["owns", "works_for"], related=0)])
    assert "40 of 2,000 routes" in text
    assert "| (any other) | (any other) | 9 | 0 | (all) |" in text
    assert "| t1998 |" in text
    assert text.count("| org |") == 39


def test_the_default_example_is_made_up(facts, monkeypatch):
    assert run_usage(card_text(facts), monkeypatch) == {
        "task": "relation-classification",
        "model": "runs/demo",
        "trust_remote_code": True,
        "text": "Mira joined Tolvex.",
        "subject": "Mira",
        "object": "Tolvex",
    }


@pytest.mark.parametrize("awkward", [*AWKWARD, "a\n---\n```\r\n# 🚀"])
def test_users_text_stays_text(facts, awkward, monkeypatch):
    example = record("owns", text=f"Ada met Bo and Bo. {awkward}")
    text = card_text(
        facts,
        name=awkward,
        types=[awkward],
        relation_counts={awkward: 1},
        symmetric=[awkward],
        routes=[route(awkward, awkward, [awkward])],
        members={awkward: {"answers": awkward, "rows": 1, "dev_f1": None, "settings": {awkward: awkward}}},
        settings={awkward: awkward},
        license=awkward,
        data_name=awkward,
        data_credit=awkward,
        example=example,
    )
    asked = run_usage(text, monkeypatch)
    assert [asked[key] for key in ("model", "text", "subject", "object")] == [
        awkward,
        example["text"],
        [15, 17],
        [0, 3],
    ]

    card = ModelCard(text)
    assert card.data.eval_results[0].dataset_name == awkward
    blocks = MARKDOWN.parse(card.text)
    spans = [span for block in blocks for span in block.children or ()]
    assert {span.type for span in spans} == {"text", "softbreak", "code_inline", "link_open", "link_close"}
    assert sum(block.tag == "h1" for block in blocks) == 2
    # A relation, a route's three cells, a member's two and a setting's two.
    shown = awkward.replace("\n", r"\n").replace("\r", r"\r")
    assert sum(span.content == shown for span in spans) == 8


@pytest.mark.parametrize("old_name", ["runs/demo", 'C:\\my "runs"\\a: b'])
@pytest.mark.parametrize("line_break", ["\n", "\r\n"])
def test_renaming_changes_only_the_name(facts, old_name, line_break, monkeypatch):
    def edited(name):
        text = card_text(facts, name=name).replace("tags:", "# 备注\ntags:") + "Compare model='other/model'.\n"
        return text.replace("\n", line_break)

    renamed = rename_card(edited(old_name), "me/relations")
    assert run_usage(renamed, monkeypatch)["model"] == ModelCard(renamed).data.model_name == "me/relations"
    assert renamed == edited("me/relations").replace("- name: relations", '- name: "me/relations"')


def test_renaming_follows_a_reworded_example():
    text = "pipeline(\n  task='relation-classification', device=0,\n  model='old')\nX.from_pretrained('old'), 'old'"
    assert rename_card(text, "me/new") == text.replace("'old'", '"me/new"', 2)


@pytest.mark.parametrize("text", ["", "# Mine", "---\nmodel-index: [\n---\n", "---\nmodel-index: []\n---\n"])
def test_renaming_leaves_other_cards_alone(text):
    assert rename_card(text, "me/new") == text


def test_cards_import_without_the_training_stack():
    code = "import sys, eppac_hub_cards; print({'torch', 'eppac_training'} & sys.modules.keys())"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
