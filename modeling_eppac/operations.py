"""Attention and dropout, for which torch's first choice of kernel is slow on some devices."""

import torch
from torch import Tensor
from torch.nn import functional
from torch.nn.attention import SDPBackend, sdpa_kernel

from .precision import has_amx

# All but cuDNN's, which torch prefers on recent GPUs. It compiles for each new shape, and few batches share one.
ATTENTION_KERNELS = [
    SDPBackend.FLASH_ATTENTION,
    SDPBackend.EFFICIENT_ATTENTION,
    SDPBackend.MATH,
    SDPBackend.OVERRIDEABLE,
]


def attend(queries: Tensor, keys: Tensor, values: Tensor, mask: Tensor) -> Tensor:
    """Scaled dot-product attention without dropout, over (tiles, heads, tokens, size)."""
    if queries.device.type != "cpu" or queries.dtype != torch.bfloat16 or has_amx():
        with sdpa_kernel(ATTENTION_KERNELS):
            return functional.scaled_dot_product_attention(queries, keys, values, attn_mask=mask)
    # Without AMX, the fused kernel does not use the CPU's bf16 instructions, and takes four times as long.
    bias = queries.new_zeros(mask.shape).masked_fill_(~mask, -torch.inf)
    scores = torch.add(bias, queries @ keys.contiguous().mT, alpha=queries.shape[-1] ** -0.5)
    return scores.softmax(dim=-1) @ values


def dropout(states: Tensor, share: float) -> Tensor:
    if states.device.type != "cpu" or not share:
        return functional.dropout(states, share, training=share > 0)
    # A CPU draws random numbers one at a time, so each is cut into four.
    draws = torch.empty((states.numel() + 3) // 4, dtype=torch.int64).random_(-(2**63), None)
    is_kept = draws.view(torch.int16)[: states.numel()].view_as(states) >= round(share * 2**16) - 2**15
    return states * is_kept.view(torch.uint8).to(states.dtype).div_(1 - share)
