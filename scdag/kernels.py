"""What stands between a layer's int8 products, as loops that finish each row while it is in the cache."""

import math
from collections.abc import Callable
from statistics import NormalDist

import numpy as np
from numba import njit
from numpy.polynomial import Polynomial

kernel = njit(cache=True, fastmath=True, nogil=True, error_model="numpy")

TINY_SIZE = np.int32(1 << 27)  # so that a row of zeros has a step too
_REACH = np.float32(4)


def _terms(rise: Callable[[float], float]) -> tuple[np.float32, ...]:
    """Of the polynomial in x * x that is `rise(x) / x` within the reach."""
    points = _REACH * np.cos(np.linspace(0, math.pi / 2, 200, endpoint=False))
    fit = Polynomial.fit(points**2, [rise(x) / x for x in points], 7, w=points)
    return tuple(fit.convert().coef[::-1].astype(np.float32))


# GELU is x * Phi(x). Both Phi and GELU's slope rise from 0 to 1, through one half, and are then level.
_PHI = _terms(lambda x: NormalDist().cdf(x) - 0.5)
_SLOPE = _terms(lambda x: NormalDist().cdf(x) - 0.5 + x * NormalDist().pdf(x))


@kernel
def _rising(x: np.float32, terms: tuple[np.float32, ...]) -> np.float32:
    near = min(max(x, -_REACH), _REACH)
    ratio = np.float32(0)
    for place in range(len(terms)):
        ratio = ratio * near * near + terms[place]
    return np.float32(0.5) + near * ratio


@kernel
def gelu_of(x: np.float32) -> np.float32:
    return max(x, -_REACH) * _rising(x, _PHI)


@kernel
def slope_of(x: np.float32) -> np.float32:
    return _rising(x, _SLOPE)


@kernel
def size_of(x: np.float32) -> np.int32:
    """Sizes compare as their bits do, and a maximum of integers is vectorized."""
    return np.int32(np.float32(x).view(np.int32) & 0x7FFFFFFF)


@kernel
def encode(
    x: np.ndarray, gain: np.ndarray, shift: np.ndarray, steps: np.ndarray, gelu: bool
) -> tuple[np.ndarray, np.ndarray]:
    """`x * steps * gain + shift`, through GELU if asked, as bytes around 128 and a step for each row."""
    codes, new_steps = np.empty(x.shape, np.uint8), np.empty(len(x), np.float32)
    row = np.empty(x.shape[1], np.float32)
    for i in range(len(x)):
        source, step, target = x[i], steps[i], codes[i]
        for j in range(len(row)):
            row[j] = source[j] * step * gain[j] + shift[j]
        if gelu:
            for j in range(len(row)):
                row[j] = gelu_of(row[j])
        peak = TINY_SIZE
        for j in range(len(row)):
            peak = max(peak, size_of(row[j]))
        new_steps[i] = step = np.int32(peak).view(np.float32) / np.float32(127)
        for j in range(len(row)):
            target[j] = np.int32(row[j] / step + np.float32(128.5))
    return codes, new_steps


@kernel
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
