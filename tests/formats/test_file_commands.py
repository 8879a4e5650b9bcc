import json
import subprocess
import sys
from pathlib import Path

import pytest
from format_samples import CSV, RECORD, json_lines

from eppac.cli import main
from eppac.commands import convert
from eppac.reading import read

MIXED = json_lines(RECORD) + "{\n" * 20


@pytest.mark.parametrize("argv", [["--help"], ["check", "-"], ["convert", "-"]])
def test_file_commands_read_stdin_without_heavy_imports(argv):
    script = (
        "import atexit, sys; from eppac.cli import main;"
        "atexit.register(lambda: print({'torch', 'transformers', 'pyarrow', 'openpyxl'} & set(sys.modules)));"
        "sys.exit(main())"
    )
    result = subprocess.run(
        [sys.executable, "-c", script, *argv], input=CSV, capture_output=True, text=True, check=True
    )
    assert result.stdout.endswith("set()\n")
    assert ("convert" if argv == ["--help"] else "works_for") in result.stdout


def test_check_lists_every_bad_row_of_both_files(write, capsys):
    assert main(["check", write("train.jsonl", MIXED), "--dev", write("dev.jsonl", MIXED)]) == 2
    output = capsys.readouterr().out
    assert "train: 1 records" in output
    assert (output.count("error: train.jsonl, line"), output.count("error: dev.jsonl, line")) == (20, 20)


def test_convert_passes_its_flags_on(write, capsys):
    path = write("t.csv", CSV.replace("label", "verdict").encode("utf-16"))
    flags = ["--encoding", "utf-16", "--column", "label=verdict", "--negative-label", "costs"]
    assert main(["convert", path, *flags]) == 0
    assert [len(json.loads(line)["relations"]) for line in capsys.readouterr().out.splitlines()] == [1, 0]
    assert main(["convert", path, *flags[:2], "--unlabelled"]) == 0
    assert json.loads(capsys.readouterr().out.splitlines()[0])["verdict"] == "works_for"


def test_convert_overwrites_and_skips_only_when_told(write):
    command = ["convert", write("in.jsonl", MIXED), "--output", write("out.jsonl", "mine")]
    for flag in ("--skip-bad-rows", "--overwrite"):
        assert main([*command, flag]) == 2
        assert Path("out.jsonl").read_text() == "mine"
    assert main([*command, "--overwrite", "--skip-bad-rows"]) == 0
    assert read("out.jsonl") == [RECORD]


def test_a_failed_write_leaves_nothing_behind(write, monkeypatch):
    def fill_disk(records, file):
        file.write(b"{")
        raise OSError("No space left on device")

    monkeypatch.setattr(convert, "write_records", fill_disk)
    assert main(["convert", write("t.csv", CSV), "--output", "out.jsonl"]) == 2
    assert [path.name for path in Path().iterdir()] == ["t.csv"]


def test_half_a_surrogate_pair_in_a_users_field_survives(write):
    record = RECORD | {"note": "\ud83d"}
    assert main(["convert", write("in.json", json.dumps(record)), "--output", "out.jsonl"]) == 0
    assert read("out.jsonl") == [record]
