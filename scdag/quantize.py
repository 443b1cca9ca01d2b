"""Dense layers for tagging only, with their weights converted once."""

from functools import partial

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from .encoder import Encoder, Projection
from .files import InputError
from .hardware import Hardware, cpu_has


def prepare_for_tagging(encoder: Encoder, hardware: Hardware, precision: str) -> None:
    int8 = encoder.blocks is not None and int8_pays(hardware)
    if precision == "int8" and not int8:
        raise InputError("int8 needs a BERT-family encoder and a CPU with VNNI instructions")
    if encoder.blocks is not None:
        projection = int8_projection if int8 and precision in ("auto", "int8") else cast_projection
        encoder.blocks = encoder.make_blocks(partial(projection, hardware.dtype))


def int8_pays(hardware: Hardware) -> bool:
    """Without VNNI instructions, oneDNN's int8 sums can saturate, and are no faster."""
    return hardware.device.type == "cpu" and cpu_has("avx512_vnni", "avx_vnni", "amx_int8")


def _stacked(linears: tuple[nn.Linear, ...]) -> tuple[Tensor, Tensor]:
    return torch.cat([f.weight for f in linears]).detach(), torch.cat([f.bias for f in linears]).detach()


def cast_projection(dtype: torch.dtype, *linears: nn.Linear) -> Projection:
    weight, bias = _stacked(linears)
    return partial(F.linear, weight=weight.to(dtype), bias=bias.to(dtype))


def int8_projection(dtype: torch.dtype, *linears: nn.Linear) -> Projection:
    """int8 with a scale for each output and for each token, so no text affects another in its batch.

    The kernel is oneDNN's, the one that torchao's x86 back end compiles to.
    """
    weight, bias = _stacked(linears)
    scales = weight.abs().amax(1).clamp(min=1e-12) / 127
    packed = torch.ops.onednn.qlinear_prepack((weight / scales[:, None]).round_().to(torch.int8), None)
    zeros, bias, scales = torch.zeros(len(scales), dtype=torch.long), bias.to(dtype), scales / 127

    def project(x: Tensor) -> Tensor:
        peak = x.abs().amax(1, keepdim=True)
        # The fast kernel wants unsigned input: flipping the top bit adds 128.
        codes = (x / peak).mul_(127).round_().to(torch.int8).view(torch.uint8).bitwise_xor_(128)
        sums = torch.ops.onednn.qlinear_pointwise(
            codes, 1.0, 128, packed, scales, zeros, None, 1.0, 0, dtype, "none", [], ""
        )
        return torch.addcmul(bias, sums, peak, out=sums)

    return project
