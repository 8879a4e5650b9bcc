"""A dense layer with 8-bit products, on the oneDNN kernels that come with torch."""

import torch
from torch import Tensor, nn

# With all 8 bits, a sum of two products overflows on CPUs without VNNI. One limit gives all CPUs the same answers.
_LARGEST_WEIGHT = 63
_LARGEST_INPUT, _INPUT_ZERO = 127, 128


def has_int8_kernels(device: torch.device) -> bool:
    return device.type == "cpu" and torch.backends.mkldnn.is_available() and torch.cpu._is_avx2_supported()


class Int8Linear(nn.Module):
    """Each token has a scale of its own, so an answer does not depend on the rest of its batch."""

    def __init__(self, linear: nn.Linear) -> None:
        super().__init__()
        weight, self._bias = linear.weight.detach().float(), linear.bias.detach().float()
        scales = _row_scales(weight, _LARGEST_WEIGHT)
        packed = torch.ops.onednn.qlinear_prepack((weight / scales).round().to(torch.int8), None)
        self._weights = packed, scales.flatten(), torch.zeros(len(weight), dtype=torch.long)

    def forward(self, states: Tensor) -> Tensor:
        scales = _row_scales(states, _LARGEST_INPUT)
        rounded = (states / scales).add_(_INPUT_ZERO + 0.5).to(torch.uint8)
        products = torch.ops.onednn.qlinear_pointwise(
            rounded, 1.0, _INPUT_ZERO, *self._weights, None, 1.0, 0, torch.float32, "none", [], ""
        )
        return torch.addcmul(self._bias, products, scales, out=products)


def _row_scales(rows: Tensor, largest: int) -> Tensor:
    return rows.abs().amax(dim=-1, keepdim=True).clamp_(min=1e-12) / largest
