"""Finds the stage at which a gold relation was lost: typing, routing or the relation classifier."""

from collections.abc import Collection, Iterable, Mapping
from typing import Any, Literal, get_args

Miss = Literal["lost_at_typing", "lost_at_routing", "wrong_relation"]
MISSES: tuple[Miss, ...] = get_args(Miss)
Role = Literal["subject", "object"]
ROLES: tuple[Role, ...] = get_args(Role)


class RouteTable:
    """Looks labels up in the router's table. The entry with no types is the default; without one, all is allowed."""

    def __init__(self, routes: Iterable[Mapping[str, Any]] = ()) -> None:
        self._allowed = {(route["subject_type"], route["object_type"]): set(route["allowed"]) for route in routes}

    def allows(self, subject_type: str | None, object_type: str | None, label: str) -> bool:
        allowed = self._allowed.get((subject_type, object_type), self._allowed.get((None, None)))
        return allowed is None or label in allowed


def predicted_type(entity: Mapping[str, Any], role: Role) -> str | None:
    """The type that the model gave an entity in this role, or None if it did not type it."""
    return (entity.get("predicted_object_type") if role == "object" else None) or entity.get("predicted_type")


def classify_miss(
    relation: Mapping[str, Any],
    gold: Mapping[str, Any],
    prediction: Mapping[str, Any],
    routes: RouteTable,
    symmetric: Collection[str] = (),
) -> Miss:
    """Say why `relation`, one of the `gold` record's, is absent from its `prediction`."""
    label, ends = relation["label"], (relation["subject"], relation["object"])
    directions = [ends, ends[::-1]] if label in symmetric else [ends]

    if list(ends) in prediction.get("out_of_reach", ()):
        return "lost_at_routing"  # the model was never asked about it

    def used_type(index: int, role: Role) -> str | None:
        entity = prediction["entities"][index]
        return predicted_type(entity, role) or entity.get("type")

    def gold_type(index: int, role: Role) -> str | None:
        # A type cannot be wrong where none was labelled.
        return gold["entities"][index].get("type") or used_type(index, role)

    taken_allows, gold_allows = (
        any(routes.allows(type_of(s, "subject"), type_of(o, "object"), label) for s, o in directions)
        for type_of in (used_type, gold_type)
    )
    if taken_allows:
        return "wrong_relation"
    return "lost_at_typing" if gold_allows else "lost_at_routing"
