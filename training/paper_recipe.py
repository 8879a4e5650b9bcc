"""The method as published: two typers, and a checkpoint for each route."""

import re
from collections.abc import Collection
from typing import Any

from modeling_eppac.errors import EppacError
from modeling_eppac.records import NO_RELATION
from modeling_eppac.schema import Route, Schema

from .gold import Gold
from .plans import BundlePlan, CheckpointPlan, TypePair, bank_route, classes_seen, closed_route, count_by_type_pair
from .settings import RecipeSettings

_POOL = "other_routes"
_ARGUMENTS = {
    "learning_rate": 1e-5,
    "weight_decay": 0.01,
    "adam_epsilon": 1e-6,
    "template_optimizer": "sgd",
    "template_learning_rate": 3e-5,
    "per_device_train_batch_size": 8,
}
_TYPERS = {"subject": {"masks": 3, "epochs": 2}, "object": {"masks": 5, "epochs": 6}}
_ROUTE = {"masks": 5, "epochs": 8}


def plan_paper(schema: Schema, gold: Gold, settings: RecipeSettings, layer_count: int) -> BundlePlan:
    def plan(name: str, answers: str, bank: dict[str, Any], sizes: dict[str, int], **more: Any) -> CheckpointPlan:
        config = {
            "layout": "prompt",
            "banks": bank,
            "slot_layer": layer_count - 1,
            "prompt": settings.type_prompt if "type" in bank else settings.relation_prompt,
            "mask_count": settings.mask_count or sizes["masks"],
            "mark_mentions": settings.mark_mentions,
        }
        return CheckpointPlan(name, answers, config, _ARGUMENTS, (sizes["epochs"], sizes["epochs"], 0), **more)

    checkpoints = []
    for role, (name, sizes) in enumerate(_TYPERS.items() if schema.types else ()):
        labels = _types_in_role(gold, role)
        checkpoints.append(
            plan(f"{name}_typer", f"types of {name}s", {"type": {"labels": labels}}, sizes, typed_role=role)
        )
    typers = [checkpoint.name for checkpoint in checkpoints] or None

    _route(schema, gold, settings.min_route_pairs)
    for name in schema.checkpoints:
        routes = {index: route for index, route in enumerate(schema.routes) if route.checkpoint == name}
        allowed = {label for route in routes.values() for label in route.allowed or schema.classes}
        bank = {
            "labels": [label for label in schema.classes if label in allowed],
            "routes": [bank_route(route, own=[]) for route in routes.values()],
        }
        banks = {index: route.bank for index, route in routes.items()}
        if 0 in routes:
            # The default route answers with any relation, so it learns from the pairs of all routes.
            banks = dict.fromkeys(range(len(schema.routes)), 0) | banks
        first = next(iter(routes.values()))
        answers = "relations on the other routes" if name == _POOL else f"{first.subject_type} to {first.object_type}"
        checkpoints.append(plan(name, answers, {"relation": bank}, _ROUTE, banks=banks))
    return BundlePlan(schema, checkpoints, {"typers": typers})


def _types_in_role(gold: Gold, role: int) -> list[str]:
    types = set()
    for entity in sorted(set(gold.pairs[:, role].tolist())):
        if (name := gold.entity_types[entity]) is None:
            place = gold.mentions.records[gold.mentions.record_of[entity]].place
            raise EppacError(f"{place}: an entity has no type. The paper recipe needs all or none; shared takes any.")
        types.add(name)
    return sorted(types)


def _route(schema: Schema, gold: Gold, min_route_pairs: int) -> None:
    is_default_open = schema.negative is None or not schema.types
    schema.routes = [Route(None, None, None, _POOL) if is_default_open else Route(None, None, [], None)]
    if not schema.types:
        schema.routes[0].pairs = len(gold.pairs)
        schema.routes[0].related = len(gold.pairs) - gold.pair_classes.count(NO_RELATION)
    pooled = int(is_default_open)
    for types, counts in count_by_type_pair(gold).items():
        route = closed_route(types, counts)
        if route.related:
            route.allowed = classes_seen(schema, counts)
            if route.pairs < min_route_pairs or len(route.allowed) == 1:
                route.checkpoint, route.bank = _POOL, pooled
                pooled += 1
            else:
                route.checkpoint = _folder_name(types, {other.checkpoint for other in schema.routes})
        schema.routes.append(route)


def _folder_name(types: TypePair, taken: Collection[str | None]) -> str:
    name = "route_" + "_to_".join(re.sub("[^a-z0-9]+", "-", kind.lower())[:30] for kind in types)
    return name if name not in taken else f"{name}_{len(taken)}"
