"""Transformer layers for training, whose three matrix products are all in int8.

Only the operands of a product are rounded, anew in each step, so the weights learn in full precision. A step
can be taken out of a sum only along the axis that is not summed over, so each operand is rounded both ways.
"""

from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor

from .encoder import Block, Encoder, Layer, joined
from .int8_products import TOP, product, right_top
from .training_kernels import (
    codes_by_row,
    codes_of,
    column_facts,
    decode,
    follow_torchs_threads,
    gelu_and_slope,
)


def train_in_int8(encoder: Encoder) -> None:
    if encoder.suits_int8:
        encoder.blocks = [*map(_layer, encoder.model.encoder.layer)]


def _layer(layer: Any) -> Layer:
    """Rounding depends on the whole batch, so validation goes without it."""
    rounded = Block.of(layer, partial(joined, linear=Dense.apply))._replace(activation=Gelu.apply)
    exact = Block.of(layer)
    return lambda *arguments: (rounded if layer.training else exact)(*arguments)


class Dense(torch.autograd.Function):
    """Computes what `F.linear` does."""

    @staticmethod
    def forward(context: Any, inputs: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
        follow_torchs_threads()
        x, w, top = _bits(inputs), _bits(weight), right_top()
        # A few huge channels would leave the others no resolution, so the weights take part of their size.
        peaks = column_facts(x, _ones(len(x)))[0].max(0)
        channel_steps = np.sqrt(peaks.clip(peaks.mean()))
        tokens, token_steps = codes_by_row(x, 1 / channel_steps, TOP)
        codes, output_steps = codes_by_row(w, channel_steps, top)
        on_the_right = (tokens, token_steps) if top == TOP else codes_by_row(x, 1 / channel_steps, top)
        context.kept = *on_the_right, channel_steps, *_codes_by_column(w, _ones(len(w)), top)[:2]
        return _decoded(tokens, codes.T, token_steps, output_steps, bias.numpy(force=True)).to(inputs.dtype)

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        x, token_steps, channel_steps, w, column_steps = vars(context).pop("kept")
        g = _bits(*gradients)
        codes, steps = codes_by_row(g, _ones(len(w)), TOP)
        of_inputs = _decoded(codes, w, steps, column_steps)
        codes, steps, of_bias = _codes_by_column(g, token_steps, TOP)
        return of_inputs, _decoded(codes.T, x, steps, channel_steps), torch.from_numpy(of_bias)


class Gelu(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, inputs: Tensor) -> Tensor:
        values, context.slopes = map(_numbers, gelu_and_slope(_bits(inputs)))
        return values.to(inputs.dtype)

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> Tensor:
        return vars(context).pop("slopes").mul_(*gradients)


def _codes_by_column(x: np.ndarray, row_gain: np.ndarray, top: int) -> tuple[np.ndarray, ...]:
    """`x` with the gain, as codes and a step for each column; and the sums of its columns."""
    peaks, sums = column_facts(x, row_gain)
    steps = peaks.max(0) / top
    return codes_of(x, row_gain, 1 / steps), steps, sums.sum(0)


def _decoded(
    left: np.ndarray, right: np.ndarray, rows: np.ndarray, columns: np.ndarray, bias: np.ndarray | None = None
) -> Tensor:
    bias = np.zeros_like(columns) if bias is None else bias
    return _numbers(decode(product(left, right).numpy(), rows, columns, bias))


def _bits(x: Tensor) -> np.ndarray:
    return x.detach().bfloat16().contiguous().view(torch.int16).numpy()


def _numbers(bits: np.ndarray) -> Tensor:
    return torch.from_numpy(bits).view(torch.bfloat16)


def _ones(count: int) -> np.ndarray:
    return np.ones(count, np.float32)
