"""What a training run tells the card."""

from dataclasses import dataclass, field
from typing import Any


@dataclass(kw_only=True)
class CardFacts:
    """Plain values only, so that a card renders without torch.

    Attributes:
        name: The folder or repo id that the usage example loads.
        recipe: "shared" or "paper".
        encoder: A Hub id, or a local path, which the card leaves out.
        types: The entity types; empty for untyped data.
        relation_counts: Training examples of each relation, without the negative label.
        has_negatives: Whether the training data had unrelated pairs.
        symmetric: The relations that have no direction.
        routes: `subject_type`, `object_type`, `allowed` labels, and counts of `pairs` and `related` pairs.
        sentence_reach: How many sentence boundaries a pair may cross unless it is asked for by name.
        training_records: How many records were trained on.
        scores: The metric's result on dev, with `given_types`; empty if nothing was scored.
        held_out: Whether dev was cut from the training data.
        members: For each subfolder, what it `answers`, its training `rows`, `dev_f1` and `settings`.
        settings: The settings of the whole run.
        license: The model's licence. None claims none.
        data_name: What the training data is called.
        data_credit: Who made that data, and on what terms.
        example: A record to quote in the usage example. None quotes no training text.
    """

    name: str
    recipe: str
    encoder: str
    types: list[str]
    relation_counts: dict[str, int]
    has_negatives: bool
    symmetric: list[str]
    routes: list[dict[str, Any]]
    sentence_reach: int
    training_records: int
    scores: dict[str, Any]
    held_out: bool
    members: dict[str, dict[str, Any]]
    settings: dict[str, Any] = field(default_factory=dict)
    license: str | None = None
    data_name: str | None = None
    data_credit: str | None = None
    example: dict[str, Any] | None = None
