"""Corrected labels by id. A TACREV patch is a list, and changes its rows. A Re-TACRED map also drops all others."""

import os
from dataclasses import replace

from eppac.formats.context import Context
from eppac.formats.options import ReadOptions
from eppac.formats.rows import iter_rows
from modeling_eppac.errors import EppacError
from modeling_eppac.records import Record, Relation


class LabelFiles:
    """Ids are unique across splits, so the files for train and dev can be given together."""

    def __init__(self, options: ReadOptions) -> None:
        self._labels: dict[str, str] = {}
        self._drops_others = False
        self.matched = 0
        files = options.label_files
        for path in [files] if isinstance(files, str | os.PathLike) else files:
            for place, row in iter_rows(path, ReadOptions(encoding=options.encoding)):
                if isinstance(row, EppacError):
                    raise row
                is_patch = "id" in row
                labels = {str(row["id"]): row.get("relation")} if is_patch else row
                for id_, label in labels.items():
                    if not (isinstance(label, str) and label):
                        raise EppacError(f'{place}: expected [{{"id": ID, "relation": LABEL}}] or {{ID: LABEL}}.')
                    self._labels[id_] = label
                self._drops_others |= not is_patch

    def apply(self, record: Record, context: Context) -> Record | None:
        label = self._labels.get(str(record.extra.get("id")))
        if label is None:
            if self._drops_others:
                context.note("left out a row that the label map does not list")
            return None if self._drops_others else record
        if record.pairs is None or len(record.pairs) != 1:
            raise EppacError(f"{record.place}: a label file needs rows with one pair each, as in TACRED.")
        self.matched += 1
        return replace(record, relations=[Relation(*record.pairs[0], label)])
