"""Two optimisers behind the one that Trainer expects."""

from typing import Any

from torch.optim import Optimizer


class JoinedOptimizer(Optimizer):
    """Steps several optimisers. They share its groups and state, so that schedulers and checkpoints reach them."""

    def __init__(self, *optimizers: Optimizer) -> None:
        self.optimizers = optimizers
        super().__init__([group for optimizer in optimizers for group in optimizer.param_groups], {})
        self._link()

    def step(self, closure: Any = None) -> Any:
        for optimizer in self.optimizers:
            optimizer.step()

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        # Loading replaces the groups and the state with new objects.
        super().load_state_dict(state_dict)
        self._link()

    def _link(self) -> None:
        groups = iter(self.param_groups)
        for optimizer in self.optimizers:
            optimizer.param_groups = [next(groups) for _ in optimizer.param_groups]
            optimizer.state = self.state
