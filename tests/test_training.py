import json

import datasets
import pytest
import tiny
import torch
from safetensors.torch import load_file
from transformers import AutoTokenizer, GPT2Config, TrainerCallback, TrainingArguments

import eppac
from eppac import EppacError
from eppac_training.arguments import with_schedule
from modeling_eppac import EppacModel
from modeling_eppac.configuration import SIMILARITIES

UNTYPED = [tiny.untyped(each) for each in tiny.RECORDS]
GOLD = [tiny.gold_triples(each) for each in tiny.RECORDS]
UNCHANGED = {"learning_rate": 0.0, "template_learning_rate": 0.0, "role_learning_rate": 0.0}


def member(folder, name):
    return EppacModel.from_pretrained(folder).load_checkpoint(name)


@pytest.mark.parametrize("kind", ["bert", "xlm-roberta"])
def test_other_encoders_learn(encoders, tmp_path, kind):
    classify = tiny.load(tiny.memorise(encoders[kind], tmp_path, max_steps=100))
    assert [tiny.triples(results) for results in classify(UNTYPED, effort="full")] == GOLD


@pytest.mark.parametrize(
    "options", [*({"similarity": name} for name in SIMILARITIES[1:]), {"standardize_scores": True}], ids=str
)
def test_every_similarity_learns(encoder, tmp_path, recipe, options):
    records = [tiny.untyped(tiny.RECORDS[index]) for index in (0, 3, 8)]
    # A Manhattan distance gives the encoder little gradient until the templates have spread as wide as its answers.
    templates = {"template_optimizer": "adamw", "template_learning_rate": 3e-2}
    classify = tiny.load(tiny.memorise(encoder, tmp_path, recipe, records, max_steps=80, **templates, **options))
    assert [tiny.triples(results) for results in classify(records)] == [tiny.gold_triples(each) for each in records]


def test_the_paper_recipe_has_the_published_settings(encoder, tmp_path):
    seen = {}

    class Spy(TrainerCallback):
        def on_train_begin(self, args, state, control, model, optimizer, **_):
            adamw, sgd = optimizer.optimizer.optimizers
            assert (type(adamw), type(sgd)) == (torch.optim.AdamW, torch.optim.SGD)
            assert [id(each) for each in sgd.param_groups[0]["params"]] == list(map(id, model.banks.parameters()))
            rates = adamw.param_groups[0]["initial_lr"], sgd.param_groups[0]["initial_lr"]
            seen[args.output_dir.split("/")[-1]] = (model.config.mask_count, args.num_train_epochs, *rates)

    records = datasets.Dataset.from_list(tiny.RECORDS)
    eppac.train(records, records, output=tmp_path, encoder=str(encoder), recipe="paper", callbacks=[Spy()])
    assert seen == {
        "subject_typer": (3, 2, 1e-5, 3e-5),
        "object_typer": (5, 6, 1e-5, 3e-5),
        "other_routes": (5, 8, 1e-5, 3e-5),
    }


@pytest.mark.parametrize("mask_count", [1, 7])
def test_any_mask_count(encoder, tmp_path, mask_count):
    tiny.train(encoder, tmp_path, "paper", UNTYPED, mask_count=mask_count)
    assert member(tmp_path, "other_routes").bank("relation").templates.shape[1] == 32 * mask_count


@pytest.mark.parametrize("frozen", [True, False])
def test_templates_start_from_words_and_can_be_frozen(encoder, tmp_path, frozen):
    tiny.train(encoder, tmp_path, template_words={"lives_in": "lives in Oslo"}, freeze_templates=frozen)
    ids = AutoTokenizer.from_pretrained(encoder)(" lives in Oslo", add_special_tokens=False)["input_ids"]
    words = load_file(encoder / "model.safetensors")["embeddings.word_embeddings.weight"][ids].flatten()
    bank = member(tmp_path, "skimmer").bank("relation")
    template = bank.templates[bank.labels.index("lives_in")]
    assert torch.allclose(template, words, atol=0.01)
    assert torch.equal(template, words) == frozen


def test_the_best_checkpoint_on_dev_is_kept(encoder, tmp_path):
    class Spoil(TrainerCallback):
        def on_step_end(self, args, state, control, model, **_):
            if state.global_step == state.max_steps:
                model.bank("relation").templates.data.normal_(std=100)

    options = {"eval_strategy": "steps", "save_strategy": "steps", "eval_steps": 50, "save_steps": 50}
    tiny.memorise(encoder, tmp_path, reader="never", callbacks=[Spoil()], **options)
    history = json.loads((tmp_path / "trainer/skimmer/trainer_state.json").read_text())["log_history"]
    assert [entry["eval_f1"] for entry in history if "eval_f1" in entry][-1] < 0.9
    assert eppac.evaluate(tmp_path, tiny.RECORDS)["f1"] == 1


