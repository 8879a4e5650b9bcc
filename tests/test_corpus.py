"""The corpus job: continuing, sharing, accounting for rows, and leaving other files alone."""

import json
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest
import tiny
from corpus_tools import corpus, read_lines, wait_for_blocks
from filelock import FileLock

from eppac.cli import main
from eppac.corpus import saved_job
from eppac.corpus.ranks import Rank
from modeling_eppac import EppacError, EppacPipeline, candidates

IN, OUT, JOB, REJECTS = Path("in.jsonl"), Path("out.jsonl"), Path("out.jsonl.job"), Path("rejects.jsonl")
BROKEN = '{"text": "Mira'


@pytest.fixture(autouse=True)
def _in_a_folder_with_a_corpus(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    tiny.write_records(IN, corpus(22))


@pytest.fixture
def predict(shared_bundle, capsys):
    """Runs the command in blocks of five, checks its exit code, and gives what it printed."""

    def run(*flags, code=0, model=shared_bundle, source=IN, output=OUT):
        flags = [model, source, "--output", output, "--block-size", 5, *flags]
        exit_code, printed = main(["predict", *map(str, flags)]), capsys.readouterr()
        assert exit_code == code, printed.err
        return printed

    return run


@pytest.fixture
def answered(monkeypatch):
    """The ids that reach the model, call by call."""
    calls, annotate = [], EppacPipeline.annotate

    def watched(self, records):
        calls.append([record.extra["id"] for record in records])
        return annotate(self, records)

    monkeypatch.setattr(EppacPipeline, "annotate", watched)
    return calls


def set_line(number, line):
    lines = IN.read_text().splitlines()
    lines[number - 1] = line
    IN.write_text("\n".join(lines) + "\n")


@pytest.fixture
def stopped(predict):
    """A job with two finished blocks. The bad row that stopped it has been mended."""
    set_line(13, BROKEN)
    message = predict(code=2).err
    tiny.write_records(IN, corpus(22))
    return message


def test_records_go_to_stdout_with_their_fields_and_the_summary_to_stderr(shared_bundle, capsys):
    pair = {"text": "Mira joined Tolvex.", "subject": "Mira", "object": [12, 18], "page": 4}
    tiny.write_records(IN, [*corpus(2), pair])
    assert main(["predict", str(shared_bundle), str(IN)]) == 0
    printed = capsys.readouterr()
    first, _, last = map(json.loads, printed.out.splitlines())
    assert (first["id"], last["page"]) == (0, 4)
    assert tiny.gold_triples(first) == tiny.gold_triples(last) == {(0, 1, "works_for")}
    assert "3 read = 3 answered + 0 rejected. Relations: 3." in printed.err


def test_a_bad_row_is_named_and_mending_it_repeats_no_finished_work(stopped, predict, answered):
    assert "in.jsonl, line 13" in stopped
    assert "--rejects" in stopped
    assert not OUT.exists()
    assert "22 read = 22 answered" in predict().err
    assert [ids[0] for ids in answered] == [10, 15, 20]
    assert OUT.read_text() == predict(output="-").out
    assert not JOB.exists()


def test_on_stdout_the_rows_before_a_bad_one_are_answered(predict):
    set_line(8, BROKEN)
    assert len(predict(output="-", code=2).out.splitlines()) == 7


def test_a_finished_job_ends_with_its_tally(shared_bundle):
    command = [sys.executable, "-m", "eppac", "predict", shared_bundle, IN, "--output", OUT]
    printed = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert printed.splitlines()[-1].startswith("Records: 22 read = 22 answered")


def test_a_killed_job_continues_to_the_same_bytes(shared_bundle, predict):
    flags = ["--output", OUT, "--block-size", "5", "--dtype", "bfloat16"]
    command = [sys.executable, "-m", "eppac", "predict", shared_bundle, "-", *flags]
    with subprocess.Popen(command, stdin=subprocess.PIPE) as process:
        process.stdin.write(IN.read_bytes())
        process.stdin.flush()  # Left open, so that the job waits within its last block.
        wait_for_blocks(process, JOB, 4)
        process.send_signal(signal.SIGKILL)
    assert not OUT.exists()
    (JOB / "rank-0.draft").write_text('{"settings": ')
    with IN.open() as file, pytest.MonkeyPatch.context() as patch:
        patch.setattr(sys, "stdin", file)
        predict(*flags, source="-")
    assert OUT.read_text() == predict("--dtype", "bfloat16", output="-").out


@pytest.mark.parametrize("moves_before_the_kill", [0, 1, 2])
def test_a_kill_while_the_files_get_their_names_loses_nothing(predict, answered, moves_before_the_kill):
    moves, move = [], shutil.move

    def dying_move(source, target):
        if len(moves) < moves_before_the_kill:
            moves.append(move(source, target))
        if len(moves) == moves_before_the_kill:
            raise KeyboardInterrupt

    set_line(3, BROKEN)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(saved_job.shutil, "move", dying_move)
        predict("--rejects", REJECTS, code=130)
    answered.clear()
    assert "22 read = 21 answered + 1 rejected" in predict("--rejects", REJECTS).err
    assert (len(read_lines(OUT)), len(read_lines(REJECTS)), answered) == (21, 1, [])


@pytest.mark.parametrize(
    "flags", [("--effort", "full"), ("--threshold", "0.5"), ("--dtype", "float16"), ("--block-size", "4")]
)
def test_other_settings_are_refused(stopped, predict, flags):
    assert f"another {flags[0]}" in predict(*flags, code=2).err
    predict("--batch-size", "2")


def test_a_model_may_move_but_not_change(stopped, predict, shared_bundle):
    changed = Path(shutil.copytree(shared_bundle, "changed"), "reader", "model.safetensors")
    changed.write_bytes(changed.read_bytes()[:-4] + b"\0\0\0\0")
    assert "another model" in predict(model="changed", code=2).err
    predict(model=shutil.copytree(shared_bundle, "moved"))


@pytest.mark.parametrize("records", [corpus(23)[1:], corpus(5), []], ids=["other rows", "cut short", "empty"])
def test_another_input_is_refused(stopped, predict, records):
    tiny.write_records(IN, records)
    assert "another input" in predict(code=2).err
    assert not OUT.exists()


def test_a_damaged_block_is_named_and_can_be_done_again(stopped, predict):
    block = JOB / "000001.block"
    block.write_bytes(b"".join(block.read_bytes().splitlines(keepends=True)[:-1]))
    assert f"{block} is damaged" in predict(code=2).err
    block.unlink()
    predict()
    assert [record["id"] for record in read_lines(OUT)] == list(range(22))


@pytest.mark.parametrize("output", [OUT, "-"])
def test_every_row_is_answered_or_rejected(predict, monkeypatch, output):
    monkeypatch.setattr(candidates, "MAX_PAIRS", 6)
    crowded = tiny.record("[P Mira] [P Omar] [O Nimra] [O Tolvex]", id=6)
    bad_span = {"id": 8, "text": "Mira", "entities": [{"start": 0, "end": 9}]}
    for number, line in ((1, BROKEN), (7, json.dumps(crowded)), (9, json.dumps(bad_span))):
        set_line(number, line)
    printed = predict("--rejects", REJECTS, output=output)
    assert "22 read = 19 answered + 3 rejected" in printed.err
    lines = (printed.out or OUT.read_text()).splitlines()
    assert [json.loads(line)["id"] for line in lines] == [id_ for id_ in range(22) if id_ not in (0, 6, 8)]
    rejects = read_lines(REJECTS)
    assert [reject["row"] for reject in rejects] == [BROKEN, crowded, bad_span]
    assert rejects[1]["error"].startswith("in.jsonl, line 7: there are 12 candidate pairs")


def test_rejects_are_not_dropped_by_leaving_out_the_flag(predict, monkeypatch):
    monkeypatch.setattr(candidates, "MAX_PAIRS", 2)
    monkeypatch.setenv("WORLD_SIZE", "2")
    predict("--rejects", REJECTS)
    monkeypatch.delenv("WORLD_SIZE")
    monkeypatch.setattr(candidates, "MAX_PAIRS", 6)
    assert "line 14" in predict(code=2).err
    assert not OUT.exists()


def test_a_fault_of_the_model_is_not_blamed_on_rows(predict, monkeypatch):
    def fail(self, records):
        raise EppacError("reader: the checkpoint is cut off.")

    monkeypatch.setattr(EppacPipeline, "annotate", fail)
    assert "cut off" in predict("--rejects", REJECTS, code=2).err
    assert os.listdir() == [IN.name]  # noqa: PTH208


def test_ranks_share_the_blocks_and_the_last_writes_the_output(predict, answered, monkeypatch):
    alone = predict("--dtype", "bfloat16", output="-").out
    monkeypatch.setenv("WORLD_SIZE", "2")
    # The third run is a process that starts late.
    for rank, first_ids in (("1", [5, 15]), ("0", [0, 10, 20]), ("1", [])):
        answered.clear()
        monkeypatch.setenv("RANK", rank)
        predict("--dtype", "bfloat16")
        assert [ids[0] for ids in answered] == first_ids
        assert OUT.exists() == (first_ids != [5, 15])
    assert OUT.read_text() == alone
    assert "exists" in predict("--dtype", "bfloat16", "--effort", "fast", code=2).err
    assert "cannot share" in predict(output="-", code=2).err
    OUT.write_text("mine")
    assert "exists" in predict("--dtype", "bfloat16", code=2).err


def test_each_rank_takes_an_accelerator_of_its_own(monkeypatch):
    import torch

    monkeypatch.setattr(torch.accelerator, "current_accelerator", lambda **_: torch.device("cuda"))
    monkeypatch.setattr(torch.accelerator, "device_count", lambda: 4)
    rank = Rank(index=6, count=8, local_index=2)
    assert [rank.device(asked) for asked in (None, "cuda", "cuda:0", "cpu")] == ["cuda:2", "cuda:2", "cuda:0", "cpu"]


def test_a_job_that_is_running_is_not_joined_by_its_twin(stopped, predict):
    with FileLock(JOB / "rank-0.lock"):
        assert "Another process" in predict(code=2).err


@pytest.mark.parametrize(("mine", "output"), [(OUT, OUT), (REJECTS, OUT), (REJECTS, "-"), (JOB / "notes.txt", OUT)])
def test_files_that_the_job_did_not_make_are_left_alone(predict, mine, output):
    mine.parent.mkdir(exist_ok=True)
    mine.write_text("mine")
    assert mine.parts[0] in predict("--rejects", REJECTS, output=output, code=2).err
    assert mine.read_text() == "mine"


def test_an_output_that_appears_during_the_job_is_left_alone(predict, monkeypatch):
    def write_and_be_overtaken(predictions, file):
        OUT.write_text("mine")

    monkeypatch.setitem(saved_job.WRITERS, "jsonl", write_and_be_overtaken)
    assert "exists" in predict(code=2).err
    assert OUT.read_text() == "mine"


def test_the_input_is_not_the_output_under_any_name(predict):
    OUT.symlink_to(IN)
    assert "also the input" in predict(code=2).err
    with IN.open("a") as file, pytest.MonkeyPatch.context() as patch:
        patch.setattr(sys, "stdout", file)
        assert "also the input" in predict(output="-", code=2).err


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (("--output", "out.xlsx"), "--output-format"),
        (("--output", "missing/out.jsonl"), "a folder that exists"),
        (("--rejects", OUT), "a file of its own"),
        (("--block-size", "0"), "1 or more"),
    ],
)
def test_bad_flags_are_refused_before_the_model_loads(predict, flags, message):
    assert message in predict(*flags, model="no-such-model", code=2).err
