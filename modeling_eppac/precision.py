"""Which floating-point format the hardware runs natively."""

import torch


def native_half_precision(device: torch.device) -> torch.dtype | None:
    """The 16-bit format that is faster than fp32 on this device, if any. Emulated formats are slower."""
    if device.type == "cuda":
        major, _ = torch.cuda.get_device_capability(device)
        return torch.bfloat16 if major >= 8 else torch.float16 if major == 7 else None
    if device.type == "cpu" and torch.cpu._is_avx512_bf16_supported():
        return torch.bfloat16
    return None
