"""This process's share of a job. Launchers set these variables, and the processes meet only through files."""

import os
from dataclasses import dataclass

lazy import torch

from modeling_eppac.errors import EppacError


@dataclass(frozen=True)
class Rank:
    index: int = 0
    count: int = 1
    local_index: int = 0

    @classmethod
    def from_environment(cls) -> Rank:
        if "WORLD_SIZE" not in os.environ:
            return cls()
        index, count = os.environ.get("RANK", "0"), os.environ["WORLD_SIZE"]
        values = (index, count, os.environ.get("LOCAL_RANK", index))
        if not all(map(str.isdecimal, values)) or int(index) >= int(count):
            raise EppacError(
                f"RANK, WORLD_SIZE and LOCAL_RANK are {values}. Use 0 <= RANK < WORLD_SIZE, or unset them."
            )
        return cls(*map(int, values))

    def owns(self, block_number: int) -> bool:
        return block_number % self.count == self.index

    def device(self, requested: str | None) -> str | None:
        """An accelerator of its own, unless the user named the CPU or one particular device."""
        accelerator = torch.accelerator.current_accelerator(check_available=True)
        if self.count == 1 or accelerator is None or requested not in (None, accelerator.type):
            return requested
        return f"{accelerator.type}:{self.local_index % torch.accelerator.device_count()}"
