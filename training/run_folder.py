"""The output folder of a run, laid out so that a kill at any point loses no finished work.

NAME/                   a finished checkpoint; it appears by one rename
trainer/run.json        a fingerprint of the data and the recipe
trainer/NAME/           its Trainer's arguments and logs, and its resumable checkpoints while it trains
config.json             written last: until then the folder does not load as a bundle
"""

import json
import logging
import shutil
from pathlib import Path
from typing import Any

from transformers import PreTrainedModel

from modeling_eppac.errors import EppacError

logger = logging.getLogger(__name__)

# While a checkpoint trains, up to three copies of it lie on disk, each with twice its size in optimiser state.
_WORKING_COPIES = 9


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._fingerprint_file = path / "trainer" / "run.json"

    @property
    def is_complete(self) -> bool:
        return (self.path / "config.json").exists()

    def check(self, fingerprint: str, *, resume: bool) -> None:
        """Refuse a folder that holds anything but this very run, or the traces of one that saved nothing."""
        if self.path.is_file():
            raise EppacError(f"{self.path} is a file. Choose a new folder as the output.")
        saved = _read_json(self._fingerprint_file)
        if resume and saved == fingerprint:
            return
        if self.is_complete:
            raise EppacError(f"{self.path} already holds a model. Choose a new output folder, or delete this one.")
        if saved is not None and self._has_progress():
            if resume:
                raise EppacError(f"{self.path} was started with other data or another recipe. Use the same again.")
            raise EppacError(f"{self.path} holds an unfinished run. Add --resume-from-checkpoint, or use a new folder.")
        is_ours = self._fingerprint_file.exists()
        if any(not (is_ours and path.name == "trainer") and _holds_files(path) for path in self.path.glob("*")):
            raise EppacError(f"{self.path} is not empty. Choose a new output folder.")

    def check_arguments(self, name: str, arguments: dict[str, Any]) -> None:
        """Other Trainer arguments may serve the checkpoints still to come, say after running out of memory."""
        saved = _read_json(self.workspace(name) / "arguments.json")
        if saved is None or not (changed := [key for key in saved | arguments if saved.get(key) != arguments.get(key)]):
            return
        if self.is_complete:
            raise EppacError(f"{self.path} already holds a model, with another {changed[0]}. Choose a new folder.")
        if self.is_finished(name):
            logger.warning("Keeping %s, which was finished with another %s.", name, changed[0])
        elif self.resumable_checkpoint(name, saved["world_size"]):
            raise EppacError(
                f"{name} was started with another {changed[0]}. Use the same again, or delete {self.workspace(name)} "
                "to start this checkpoint anew."
            )

    def check_room(self, checkpoint_count: int, checkpoint_bytes: int) -> None:
        kept, peak = checkpoint_count * checkpoint_bytes, (checkpoint_count + _WORKING_COPIES) * checkpoint_bytes
        message = "Checkpoints to train: %d. They need %.1f GB of disk at the end, and up to %.1f GB meanwhile."
        logger.info(message, checkpoint_count, kept / 1e9, peak / 1e9)
        free = shutil.disk_usage(next(path for path in (self.path, *self.path.resolve().parents) if path.exists())).free
        if free < kept:
            raise EppacError(f"{self.path} has {free / 1e9:.1f} GB free and needs {peak / 1e9:.1f}. Make room.")

    def start(self, fingerprint: str, arguments: dict[str, dict[str, Any]]) -> None:
        """Note the run, and the arguments of each checkpoint that is still to train."""
        _write_json(self._fingerprint_file, fingerprint)
        for name, own in arguments.items():
            _write_json(self.workspace(name) / "arguments.json", own)

    def workspace(self, name: str) -> Path:
        return self.path / "trainer" / name

    def is_finished(self, name: str) -> bool:
        return (self.path / name / "model.safetensors").exists()

    def resumable_checkpoint(self, name: str, world_size: int) -> str | None:
        """The newest checkpoint that was written to its end: by each rank its random state, then the Trainer's."""
        saved = sorted(self.workspace(name).glob("checkpoint-*"), key=lambda path: -int(path.name.split("-")[1]))
        for path in saved:
            random_states = [file for file in path.glob("rng_state*.pth") if file.stat().st_size]
            if _read_json(path / "trainer_state.json") is not None and len(random_states) >= world_size:
                return str(path)
        return None

    def finish(self, name: str, model: PreTrainedModel, summary: dict[str, Any]) -> None:
        _write_json(self.workspace(name) / "summary.json", summary)
        staged = self.workspace(name) / "best"
        model.save_pretrained(staged)
        staged.rename(self.path / name)
        self.tidy([name], kept=[name])

    def tidy(self, finished: list[str], kept: list[str]) -> None:
        """Delete what only a resumed run would need, and the checkpoints that the bundle does without."""
        for name in finished:
            for path in self.workspace(name).glob("checkpoint-*"):
                shutil.rmtree(path)
            if name not in kept and (self.path / name).exists():
                shutil.rmtree(self.path / name)

    def summary(self, name: str) -> dict[str, Any]:
        return _read_json(self.workspace(name) / "summary.json")

    def _has_progress(self) -> bool:
        return any(any(self.path.glob(pattern)) for pattern in ("*/model.safetensors", "trainer/*/checkpoint-*"))


def _holds_files(path: Path) -> bool:
    return not path.is_dir() or any(not inner.is_dir() for inner in path.rglob("*"))


def _read_json(path: Path) -> Any:
    """`None` if the file is absent or was cut off."""
    try:
        return json.loads(path.read_text())
    except FileNotFoundError, json.JSONDecodeError:
        return None


def _write_json(path: Path, value: Any) -> None:
    if _read_json(path) != value:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(value, indent=2))
