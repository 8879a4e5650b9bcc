"""How to read a source."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

StrPath = str | os.PathLike[str]


@dataclass(frozen=True)
class ReadOptions:
    """One set of options serves all the files of a run, so a source may name its own split, as in `repo:test`."""

    format: str | None = None
    encoding: str = "utf-8"
    negative_label: str | Sequence[str] | None = None
    label_files: StrPath | Sequence[StrPath] = ()
    split: str | None = None
    subset: str | None = None
    columns: Mapping[str, str] = field(default_factory=dict)
    offset_unit: Literal["characters", "utf-16"] | None = None
    text_unit: Literal["paragraph", "line", "file"] | None = None
