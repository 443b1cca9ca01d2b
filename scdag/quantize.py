"""Dense layers for tagging only, with their weights converted once."""

from functools import partial

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from .encoder import Encoder, Projection, joined
from .files import InputError
from .hardware import Hardware, cpu_has

_TOP = 126  # of int8's 127, so that a scale rounded to bf16 cannot overflow


@torch.no_grad()
def prepare_for_tagging(encoder: Encoder, hardware: Hardware, precision: str) -> None:
    int8 = encoder.blocks is not None and int8_pays(hardware)
    if precision == "int8" and not int8:
        raise InputError("int8 needs a BERT-family encoder and a CPU with VNNI instructions")
    if int8 and precision in ("auto", "int8"):
        encoder.blocks = encoder.make_blocks(partial(_int8, hardware.dtype, _typical_inputs(encoder)))
    elif encoder.blocks is not None:
        encoder.blocks = encoder.make_blocks(partial(_cast, hardware.dtype))


def int8_pays(hardware: Hardware) -> bool:
    """Without VNNI instructions, oneDNN's int8 sums can saturate, and are no faster."""
    return hardware.device.type == "cpu" and cpu_has("avx512_vnni", "avx_vnni", "amx_int8")


def _stacked(linears: tuple[nn.Linear, ...]) -> tuple[Tensor, Tensor]:
    return torch.cat([f.weight for f in linears]), torch.cat([f.bias for f in linears])


def _cast(dtype: torch.dtype, *linears: nn.Linear) -> Projection:
    weight, bias = _stacked(linears)
    return partial(F.linear, weight=weight.to(dtype), bias=bias.to(dtype))


def _typical_inputs(encoder: Encoder) -> dict[nn.Linear, Tensor]:
    """What each dense layer reads. Random pieces will do: the same channels are large for any text."""
    inputs: dict[nn.Linear, Tensor] = {}

    def recording(*linears: nn.Linear) -> Projection:
        return lambda x: joined(*linears)(inputs.setdefault(linears[0], x))

    common = min(encoder.model.config.vocab_size, 20_000)
    ids = torch.randint(common, (4, 24), generator=torch.Generator().manual_seed(0))
    encoder.blocks = encoder.make_blocks(recording)
    encoder(ids, torch.ones_like(ids, dtype=torch.bool))
    return inputs


def _int8(dtype: torch.dtype, typical: dict[nn.Linear, Tensor], *linears: nn.Linear) -> Projection:
    """int8 with a scale for each output and for each token, so no text affects another in its batch.

    The kernel is oneDNN's, the one that torchao's x86 back end compiles to.
    """
    weight, bias = _stacked(linears)
    # After a layer norm, a few huge channels would leave the others no resolution. As in SmoothQuant, their
    # offset and part of their size move into the weights. The layers that read a norm are those that widen.
    smooth = len(weight) > weight.shape[1]
    if smooth:
        spread, centre = torch.std_mean(typical[linears[0]], 0)
        gain = (weight.std(0).clamp(min=1e-6) / spread.clamp(min=1e-3)).sqrt().to(dtype)
        shift = (-centre * gain).to(dtype)
        weight = weight / gain
        bias = bias - weight @ shift.float()
    scales = weight.abs().amax(1).clamp(min=1e-12) / 127
    packed = torch.ops.onednn.qlinear_prepack((weight / scales[:, None]).round_().to(torch.int8), None)
    zeros, bias = torch.zeros(len(scales), dtype=torch.long), bias.to(dtype)

    def project(x: Tensor) -> Tensor:
        x = torch.addcmul(shift, x, gain) if smooth else x
        step = x.abs().amax(1, keepdim=True).div_(_TOP)
        # The fast kernel wants unsigned input: flipping the top bit adds 128.
        codes = (x / step).round_().to(torch.int8).view(torch.uint8).bitwise_xor_(128)
        sums = torch.ops.onednn.qlinear_pointwise(
            codes, 1.0, 128, packed, scales, zeros, None, 1.0, 0, dtype, "none", [], ""
        )
        return torch.addcmul(bias, sums, step, out=sums)

    return project
