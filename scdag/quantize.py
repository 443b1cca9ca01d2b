"""Transformer layers for tagging only, with their weights converted once."""

from functools import partial
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from .encoder import Block, Encoder, Projection, joined
from .files import InputError
from .hardware import Hardware, cpu_has, int8_pays
from .int8_products import product_around_128
from .kernels import add_and_norm, encode

_VNNI = ("avx512_vnni", "avx_vnni", "amx_int8")


@torch.no_grad()
def prepare_for_tagging(encoder: Encoder, hardware: Hardware, precision: str) -> Hardware:
    """Gives the hardware to tag with. Around int8 all is fp32: bf16 is slow on a lone sentence."""
    if precision == "int8":
        require_int8(encoder, hardware)
    if precision in ("auto", "int8") and encoder.suits_int8 and int8_pays(hardware.device):
        typical = _typical_inputs(encoder)
        encoder.blocks = [Int8Block(layer, typical) for layer in encoder.model.encoder.layer]
        return hardware._replace(dtype=torch.float32)
    if encoder.blocks:
        cast = partial(_cast, hardware.dtype)
        encoder.blocks = [Block.of(layer, cast) for layer in encoder.model.encoder.layer]
    return hardware


def require_int8(encoder: Encoder, hardware: Hardware) -> None:
    if not (encoder.suits_int8 and int8_pays(hardware.device)):
        raise InputError("int8 needs a BERT-family encoder with GELU and a CPU with AVX2")


def _peaks(weight: Tensor) -> Tensor:
    """For each output, the size that the highest code stands for."""
    if cpu_has(*_VNNI):
        return weight.abs().amax(1)
    # Without VNNI, neighbouring products are added in 16 bits, so each pair of codes must fit in a byte too.
    pairs = weight.unflatten(1, (-1, 2))
    return torch.maximum(pairs.abs().amax(2), pairs.sum(2).abs()).amax(1)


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
    encoder.blocks = [Block.of(layer, recording) for layer in encoder.model.encoder.layer]
    encoder(ids, torch.ones_like(ids, dtype=torch.bool))
    return inputs


class Int8Dense:
    """int8 with a scale for each output and for each token, so no text affects another in its batch."""

    def __init__(self, *linears: nn.Linear, typical: Tensor | None = None) -> None:
        weight, bias = _stacked(linears)
        gain, shift = torch.ones(weight.shape[1]), torch.zeros(weight.shape[1])
        # After a layer norm, a few huge channels would leave the others no resolution. As in SmoothQuant,
        # their offset and part of their size move into the weights.
        if typical is not None:
            spread, centre = torch.std_mean(typical, 0)
            gain = (weight.std(0).clamp(min=1e-6) / spread.clamp(min=1e-3)).sqrt()
            weight, shift = weight / gain, -centre * gain
        self.gain, self.shift, self.bias = gain.numpy(), shift.numpy(), (bias - weight @ shift).numpy()
        self.scales = _peaks(weight).clamp(min=1e-12) / 127
        codes = (weight / self.scales[:, None]).round_().to(torch.int8)
        self.packed = torch.ops.onednn.qlinear_prepack(codes, None)

    def encode(self, x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return encode(x, self.gain, self.shift, np.ones(len(x), np.float32), False)

    def sums(self, codes: np.ndarray) -> np.ndarray:
        """The output, but for each token's step and the bias."""
        return product_around_128(codes, self.packed, self.scales).numpy()


class Int8Block:
    """Computes what `Block` does."""

    def __init__(self, layer: Any, typical: dict[nn.Linear, Tensor]) -> None:
        heads, up = layer.attention.self, layer.intermediate.dense
        self.qkv = Int8Dense(heads.query, heads.key, heads.value, typical=typical[heads.query])
        self.mix, self.down = Int8Dense(layer.attention.output.dense), Int8Dense(layer.output.dense)
        self.up = Int8Dense(up, typical=typical[up])
        self.first_norm, self.second_norm = (
            (norm.weight.numpy(force=True), norm.bias.numpy(force=True), norm.eps)
            for norm in (layer.attention.output.LayerNorm, layer.output.LayerNorm)
        )

    def __call__(self, states: Tensor, attention: Projection, rate: float) -> Tensor:
        x = states.numpy()
        codes, steps = self.qkv.encode(x)
        qkv = torch.from_numpy(self.qkv.sums(codes))
        torch.addcmul(torch.from_numpy(self.qkv.bias), qkv, torch.from_numpy(steps[:, None]), out=qkv)
        x = _added(x, self.mix, *self.mix.encode(attention(qkv).numpy()), self.first_norm)
        codes, steps = self.up.encode(x)
        codes, steps = encode(self.up.sums(codes), self.down.gain, self.up.bias, steps, True)
        return torch.from_numpy(_added(x, self.down, codes, steps, self.second_norm))


def _added(x: np.ndarray, dense: Int8Dense, codes: np.ndarray, steps: np.ndarray, norm: Any) -> np.ndarray:
    result = dense.sums(codes)
    add_and_norm(x, result, steps, dense.bias, *norm)
    return result
