"""What a recipe decides: the schema, and which checkpoints to train on which questions."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from typing import Any

from modeling_eppac.records import NO_RELATION
from modeling_eppac.schema import Route, Schema

from .gold import Gold

TypePair = tuple[str, str]


@dataclass
class CheckpointPlan:
    """One checkpoint to train.

    Attributes:
        answers: what it is for, in a few words.
        config: its `PromptCentralizingConfig`, apart from what the encoder and the settings give.
        arguments: its defaults for `PromptCentralizingArguments`.
        epochs: the fewest and the most epochs, and a budget that is divided by the square root of the number of rows.
        typed_role: for a typer of subjects 0, of objects 1; `None` types every entity, if there is a type bank.
        banks: for each route of the schema whose pairs it learns from, the route of its relation bank.
        start_from: an earlier checkpoint whose encoder it starts from.
        both_ends: whether a reader also learns each pair with its object marked, as an extra task.
    """

    name: str
    answers: str
    config: dict[str, Any]
    arguments: dict[str, Any]
    epochs: tuple[int, int, float]
    typed_role: int | None = None
    banks: dict[int, int] = field(default_factory=dict)
    start_from: str | None = None
    both_ends: bool = False


@dataclass
class BundlePlan:
    """`config` holds the recipe's part of the `EppacConfig`."""

    schema: Schema
    checkpoints: list[CheckpointPlan]
    config: dict[str, Any]


def unrouted_schema(gold: Gold, symmetric: list[str]) -> Schema:
    """The types and classes of the training data. The recipe adds the routes."""
    types = sorted({name for name in gold.entity_types if name is not None})
    classes = sorted(set(gold.pair_classes), key=lambda name: (name != NO_RELATION, name))
    return Schema(types, classes, [], dict(sorted(gold.combinations.items())), symmetric, gold.sentence_reach)


def count_by_type_pair(gold: Gold) -> dict[TypePair, Counter[str]]:
    counts: dict[TypePair, Counter[str]] = defaultdict(Counter)
    for (subject, object_), name in zip(gold.pairs.tolist(), gold.pair_classes, strict=True):
        subject_type, object_type = gold.entity_types[subject], gold.entity_types[object_]
        if subject_type is not None and object_type is not None:
            counts[subject_type, object_type][name] += 1
    return dict(sorted(counts.items()))


def closed_route(types: TypePair, counts: Counter[str]) -> Route:
    return Route(
        *types, allowed=[], checkpoint=None, pairs=counts.total(), related=counts.total() - counts[NO_RELATION]
    )


def classes_seen(schema: Schema, counts: Counter[str]) -> list[str]:
    """In the schema's order, and always with the negative class if the schema has it."""
    return [name for name in schema.classes if counts[name] or name == NO_RELATION]


def bank_route(route: Route, own: list[str]) -> dict[str, Any]:
    return {"types": [route.subject_type, route.object_type], "allowed": route.allowed, "own": own}
