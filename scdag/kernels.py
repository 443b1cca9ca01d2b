"""What stands between a layer's int8 products, as loops that finish each row while it is in the cache."""

import math

import numpy as np
from numba import njit
from numpy.polynomial import Polynomial

_kernel = njit(cache=True, fastmath=True, nogil=True, error_model="numpy")

# GELU is x * Phi(x). Within the reach, (Phi(x) - 1/2) / x is a polynomial in x * x; beyond it, Phi is level.
_REACH = np.float32(4)
_POINTS = _REACH * np.cos(np.linspace(0, math.pi / 2, 200, endpoint=False))
_FIT = Polynomial.fit(_POINTS**2, [math.erf(x / 2**0.5) / (2 * x) for x in _POINTS], 7, w=_POINTS)
_TERMS = tuple(_FIT.convert().coef[::-1].astype(np.float32))


@_kernel
def _gelu(x: np.float32) -> np.float32:
    near = min(max(x, -_REACH), _REACH)
    ratio = np.float32(0)
    for place in range(len(_TERMS)):
        ratio = ratio * near * near + _TERMS[place]
    return max(x, -_REACH) * (np.float32(0.5) + near * ratio)


@_kernel
def encode(
    x: np.ndarray, gain: np.ndarray, shift: np.ndarray, steps: np.ndarray, gelu: bool
) -> tuple[np.ndarray, np.ndarray]:
    """`x * steps * gain + shift`, through GELU if asked, as bytes around 128 and a step for each row."""
    codes, new_steps = np.empty(x.shape, np.uint8), np.empty(len(x), np.float32)
    row = np.empty(x.shape[1], np.float32)
    bits = row.view(np.int32)  # sizes compare as their bits do, and a maximum of integers is vectorized
    for i in range(len(x)):
        source, step, target = x[i], steps[i], codes[i]
        for j in range(len(row)):
            row[j] = source[j] * step * gain[j] + shift[j]
        if gelu:
            for j in range(len(row)):
                row[j] = _gelu(row[j])
        peak = np.int32(1 << 28)  # a tiny size, so that a row of zeros has a step too
        for j in range(len(row)):
            peak = max(peak, np.int32(bits[j] & 0x7FFFFFFF))
        new_steps[i] = step = np.int32(peak).view(np.float32) / np.float32(127)
        for j in range(len(row)):
            target[j] = np.int32(row[j] / step + np.float32(128.5))
    return codes, new_steps


@_kernel
def add_and_norm(
    x: np.ndarray,
    sums: np.ndarray,
    steps: np.ndarray,
    bias: np.ndarray,
    gain: np.ndarray,
    shift: np.ndarray,
    epsilon: float,
) -> None:
    """Makes `sums` the layer norm of `x + sums * steps + bias`."""
    for i in range(len(x)):
        residual, row, step = x[i], sums[i], steps[i]
        mean = variance = np.float32(0)
        for j in range(len(row)):
            row[j] = residual[j] + row[j] * step + bias[j]
            mean += row[j]
        mean /= np.float32(len(row))
        for j in range(len(row)):
            variance += (row[j] - mean) * (row[j] - mean)
        scale = np.float32(1 / math.sqrt(variance / len(row) + epsilon))
        for j in range(len(row)):
            row[j] = (row[j] - mean) * scale * gain[j] + shift[j]