def test_early_stopping_and_report_to(encoder, tmp_path, monkeypatch):
    from transformers.integrations.integration_utils import INTEGRATION_TO_CALLBACK

    logged = []

    class Tracker(TrainerCallback):
        def on_log(self, args, state, control, logs, **_):
            logged.extend([state.global_step] if "eval_f1" in logs else [])

    monkeypatch.setitem(INTEGRATION_TO_CALLBACK, "tensorboard", Tracker)
    options = {"eval_strategy": "epoch", "save_strategy": "epoch", "early_stopping_patience": 2, **UNCHANGED}
    tiny.train(encoder, tmp_path, max_steps=50, reader="never", report_to="tensorboard", **options)
    assert logged == [2, 4, 6]


def test_activation_checkpointing_changes_no_weight(encoder, tmp_path):
    name = (
        "activation_checkpointing"
        if hasattr(TrainingArguments, "activation_checkpointing")
        else "gradient_checkpointing"
    )
    tiny.train(encoder, tmp_path / "plain")
    tiny.train(encoder, tmp_path / "lean", **{name: True})
    torch.testing.assert_close(*(load_file(tmp_path / each / "reader/model.safetensors") for each in ("plain", "lean")))


def test_a_reader_that_gains_nothing_is_dropped(encoder, tmp_path):
    tiny.memorise(encoder, tmp_path, reader="auto", checkpoint_arguments={"reader": {"max_steps": 1}})
    assert not (tmp_path / "reader").exists()
    assert [tiny.triples(results) for results in tiny.load(tmp_path)(UNTYPED, effort="full")] == GOLD


def test_without_dev_some_records_are_held_out(encoder, tmp_path):
    records = [{**each, "text": each["text"] + " and" * copy} for each in tiny.RECORDS for copy in range(5)]
    assert eppac.train(records, output=tmp_path, encoder=str(encoder), max_steps=1)["records"] == 9
    assert "on 71 records" in (tmp_path / "README.md").read_text()


def test_further_training_keeps_what_was_learnt_and_adds_labels(bundle, recipe, tmp_path):
    records = [*tiny.RECORDS, tiny.record("[P Omar] runs [O Tolvex].", (0, 1, "chairs"))]
    tiny.train(bundle, tmp_path / "same", recipe, **UNCHANGED)
    assert [tiny.triples(results) for results in tiny.load(tmp_path / "same")(UNTYPED, effort="full")] == GOLD
    classify = tiny.load(tiny.memorise(bundle, tmp_path / "more", recipe, records, max_steps=50))
    assert [tiny.triples(results) for results in classify(records)] == [*GOLD, {(0, 1, "chairs")}]


def test_a_folder_with_anything_in_it_is_left_alone(encoder, shared_bundle, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    for folder, message in ((shared_bundle, "already holds a model"), (tmp_path, "not empty")):
        before = {path: path.stat().st_mtime_ns for path in folder.rglob("*")}
        with pytest.raises(EppacError, match=message):
            tiny.train(encoder, folder)
        assert {path: path.stat().st_mtime_ns for path in folder.rglob("*")} == before


def test_an_unknown_or_unsuitable_encoder_is_refused(tmp_path):
    GPT2Config().save_pretrained(tmp_path / "gpt")
    with pytest.raises(EppacError, match=r"'gpt2'\. Choose a RoBERTa, XLM-R or BERT"):
        tiny.train(tmp_path / "gpt", tmp_path / "out")
    with pytest.raises(EppacError, match="neither a model folder nor"):
        tiny.train("nobody/nothing", tmp_path / "out")
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"similarity": "dense", "freeze_templates": True}, "no templates"),
        ({"similarity": "dense", "template_words": {"bought": "bought"}}, "no templates"),
        ({"similarity": "angle"}, "must be one of dot"),
        ({"mask_count": 3}, "no effect in the shared recipe"),
        ({"symmetric": ["married"]}, "symmetric names 'married'"),
        ({"template_words": {"bought": " "}}, "needs words"),
        ({"learning_rat": 1e-3}, "learning_rat"),
        ({"per_device_train_batch_size": 0}, "per_device_train_batch_size must be"),
        ({"checkpoint_arguments": {"reader": {"optim": "magic"}}}, "magic"),
        ({"recipe": "paper", "relation_prompt": "{subject} {masks}"}, "must hold"),
        ({"recipe": "paper", "mask_count": 200}, "no room for text"),
        ({"label_smoothing_factor": 0.1}, "not supported"),
        ({"metric_for_best_model": "accuracy"}, "rank, f1 or loss"),
        ({"checkpoint_arguments": {"reader": 4}}, "must be shaped like"),
        ({"checkpoint_arguments": {"reader": {"learning_rate": "1e-5"}}}, "Bad training settings"),
        ({"push_to_hub": True, "hub_model_id": "a/b/c"}, "The push failed"),
        ({"push_to_hub": True}, "--hub-model-id"),
    ],
)
def test_bad_settings_are_refused_before_anything_is_written(encoder, tmp_path, options, message):
    with pytest.raises(EppacError, match=message):
        tiny.train(encoder, tmp_path / "out", **options)
    assert not (tmp_path / "out").exists()


