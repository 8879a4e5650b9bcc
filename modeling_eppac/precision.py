"""The number format of an encoder's matrix products."""

import torch
from torch import nn

from .errors import EppacError
from .int8 import Int8Linear, has_int8_kernels


def native_half_precision(device: torch.device) -> torch.dtype | None:
    """The 16-bit format that is faster than fp32 on this device, if any. Emulated formats are slower."""
    if device.type == "cuda":
        major, _ = torch.cuda.get_device_capability(device)
        return torch.bfloat16 if major >= 8 else torch.float16 if major == 7 else None
    if device.type == "cpu" and torch.cpu._is_avx512_bf16_supported():
        return torch.bfloat16
    return None


def default_device() -> torch.device:
    return torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")


def default_dtype(device: torch.device) -> torch.dtype:
    """For prediction. fp16 is never chosen, as it can overflow."""
    return torch.bfloat16 if native_half_precision(device) == torch.bfloat16 else torch.float32


def round_matrices(encoder: nn.Module, dtype: torch.dtype, device: torch.device) -> None:
    """As in training, only the matrix products are rounded; sums, norms and templates stay in fp32."""
    if dtype == torch.int8 and not has_int8_kernels(device):
        raise EppacError("int8 needs an x86 CPU with AVX2. Leave dtype out, to get the best format for this device.")
    for name, module in list(encoder.named_modules()):
        if isinstance(module, nn.Linear):
            encoder.set_submodule(name, Int8Linear(module) if dtype == torch.int8 else module.to(dtype))
