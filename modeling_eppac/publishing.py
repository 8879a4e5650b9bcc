"""Writes the files of a bundle to a folder or to a Hub repo."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from huggingface_hub import CommitOperationAdd, HfApi

from .errors import EppacError, first_line

Files = dict[str, Path | bytes]


def write_folder(files: Files, folder: Path, *, in_place: bool) -> None:
    """The config goes last, so that a half-written bundle never loads."""
    if not in_place:
        (folder / "config.json").unlink(missing_ok=True)
    for name in sorted(files, key=lambda name: name == "config.json"):
        content, target = files[name], folder / name
        if isinstance(content, Path) and target.exists() and target.samefile(content):
            continue
        target.parent.mkdir(parents=True, exist_ok=True)
        # A rename also spares any process that has the old weights mapped into memory.
        draft = target.with_name(target.name + ".partial")
        if isinstance(content, Path):
            shutil.copyfile(content, draft)
        else:
            draft.write_bytes(content)
        draft.replace(target)


@contextmanager
def _explaining_hub_errors() -> Iterator[None]:
    try:
        yield
    except EppacError:
        raise
    # The client lets through the errors of its HTTP library, which is another one from release to release.
    except Exception as error:
        raise EppacError(
            f"The push failed. Check the repo's name, your connection and your token. ({first_line(error)})"
        ) from error


@_explaining_hub_errors()
def open_repo(api: HfApi, repo_id: str, private: bool | None) -> str:
    """Create the repo if need be, private unless told otherwise, and give its full id."""
    repo_id = api.create_repo(repo_id, private=private is not False, exist_ok=True).repo_id
    if private and not api.model_info(repo_id).private:
        raise EppacError(f"{repo_id} exists and is public. Make it private on the Hub first, or choose another name.")
    return repo_id


@_explaining_hub_errors()
def commit_files(api: HfApi, files: Files, repo_id: str, revision: str | None, message: str, create_pr: bool) -> str:
    """One commit. Gives its address."""
    if revision and revision != "main" and not revision.startswith("refs/pr/"):
        api.create_branch(repo_id, branch=revision, exist_ok=True)
    operations = [CommitOperationAdd(name, content) for name, content in files.items()]
    return api.create_commit(
        repo_id, operations, commit_message=message, revision=revision, create_pr=create_pr
    ).commit_url