def test_types_that_occur_in_one_role_only(encoder, tmp_path, recipe):
    records = [{**tiny.RECORDS[index], "pairs": [[0, 1]]} for index in (0, 3, 12)]
    scores = eppac.evaluate(tiny.memorise(encoder, tmp_path, recipe, records, max_steps=50), records)
    assert (scores["f1"], scores["typing_accuracy"]) == (1, 1)


def test_further_training_inherits_the_recipe_and_its_settings(encoder, tmp_path):
    tiny.train(encoder, tmp_path / "first", "paper", UNTYPED, similarity="cosine", symmetric="bought")
    eppac.train(UNTYPED, UNTYPED, output=tmp_path / "second", encoder=tmp_path / "first", max_steps=1)
    bundle = EppacModel.from_pretrained(tmp_path / "second")
    assert (bundle.config.recipe, bundle.schema.symmetric) == ("paper", ["bought"])
    assert bundle.load_checkpoint("other_routes").config.similarity == "cosine"


def test_scoring_remembers_the_negative_label_of_training(encoder, tmp_path):
    records = [
        tiny.record("[U Mira] joined [U Tolvex].", (0, 1, "Other")),
        tiny.record("[U Mira] sued [U Tolvex].", (0, 1, "nix")),
    ]
    tiny.train(encoder, tmp_path, records=records, negative_label="nix")
    by_relation = eppac.evaluate(tmp_path, records)["by_relation"]
    assert {label: row["support"] for label, row in by_relation.items()} == {"Other": 1}


@pytest.mark.parametrize("eval_strategy", ["no", "epoch"])
def test_a_diverged_run_gives_no_bundle(encoder, tmp_path, eval_strategy):
    with pytest.raises(EppacError, match="diverged"):
        tiny.train(encoder, tmp_path, learning_rate=1e30, max_steps=6, eval_strategy=eval_strategy)
    assert not (tmp_path / "config.json").exists()


@pytest.mark.parametrize("given", [{"eval_strategy": "steps"}, {"save_strategy": "steps"}, {"save_steps": 500}])
def test_evaluating_and_saving_stay_in_step(given):
    assert with_schedule(given) == {
        "eval_strategy": "steps",
        "save_strategy": "steps",
        "eval_steps": 500,
        "save_steps": 500,
    }


def test_frozen_layers_keep_their_weights(encoder, tmp_path):
    tiny.train(encoder, tmp_path, reader="never", frozen_layers=2)
    before, after = load_file(encoder / "model.safetensors"), load_file(tmp_path / "skimmer/model.safetensors")
    changed = [name for name in before if not torch.equal(before[name], after.get(f"encoder.{name}", before[name]))]
    assert {name[: len("encoder.layer.2")] for name in changed} == {"encoder.layer.2"}


def test_half_of_the_relation_loss_ignores_the_route(shared_bundle):
    skimmer = tiny.load(shared_bundle).model.load_checkpoint("skimmer")
    batch = {"input_ids": torch.arange(5, 12)[None], "attention_mask": torch.ones(1, 7), "labels": torch.tensor([0])}

    def loss(route):
        return skimmer(**batch, pairs=torch.tensor([[0, 1, 2, 4, 5]]), routes=torch.tensor([route])).loss.item()

    mixed = loss(1)
    skimmer.config.unrouted_share = 0
    assert loss(0) != pytest.approx(loss(1))
    assert mixed == pytest.approx((loss(0) + loss(1)) / 2)


def test_half_of_an_answer_ignores_the_route_but_not_what_it_forbids(shared_bundle):
    skimmer = tiny.load(shared_bundle).model.load_checkpoint("skimmer")
    bank = skimmer.bank("relation")
    bank.routes[1]["allowed"] = bank.labels[:-1]
    text = skimmer.read(torch.arange(5, 12)[None], torch.ones(1, 7))

    def logits(route):
        return skimmer.ask(text, "relation", torch.tensor([[0, 1, 2, 4, 5]]), torch.tensor([[route]]))[0, 0]

    mixed = logits(1)
    skimmer.config.unrouted_share = 0
    assert not torch.allclose(logits(0)[:-1], logits(1)[:-1])
    torch.testing.assert_close(mixed, (logits(0) + logits(1)) / 2)
    assert mixed[-1] == -torch.inf
