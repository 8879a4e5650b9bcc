"""100,000 records. Run with `pytest -m slow -s tests/test_corpus_at_scale.py`."""

import filecmp
import signal
import subprocess
import sys

import pytest
import ranks
import tiny
from corpus_tools import corpus, read_lines, wait_for_blocks

pytestmark = pytest.mark.slow

# A child's own `ru_maxrss` starts from the size of its parent, so Linux's VmHWM is read instead.
_MEASURED = """
import pathlib, re, sys
from eppac.cli import main
assert main(sys.argv[1:]) == 0
print(re.search(r"VmHWM:\\s*(\\d+)", pathlib.Path("/proc/self/status").read_text())[1])
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("corpus")
    # No two texts are alike, so that nothing can be served from a cache.
    records = [{**each, "text": f"{each['text']} No. {each['id']}"} for each in corpus(100_000)]
    for size in (10_000, 100_000):
        tiny.write_records(folder / f"{size}.jsonl", map(tiny.untyped, records[:size]))
    return folder


@pytest.fixture(scope="module")
def arguments(shared_bundle, folder):
    def build(output, size=100_000):
        return ["predict", shared_bundle, folder / f"{size}.jsonl", "--output", folder / output, "--dtype", "bfloat16"]

    return build


@pytest.fixture(scope="module")
def peak_mebibytes(arguments):
    def measure(size):
        command = [sys.executable, "-c", _MEASURED, *arguments(f"unbroken-{size}.jsonl", size)]
        return int(subprocess.check_output(command)) / 1024

    return {size: measure(size) for size in (10_000, 100_000)}


@pytest.fixture
def unbroken(peak_mebibytes, folder):
    return folder / "unbroken-100000.jsonl"


def test_memory_is_flat(peak_mebibytes, unbroken):
    print(f"\nPeak MiB: {peak_mebibytes}")
    assert [record["id"] for record in read_lines(unbroken)] == list(range(100_000))
    assert peak_mebibytes[100_000] < 1.2 * peak_mebibytes[10_000]


def test_two_kills_change_nothing(arguments, folder, unbroken):
    command = [sys.executable, "-m", "eppac", *arguments("killed.jsonl")]
    for blocks in (10, 30):
        with subprocess.Popen(command) as process:
            wait_for_blocks(process, folder / "killed.jsonl.job", blocks)
            process.send_signal(signal.SIGKILL)
        assert process.returncode == -signal.SIGKILL
    subprocess.run(command, check=True)
    assert filecmp.cmp(folder / "killed.jsonl", unbroken, shallow=False)


def test_two_ranks_change_nothing(arguments, folder, unbroken):
    done = ranks.launch("-m", "eppac", *arguments("shared.jsonl"))
    assert "of 2 is done" in done.stderr
    assert filecmp.cmp(folder / "shared.jsonl", unbroken, shallow=False)
