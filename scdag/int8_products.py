"""Matrix products of int8 codes, each by the routine that is fast on this CPU."""

import numpy as np
import torch
from torch import Tensor

from .hardware import cpu_has
from .training_kernels import transposed

TOP = 127


def right_top() -> int:
    """AVX2 adds neighbouring products in 16 bits, so there the right operand gives up a bit."""
    return TOP if cpu_has("avx512_vnni") else TOP // 2


def product(left: np.ndarray, right: np.ndarray) -> Tensor:
    if right_top() == TOP:  # torch's own product is fast only with AVX-512 VNNI
        return torch._int_mm(torch.from_numpy(left), torch.from_numpy(right))
    unsigned, weight = _by_row(left).view(np.uint8) ^ 128, torch.from_numpy(_by_row(right)).to_mkldnn()
    return product_around_128(unsigned, weight, torch.ones(right.shape[1]))


def product_around_128(codes: np.ndarray, weight: Tensor, scales: Tensor) -> Tensor:
    """`(codes - 128) @ weight * scales` by oneDNN, which is what torchao's x86 back end compiles to."""
    zeros = torch.zeros(len(scales), dtype=torch.long)
    return torch.ops.onednn.qlinear_pointwise(
        torch.from_numpy(codes), 1.0, 128, weight, scales, zeros, None, 1.0, 0, torch.float32, "none", [], ""
    )


def _by_row(codes: np.ndarray) -> np.ndarray:
    return codes if codes.flags.c_contiguous else transposed(codes.T)
