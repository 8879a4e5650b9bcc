"""What training would see in the data, and what would hurt it."""

import logging
from dataclasses import dataclass, field

from modeling_eppac.errors import EppacError
from modeling_eppac.records import Record

logger = logging.getLogger(__name__)


@dataclass
class Findings:
    overview: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)

    def summary(self) -> str:
        return "\n".join(self.overview)

    def enforce(self) -> None:
        for warning in self.warnings:
            logger.warning(warning)
        if self.errors:
            raise EppacError("\n".join(self.errors))


def inspect(train: list[Record], dev: list[Record] | None = None) -> Findings:
    errors = [] if any(record.relations for record in train) else ["The training data has no relations."]
    return Findings([f"{len(train):,} records"], [], errors)
