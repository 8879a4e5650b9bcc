"""A dense layer with bf16 products on a CPU, on the oneDNN kernels that come with torch."""

import torch
from torch import Tensor, nn

_USUAL_ROWS = 2_048  # only a hint for the weights' layout


class Bf16Linear(nn.Module):
    """For prediction. Its weights are laid out for the kernel once, which `nn.Linear` does anew at each call."""

    def __init__(self, linear: nn.Linear, *, with_gelu: bool = False) -> None:
        super().__init__()
        self.out_features = linear.out_features
        self.bias = nn.Parameter(linear.bias.detach().bfloat16(), requires_grad=False)
        self._weight = torch.ops.mkldnn._reorder_linear_weight(linear.weight.detach().bfloat16(), _USUAL_ROWS)
        self._activation: tuple[object, ...] = ("gelu", [], "none") if with_gelu else ("none", [], "")

    def forward(self, states: Tensor) -> Tensor:
        return torch.ops.mkldnn._linear_pointwise(states.bfloat16(), self._weight, self.bias, *self._activation)
