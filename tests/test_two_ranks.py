import json
import sys
from pathlib import Path

import pytest
import ranks
import tiny
import torch
from safetensors.torch import load_file

# Without Adam, which blows the rounding of gradients near zero up into whole steps.
OPTIONS = {"optim": "sgd", "learning_rate": 0.1, "max_steps": 4, "eval_strategy": "epoch", "save_strategy": "epoch"}
# Sixteen rows for the skimmer, so that no rank pads a batch. Some have no routed pair, and one no typed entity.
RECORDS = {
    "shared": [*tiny.RECORDS[:-3], tiny.untyped(tiny.RECORDS[-3]), tiny.record("[P Mira] left."), tiny.RECORDS[-1]],
    "paper": [tiny.RECORDS[index] for index in (0, 1, 2, 3, 4, 7, 8, 9)],
}


def train(encoder, folder, recipe, **options):
    pooled = {"min_route_pairs": 100} if recipe == "paper" else {"reader": "never"}
    return tiny.train(encoder, folder / recipe, recipe, RECORDS[recipe], **OPTIONS, **pooled, **options)


def on_each_rank(encoder, folder):
    for recipe in RECORDS:
        scores = train(encoder, folder, recipe, per_device_train_batch_size=1, gradient_accumulation_steps=2)
        assert torch.distributed.get_world_size() == 2
        assert (scores is None) == (torch.distributed.get_rank() == 1)
    # A route with one example, fewer than the ranks, and a dev set that does not divide evenly.
    options = {"bf16": True, "eval_strategy": "epoch", "save_strategy": "epoch"}
    tiny.train(
        encoder,
        folder / "thin",
        "paper",
        [tiny.RECORDS[0], *tiny.RECORDS[8:10], tiny.RECORDS[11]],
        min_route_pairs=3,
        **options,
    )


def evaluations(folder, name):
    history = json.loads((folder / "trainer" / name / "trainer_state.json").read_text())["log_history"]
    return [(entry["eval_f1"], entry["eval_questions"]) for entry in history if "eval_f1" in entry]


@pytest.fixture(scope="module")
def two_ranks(encoder, tmp_path_factory):
    folder = tmp_path_factory.mktemp("two_ranks")
    ranks.launch(__file__, encoder, folder)
    return folder


def test_two_ranks_give_the_weights_of_one_process_with_twice_the_batch(two_ranks, encoder, tmp_path, recipe):
    train(encoder, tmp_path, recipe, per_device_train_batch_size=2, gradient_accumulation_steps=2)
    start = load_file(encoder / "model.safetensors")["encoder.layer.1.output.dense.weight"]
    members = list((tmp_path / recipe).glob("*/model.safetensors"))
    assert len(members) == {"shared": 1, "paper": 3}[recipe]
    for path in members:
        alone, name = load_file(path), path.parent.name
        assert not torch.allclose(alone["encoder.encoder.layer.1.output.dense.weight"], start, atol=1e-4)
        torch.testing.assert_close(load_file(two_ranks / recipe / name / path.name), alone, atol=1e-5, rtol=0)
        assert evaluations(two_ranks / recipe, name) == evaluations(tmp_path / recipe, name)


def test_a_route_with_fewer_examples_than_ranks_trains_and_is_counted_once(two_ranks):
    assert {questions for _, questions in evaluations(two_ranks / "thin", "other_routes")} == {1}
    assert len(tiny.load(two_ranks / "thin")({**tiny.RECORDS[0], "pairs": [[0, 1]]})) == 1


def test_accelerate_launches_the_command_line(encoder, tmp_path):
    data = tiny.write_records(tmp_path / "data.jsonl")
    flags = ["--dev", data, "--output", tmp_path / "run", "--encoder", encoder, "--max-steps", 2, "--reader", "always"]
    assert ranks.launch("-m", "eppac", "train", data, *flags).stderr.count("Its scores on dev") == 1
    assert json.loads((tmp_path / "run/trainer/reader/summary.json").read_text())["settings"]["world_size"] == 2


if __name__ == "__main__":
    on_each_rank(sys.argv[1], Path(sys.argv[2]))
