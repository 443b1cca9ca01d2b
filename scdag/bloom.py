"""A Bloom filter of names and of how they open. It proposes the few runs of words that may be a name.

Text comes as bytes, each unit closed by one control byte: a sum of the flags below.
The hash is part of a saved gazetteer's format.
"""

import numpy as np
from numba import njit

WORD_END, MAY_END, MAY_START = 1, 2, 4  # a word ends here; a name may end here; a name may start after this
_SPACE, _NEWLINE, _FLAGS = 32, 10, MAY_END + MAY_START + WORD_END
_SEED, _PRIME = np.uint64(0xCBF29CE484222325), np.uint64(0x100000001B3)  # FNV-1a


@njit(inline="always")
def _step(code: np.uint64, byte: int) -> np.uint64:
    return (code ^ np.uint64(byte)) * _PRIME


@njit(inline="always")
def _place(code: np.uint64, size: int) -> tuple[np.uint64, np.uint8]:
    """A byte of the filter, and two bits in it."""
    return code % np.uint64(size), np.uint8(1 << np.int64(code >> 61) | 1 << np.int64(code >> 58 & 7))


@njit(inline="always")
def _has(bloom: bytes, code: np.uint64) -> bool:
    index, bits = _place(code, len(bloom))
    return bloom[index] & bits == bits


@njit(cache=True)
def fill(keys: bytes, size: int) -> np.ndarray:
    """From name keys, one a line. It holds each key up to each space, and up to its newline."""
    bloom, code = np.zeros(size, np.uint8), _SEED
    for byte in keys:
        code = _step(code, byte)
        if byte in (_SPACE, _NEWLINE):
            index, bits = _place(code, size)
            bloom[index] |= bits
        if byte == _NEWLINE:
            code = _SEED
    return bloom


@njit(cache=True)
def propose(text: bytes, bloom: bytes) -> list[tuple[int, int, int, int]]:
    """Each run of several words that may be a name: its start and end in words, and in bytes."""
    found, word = [], 0
    for start in range(len(text)):
        before = text[start - 1] if start else MAY_START
        if before > _FLAGS or not before & MAY_START:
            continue
        word += before & WORD_END
        code, last = _SEED, word
        for end in range(start, len(text)):
            flags = text[end]
            code = _step(code, flags if flags > _FLAGS else _SPACE)
            if flags > _FLAGS:
                continue
            if not _has(bloom, code):
                break
            if last > word and flags & MAY_END and _has(bloom, _step(code, _NEWLINE)):
                found.append((word, last + 1, start, end + 1))
            last += flags & WORD_END
    return found
