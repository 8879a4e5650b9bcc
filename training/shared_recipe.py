"""The default recipe: a skimmer and a reader, each holding the banks of all routes."""

from collections import Counter
from typing import Any

from modeling_eppac.records import NO_RELATION
from modeling_eppac.schema import Route, Schema

from .gold import Gold
from .plans import BundlePlan, CheckpointPlan, bank_route, classes_seen, closed_route, count_by_type_pair
from .settings import RecipeSettings

# A route that was never related is closed once the corpus's own rate would have given it this many relations.
_EXPECTED_RELATIONS_TO_CLOSE = 10
_MIN_PAIRS_TO_CLOSE = 50
# A route forbids its unseen relations once their estimated share (Good-Turing) is under this.
_MAX_UNSEEN_SHARE = 0.02
_ARGUMENTS = {"weight_decay": 0.01, "freeze_word_embeddings": True}
# Trained on gold routes alone, a model leans on the types, and then pays for each one that it predicts wrongly.
_CONFIG = {"unrouted_share": 0.5}


def plan_shared(schema: Schema, gold: Gold, settings: RecipeSettings, layer_count: int) -> BundlePlan:
    relation_bank = _route(schema, gold)
    banks = {index: route.bank for index, route in enumerate(schema.routes) if route.checkpoint}
    type_bank = {"type": {"labels": schema.types}} if schema.types else {}
    slot_layer = max(0, layer_count - (settings.skim_layers or max(2, layer_count // 3)))
    checkpoints = [
        CheckpointPlan(
            "skimmer",
            "types and relations, from one read of a text",
            {
                **_CONFIG,
                "layout": "skim",
                "banks": {**type_bank, "relation": relation_bank},
                "slot_layer": slot_layer,
                "type_loss_weight": 0.25,
            },
            {**_ARGUMENTS, "learning_rate": 5e-5, "per_device_train_batch_size": 8, "frozen_layers": layer_count // 3},
            epochs=(3, 15, 400),
            banks=banks,
        )
    ]
    if settings.reader != "never":
        checkpoints.append(
            CheckpointPlan(
                "reader",
                "relations, from a second read for each subject",
                {**_CONFIG, "layout": "read", "banks": {"relation": relation_bank}},
                {**_ARGUMENTS, "learning_rate": 4e-5, "per_device_train_batch_size": 16},
                epochs=(1, 8, 170),
                banks=banks,
                start_from="skimmer",
                both_ends=True,
            )
        )
    config = {
        "typers": ["skimmer", "skimmer"] if schema.types else None,
        "reader": None if settings.reader == "never" else "reader",
        "likely_types": 2,
    }
    return BundlePlan(schema, checkpoints, config)


def _route(schema: Schema, gold: Gold) -> dict[str, Any]:
    """Fill in the schema's routes, and give the relation bank that serves them."""
    related_rate = 1 - gold.pair_classes.count(NO_RELATION) / len(gold.pair_classes)
    schema.routes = [Route(None, None, allowed=None, checkpoint="skimmer")]
    bank_routes = [bank_route(schema.routes[0], own=[])]
    for types, counts in count_by_type_pair(gold).items():
        route = closed_route(types, counts)
        if route.related:
            seen = classes_seen(schema, counts)
            route.allowed = seen if _has_seen_all(counts, route.related) else None
            route.checkpoint, route.bank = "skimmer", len(bank_routes)
            bank_routes.append(bank_route(route, own=seen))
        elif route.pairs < max(_MIN_PAIRS_TO_CLOSE, _EXPECTED_RELATIONS_TO_CLOSE / related_rate):
            continue
        schema.routes.append(route)
    default = schema.routes[0]
    default.pairs = len(gold.pairs) - sum(route.pairs for route in schema.routes)
    default.related = round(related_rate * len(gold.pairs)) - sum(route.related for route in schema.routes)
    return {"labels": schema.classes, "routes": bank_routes}


def _has_seen_all(counts: Counter[str], related: int) -> bool:
    seen_once = sum(count == 1 for name, count in counts.items() if name != NO_RELATION)
    return (seen_once + 1) / related <= _MAX_UNSEEN_SHARE
