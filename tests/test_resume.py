import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest
import tiny
import torch
from safetensors.torch import load_file
from transformers import TrainerCallback

from eppac import EppacError

OPTIONS = {"max_steps": 7, "eval_strategy": "steps", "save_strategy": "steps", "eval_steps": 2, "save_steps": 2}
OPTIONS |= {"per_device_train_batch_size": 3}
SECOND = {"shared": "reader", "paper": "object_typer"}


class Watch(TrainerCallback):
    """Notes each step, and calls `stop` after the given one."""

    def __init__(self, last=None, stop=None):
        self.steps, self.last, self.stop = [], last, stop

    def on_step_end(self, args, state, control, **_):
        self.steps.append((Path(args.output_dir).name, state.global_step))
        if self.steps[-1] == self.last:
            self.stop()


def interrupt():
    raise KeyboardInterrupt


@pytest.fixture(scope="module")
def noisy_encoder(tmp_path_factory):
    return tiny.build_encoder("roberta", tmp_path_factory.mktemp("noisy"), dropout=0.1)


def assert_same_bundle(first, second):
    names = sorted(path.relative_to(first) for path in first.glob("*/model.safetensors"))
    assert len(names) >= 2
    for name in names:
        torch.testing.assert_close(load_file(first / name), load_file(second / name), atol=0, rtol=0)
    assert (first / "config.json").read_text() == (second / "config.json").read_text()


def test_a_killed_run_resumes_to_the_weights_of_an_unbroken_one(noisy_encoder, tmp_path, recipe):
    killed, last = tmp_path / "killed", (SECOND[recipe], 5)
    script = (
        "import os, signal, tiny, test_resume as t\n"
        f"watch = t.Watch({last!r}, lambda: os.kill(os.getpid(), signal.SIGKILL))\n"
        f"tiny.train({str(noisy_encoder)!r}, {str(killed)!r}, {recipe!r}, callbacks=[watch], **t.OPTIONS)"
    )
    assert subprocess.run([sys.executable, "-c", script], cwd=Path(__file__).parent).returncode == -signal.SIGKILL
    with pytest.raises(EppacError, match="--resume-from-checkpoint"):
        tiny.load(killed)
    with pytest.raises(EppacError, match="--resume-from-checkpoint"):
        tiny.train(noisy_encoder, killed, recipe, **OPTIONS)
    with pytest.raises(EppacError, match="other data"):
        tiny.train(noisy_encoder, killed, recipe, tiny.RECORDS[1:], resume_from_checkpoint=True, **OPTIONS)

    watch = Watch()
    tiny.train(noisy_encoder, killed, recipe, resume_from_checkpoint=True, callbacks=[watch], **OPTIONS)
    assert watch.steps[0] == last
    tiny.train(noisy_encoder, tmp_path / "unbroken", recipe, **OPTIONS)
    assert_same_bundle(killed, tmp_path / "unbroken")


def test_a_half_written_checkpoint_is_passed_over(noisy_encoder, tmp_path):
    cut = tmp_path / "cut"
    with pytest.raises(KeyboardInterrupt):
        tiny.train(noisy_encoder, cut, callbacks=[Watch(("skimmer", 4), interrupt)], **OPTIONS)
    half = cut / "trainer/skimmer/checkpoint-4"
    half.mkdir()
    (half / "trainer_state.json").write_text('{"global_st')
    watch = Watch()
    tiny.train(noisy_encoder, cut, resume_from_checkpoint=True, callbacks=[watch], **OPTIONS)
    assert watch.steps[0] == ("skimmer", 3)
    tiny.train(noisy_encoder, tmp_path / "unbroken", resume_from_checkpoint=True, **OPTIONS)
    assert_same_bundle(cut, tmp_path / "unbroken")


@pytest.mark.parametrize("moment", ["after the last checkpoint", "before the config", "after the end"])
def test_a_late_kill_trains_nothing_again(noisy_encoder, tmp_path, moment):
    class StopAtEnd(TrainerCallback):
        def on_train_end(self, args, state, control, **_):
            if moment == "after the last checkpoint" and args.output_dir.endswith("reader"):
                interrupt()

    cut, watch = tmp_path / "cut", Watch()
    try:
        tiny.train(noisy_encoder, cut, callbacks=[StopAtEnd()], **OPTIONS)
    except KeyboardInterrupt:
        assert not (cut / "reader").exists()
    if moment == "before the config":
        (cut / "config.json").unlink()
    tiny.train(noisy_encoder, cut, resume_from_checkpoint=True, callbacks=[watch], **OPTIONS)
    assert watch.steps == []
    tiny.train(noisy_encoder, tmp_path / "unbroken", **OPTIONS)
    assert_same_bundle(cut, tmp_path / "unbroken")


def test_spelling_out_a_default_is_no_change(encoder, tmp_path):
    with pytest.raises(KeyboardInterrupt):
        tiny.train(encoder, tmp_path, callbacks=[Watch(("reader", 3), interrupt)], **OPTIONS)
    watch, defaults = Watch(), {"seed": 42, "max_grad_norm": 1, "lr_scheduler_type": "linear"}
    tiny.train(encoder, tmp_path, resume_from_checkpoint=True, callbacks=[watch], **OPTIONS, **defaults)
    assert watch.steps[0] == ("reader", 3)


def test_a_run_that_saved_nothing_does_not_block_its_folder(encoder, tmp_path):
    with pytest.raises(EppacError, match="Trainer refuses"):
        tiny.train(encoder, tmp_path, optim="adamw_bnb_8bit")
    assert tiny.train(encoder, tmp_path, similarity="cosine")["records"] == len(tiny.RECORDS)


def test_other_arguments_serve_only_the_checkpoints_that_have_saved_nothing(encoder, tmp_path):
    with pytest.raises(KeyboardInterrupt):
        tiny.train(encoder, tmp_path, callbacks=[Watch(("reader", 3), interrupt)], **OPTIONS)
    watch = Watch()
    smaller = {**OPTIONS, "per_device_train_batch_size": 2, "resume_from_checkpoint": True, "callbacks": [watch]}
    with pytest.raises(EppacError, match="reader was started with another per_device_train_batch_size"):
        tiny.train(encoder, tmp_path, **smaller)
    shutil.rmtree(tmp_path / "trainer/reader")
    tiny.train(encoder, tmp_path, **smaller)
    assert watch.steps == [("reader", step) for step in range(1, 8)]
