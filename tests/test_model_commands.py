import json
from pathlib import Path

import pytest
import tiny

from eppac.cli import main

CONFIGS = sorted(Path(__file__).parents[1].glob("configs/**/*.yaml"))


@pytest.fixture
def data(tmp_path):
    return tiny.write_records(tmp_path / "data.jsonl")


def run(*arguments):
    return main([str(argument) for argument in arguments])


def test_evaluate_prints_a_table_or_json(bundle, data, capsys):
    assert run("evaluate", bundle, data, "--json", "--effort", "fast") == 0
    scores = json.loads(capsys.readouterr().out)
    assert [scores[name] for name in ("precision", "recall", "f1", "typing_accuracy")] == [1, 1, 1, 1]
    assert (scores["given_types"]["f1"], scores["given_types"]["typing_accuracy"]) == (1, None)
    assert run("evaluate", bundle, data) == 0
    assert "works_for" in capsys.readouterr().out


def test_the_headline_score_does_not_use_given_types(paper_bundle, tmp_path, capsys):
    mistyped = tiny.write_records(
        tmp_path / "mistyped.jsonl", [tiny.record("[L Mira] joined [L Tolvex].", (0, 1, "works_for"))]
    )
    assert run("evaluate", paper_bundle, mistyped, "--json") == 0
    scores = json.loads(capsys.readouterr().out)
    assert (scores["f1"], scores["typing_accuracy"], scores["given_types"]["f1"]) == (1, 0, 0)
    assert scores["given_types"]["errors"]["lost_at_routing"] == 1


def test_flags_win_over_the_config_file_which_wins_over_the_recipe(encoder, data, tmp_path, capsys):
    config = tmp_path / "settings.yaml"
    config.write_bytes(
        b"\xef\xbb\xbfseed: 1\r\nlearning_rate: 1e-4\r\n"
        b"max-steps: 1\r\nreader: never\r\nsymmetric: bought\r\nsave_strategy: no\r\n"
    )
    assert (
        run(
            "train",
            data,
            "--dev",
            data,
            "--output",
            tmp_path / "run",
            "--seed",
            2,
            "--config",
            config,
            "--encoder",
            encoder,
        )
        == 0
    )
    assert capsys.readouterr().out == ""
    settings = json.loads((tmp_path / "run/trainer/skimmer/summary.json").read_text())["settings"]
    assert (settings["seed"], settings["learning_rate"], settings["per_device_train_batch_size"]) == (2, 1e-4, 8)
    assert tiny.load(tmp_path / "run").model.schema.symmetric == ["bought"]


@pytest.mark.parametrize("config", CONFIGS, ids=lambda path: f"{path.parent.name}/{path.name}")
def test_shipped_configs_train_and_credit_their_data(encoder, tmp_path, monkeypatch, config):
    monkeypatch.chdir(tmp_path)
    rows = [tiny.RECORDS[0] | {"id": "a", "pairs": [[0, 1]]}, tiny.RECORDS[7] | {"id": "b", "pairs": [[0, 1]]}]
    data = tiny.write_records(tmp_path / "rows.jsonl", rows)
    Path("dev_patch.json").write_text('[{"id": "a", "relation": "joined"}]')
    Path("train_id2label.json").write_text('{"a": "joined"}')
    Path("dev_id2label.json").write_text('{"b": "founded"}')
    flags = ["--config", config, "--encoder", encoder, "--max-steps", 1]
    assert run("train", data, "--dev", data, "--output", tmp_path / "run", *flags) == 0
    card = (tmp_path / "run/README.md").read_text()
    assert "\nData: " in card
    assert ("| joined |" in card) == (config.stem in ("tacrev", "retacred"))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("train absent.jsonl --output out", "absent.jsonl: there is no such file"),
        ("train spans.jsonl --output out", "spans.jsonl, line 1: entity 0 has the span (3, 1)"),
        ("train data.jsonl --dev data.jsonl --output data.jsonl", "data.jsonl is a file"),
        ("train data.jsonl --dev data.jsonl --output out --encoder nobody/nothing", "nobody/nothing is neither"),
        ("train data.jsonl --output out --config typo.yaml", "there is no setting 'epochs'"),
        ("train data.jsonl --output out --config value.yaml", "learning_rate cannot be 'fast'"),
        ("train data.jsonl --output out --config absent.yaml", "absent.yaml"),
        ("evaluate runs/absent data.jsonl", "runs/absent is neither a trained folder"),
        ("evaluate BUNDLE data.jsonl --device toaster", "toaster"),
    ],
)
def test_a_mistake_exits_two_with_one_message(shared_bundle, data, tmp_path, monkeypatch, capsys, arguments, message):
    monkeypatch.chdir(tmp_path)
    Path("spans.jsonl").write_text('{"text": "Mira", "entities": [{"start": 3, "end": 1}]}')
    Path("typo.yaml").write_text("epochs: 3")
    Path("value.yaml").write_text("learning_rate: fast")
    assert run(*arguments.replace("BUNDLE", str(shared_bundle)).split()) == 2
    assert message in capsys.readouterr().err.splitlines()[-1]
    assert not Path("out").exists()
