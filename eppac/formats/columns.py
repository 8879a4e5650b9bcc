"""Tells what each column of a table is for, from its header."""

from collections.abc import Iterable, Mapping
from functools import lru_cache

from modeling_eppac.errors import EppacError

_ARGUMENTS = {
    "subject": ("subject", "subj", "head", "e1", "entity1", "arg1"),
    "object": ("object", "obj", "tail", "e2", "entity2", "arg2"),
}
_PARTS = {
    "": ("", "text", "name", "mention", "entity"),
    "_start": ("start", "offset", "begin"),
    "_end": ("end",),
    "_type": ("type",),
}
_ROLE_OF_HEADER = {
    **dict.fromkeys(("text", "sentence", "context"), "text"),
    **dict.fromkeys(("label", "relation", "relationlabel", "relationtype", "predicate"), "label"),
    **{
        stem + ending: argument + part
        for argument, stems in _ARGUMENTS.items()
        for part, endings in _PARTS.items()
        for stem in stems
        for ending in endings
    },
}
ROLES = tuple(dict.fromkeys(_ROLE_OF_HEADER.values()))


@lru_cache(maxsize=1024)
def simplify(name: str) -> str:
    """Ignore letter case, spaces and punctuation."""
    return "".join(filter(str.isalnum, name.casefold()))


def candidates(headers: Iterable[str], chosen: Mapping[str, str]) -> dict[str, list[str]]:
    """Give the headers that could fill each role. `chosen` has the user's own header for some roles."""
    chosen_roles = {simplify(header): role for role, header in chosen.items()}
    found: dict[str, list[str]] = {}
    for header in headers:
        key = simplify(str(header))
        role = chosen_roles.get(key) or _ROLE_OF_HEADER.get(key)
        if role and (key in chosen_roles or role not in chosen):
            found.setdefault(role, []).append(header)
    return found


def assign(headers: Iterable[str], chosen: Mapping[str, str]) -> dict[str, str]:
    found = candidates(headers, chosen)
    for role, (first, *others) in found.items():
        if others:
            raise EppacError(f"both {first!r} and {others[0]!r} could be the {role}. Choose with --column {role}=NAME.")
    if missing := [header for role, header in chosen.items() if role not in found and role != "label"]:
        raise EppacError(f"there is no column {missing[0]!r}. Correct --column.")
    return {role: headers[0] for role, headers in found.items()}
