"""Whether half precision pays on this machine."""

import torch


def has_fast_bfloat16() -> bool:
    """A processor with instructions for it is two or three times as fast. Others emulate it."""
    return torch.cpu._is_avx512_bf16_supported()
