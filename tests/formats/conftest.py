import logging
from pathlib import Path

import pytest


@pytest.fixture
def write(tmp_path, monkeypatch):
    """Write a file, and give a name for it that is short enough to look for in messages."""
    monkeypatch.chdir(tmp_path)

    def write(name, content):
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return name

    return write


@pytest.fixture
def log(caplog):
    caplog.set_level(logging.INFO, "eppac")
    return caplog


@pytest.fixture
def public_data():
    folder = Path(__file__).resolve().parents[3] / "shared"
    if not (folder / "formats").is_dir():
        pytest.skip("needs the public samples in a folder named shared, beside the repository")
    return folder
