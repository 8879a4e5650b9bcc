"""Runs the manual's examples, in a folder where the models that they name are tiny local ones."""

import re
import shlex
from pathlib import Path

import pytest
import tiny

from eppac.cli import build_parser, main

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"(?P<skip><!-- not run.*-->\n)?```(?P<language>\w+)\n(?P<code>(?s:.*?))```")


@pytest.fixture
def workspace(tmp_path, monkeypatch, encoder, shared_bundle, tagger):
    monkeypatch.chdir(tmp_path)
    models = {"runs/demo": shared_bundle, "FacebookAI/roberta-base": encoder, "dslim/bert-base-NER": tagger}
    for name, folder in models.items():
        Path(name).parent.mkdir()
        Path(name).symlink_to(folder)
    Path("configs").symlink_to(ROOT / "configs")
    Path("examples").mkdir()
    for name in ("train", "dev", "new"):
        lines = (ROOT / f"examples/{name}.jsonl").read_text("utf-8").splitlines(keepends=True)
        Path(f"examples/{name}.jsonl").write_text("".join(lines[:24]), "utf-8")


def run_command(line):
    """Run a command on the example files. One that needs the reader's own files or account is only parsed."""
    words = shlex.split(line.removeprefix("$ "), comments=True)
    if "eppac" not in words or "benchmarks.accuracy" in words:
        return
    arguments = words[words.index("eppac") + 1 :]
    if words[0] == "eppac" and any(word.startswith("examples/") for word in arguments):
        assert main(arguments) == 0, line
    else:
        build_parser(arguments).parse_args(arguments)


@pytest.mark.usefixtures("workspace")
@pytest.mark.parametrize("page", [page for page in PAGES if "eppac" in page.read_text("utf-8")], ids=lambda p: p.name)
def test_the_examples_run(page):
    tiny.write_records(Path("export.json"))
    names = {}
    for block in BLOCK.finditer(page.read_text("utf-8")):
        if block["language"] == "python" and not block["skip"]:
            exec(block["code"], names)
        elif block["language"] in ("bash", "console"):
            for line in block["code"].splitlines():
                run_command(line)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
