"""What stands around the int8 products of training, as loops over the bits of bf16 numbers."""

import numpy as np
import torch
from numba import config, njit, prange, set_num_threads

from .kernels import TINY_SIZE, gelu_of, kernel, size_of, slope_of

# Free to reorder, numba would round one way when it has just compiled a loop and another when it loads it.
_parallel = njit(cache=True, fastmath={"contract"}, parallel=True, error_model="numpy")
_BANDS = 8  # fixed, so that sums do not depend on the number of threads
_STRIP = 64


def follow_torchs_threads() -> None:
    threads = torch.get_num_threads()
    set_num_threads(min(threads, config.NUMBA_NUM_THREADS))  # type: ignore[attr-defined]
    if torch.get_num_threads() != threads:  # they share OpenMP, and numba's first call takes all the cores
        torch.set_num_threads(threads)


@kernel
def _wide(bits: np.int16) -> np.float32:
    return np.int32(np.int32(bits) << 16).view(np.float32)


@kernel
def _narrow(x: np.float32) -> np.int16:
    return np.int16(np.int32(np.float32(x).view(np.int32) + np.int32(0x8000)) >> 16)


@_parallel
def column_facts(x: np.ndarray, row_gain: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each band of rows and each column: the largest size with the gain, and the sum without it."""
    peaks, sums = np.empty((_BANDS, x.shape[1]), np.int32), np.empty((_BANDS, x.shape[1]), np.float32)
    for band in prange(_BANDS):
        peak, total = peaks[band], sums[band]
        for j in range(len(peak)):
            peak[j], total[j] = TINY_SIZE, 0
        for i in range(band * len(x) // _BANDS, (band + 1) * len(x) // _BANDS):
            row, gain = x[i], row_gain[i]
            for j in range(len(row)):
                peak[j] = max(peak[j], size_of(_wide(row[j]) * gain))
                total[j] += _wide(row[j])
    return peaks.view(np.float32), sums


@_parallel
def codes_by_row(x: np.ndarray, column_gain: np.ndarray, top: int) -> tuple[np.ndarray, np.ndarray]:
    """`x` with the gain, as codes up to `top` and a step for each row."""
    codes, steps = np.empty(x.shape, np.int8), np.empty(len(x), np.float32)
    for i in prange(len(x)):
        row, target, peak = x[i], codes[i], TINY_SIZE
        for j in range(len(row)):
            peak = max(peak, size_of(_wide(row[j]) * column_gain[j]))
        size = np.int32(peak).view(np.float32)
        steps[i], gain = size * np.float32(1 / top), np.float32(top) / size
        for j in range(len(row)):
            target[j] = np.int32(np.rint(_wide(row[j]) * (column_gain[j] * gain)))
    return codes, steps


@_parallel
def codes_of(x: np.ndarray, row_gain: np.ndarray, column_gain: np.ndarray) -> np.ndarray:
    codes = np.empty(x.shape, np.int8)
    for i in prange(len(x)):
        row, target, gain = x[i], codes[i], row_gain[i]
        for j in range(len(row)):
            target[j] = np.int32(np.rint(_wide(row[j]) * gain * column_gain[j]))
    return codes


@_parallel
def transposed(codes: np.ndarray) -> np.ndarray:
    """In strips that stay in the cache."""
    result = np.empty(codes.shape[::-1], codes.dtype)
    for strip in prange(-(-len(codes) // _STRIP)):
        rows = codes[strip * _STRIP : (strip + 1) * _STRIP]
        for j in range(len(result)):
            target = result[j, strip * _STRIP :]
            for i in range(len(rows)):
                target[i] = rows[i, j]
    return result


@_parallel
def decode(sums: np.ndarray, row_steps: np.ndarray, column_steps: np.ndarray, bias: np.ndarray) -> np.ndarray:
    result = np.empty(sums.shape, np.int16)
    for i in prange(len(sums)):
        row, target, step = sums[i], result[i], row_steps[i]
        for j in range(len(row)):
            target[j] = _narrow(np.float32(row[j]) * step * column_steps[j] + bias[j])
    return result


@_parallel
def gelu_and_slope(x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    values, slopes = np.empty_like(x), np.empty_like(x)
    for i in prange(len(x)):
        row, value, slope = x[i], values[i], slopes[i]
        for j in range(len(row)):
            value[j], slope[j] = _narrow(gelu_of(_wide(row[j]))), _narrow(slope_of(_wide(row[j])))
    return values, slopes
