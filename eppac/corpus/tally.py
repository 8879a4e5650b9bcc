"""Counts the rows for the closing summary."""

from dataclasses import dataclass

from eppac.corpus.blocks import Answers


@dataclass
class Tally:
    read: int = 0
    answered: int = 0
    rejected: int = 0
    relations: int = 0

    def add(self, answers: Answers) -> None:
        self.read += answers.read
        self.answered += len(answers.predictions)
        self.rejected += len(answers.rejects)
        self.relations += sum(len(prediction["relations"]) for prediction in answers.predictions)

    def __str__(self) -> str:
        return (
            f"Records: {self.read:,} read = {self.answered:,} answered + {self.rejected:,} rejected. "
            f"Relations: {self.relations:,}."
        )
