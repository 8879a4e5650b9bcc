"""Picks one split of a data set, or one sheet of a workbook."""

from collections.abc import Collection

from modeling_eppac.errors import EppacError


def choose_split(available: Collection[str], wanted: str | None, name: str) -> str:
    # No default of "train": a model must not be scored on its training data by accident.
    if wanted is None and len(available) == 1:
        return next(iter(available))
    if wanted is None or wanted not in available:
        raise EppacError(f"{name} has the parts {list(available)}. Choose one, as in {name}:PART or with --split.")
    return wanted
