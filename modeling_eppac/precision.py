"""The number format of an encoder's matrix products."""

from functools import cache
from typing import Any

import torch
from torch import nn

from .bf16 import Bf16Linear
from .errors import EppacError
from .int8 import Int8Linear, has_int8_kernels


@cache
def has_amx() -> bool:
    """Whether the CPU has Intel's matrix units, and the system lets this process use them."""
    return torch.cpu._init_amx()


def native_half_precision(device: torch.device) -> torch.dtype | None:
    """The 16-bit format that is faster than fp32 on this device, if any. Emulated formats are slower."""
    if device.type == "cuda":
        major, _ = torch.cuda.get_device_capability(device)
        return torch.bfloat16 if major >= 8 else torch.float16 if major == 7 else None
    if device.type == "cpu" and torch.cpu._is_avx512_bf16_supported():
        # Without AMX, Intel's bf16 products are slower than its fp32 ones.
        return torch.bfloat16 if has_amx() or "Intel" not in torch.cpu.get_capabilities()["cpu_name"] else None
    return None


def default_device() -> torch.device:
    return torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")


def default_dtype(device: torch.device) -> torch.dtype:
    """For prediction. fp16 is never chosen, as it can overflow."""
    return torch.bfloat16 if native_half_precision(device) == torch.bfloat16 else torch.float32


def round_matrices(encoder: Any, dtype: torch.dtype, device: torch.device) -> None:
    """As in training, only the matrix products are rounded; sums, norms and templates stay in fp32."""
    if dtype == torch.int8 and not has_int8_kernels(device):
        raise EppacError("int8 needs an x86 CPU with AVX2. Leave dtype out, to get the best format for this device.")
    is_cpu_bf16 = device.type == "cpu" and dtype == native_half_precision(device)
    if is_cpu_bf16 and encoder.config.hidden_act == "gelu":
        for layer in encoder.encoder.layer:
            layer.intermediate = Bf16Linear(layer.intermediate.dense, with_gelu=True)
    kind = Int8Linear if dtype == torch.int8 else Bf16Linear if is_cpu_bf16 else None
    for name, module in list(encoder.named_modules()):
        if isinstance(module, nn.Linear):
            encoder.set_submodule(name, kind(module) if kind else module.to(dtype))
