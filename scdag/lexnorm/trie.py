"""All the n-grams of a text as a tree in flat arrays. The language model and the phrase table both are one.

Node 0 is the root. Nodes are numbered by length, then parent, then symbol, so siblings stand together.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numba import njit

from ..arrays import runs_of

SYMBOL, CHILDREN = 0, 1  # the first two columns of a tree
_BITS = 21  # of a symbol: a code point, or one of a few marks beyond them


class Level(NamedTuple):
    """The n-grams of one length."""

    starts: np.ndarray  # of every occurrence
    numbers: np.ndarray  # for each occurrence, which n-gram it is, counted within the level
    parents: np.ndarray  # of each n-gram
    symbols: np.ndarray  # the last of each n-gram
    first: int  # the node of n-gram 0


def levels(symbols: np.ndarray, sizes: np.ndarray, depth: int) -> Iterator[Level]:
    """For sequences of these sizes, laid end to end."""
    owners, places = runs_of(sizes)
    room, starts, nodes, first = sizes[owners] - places, np.arange(len(symbols)), np.zeros_like(places), 1
    for length in range(1, depth + 1):
        fits = room[starts] >= length
        starts = starts[fits]
        keys, numbers = np.unique(nodes[fits] << _BITS | symbols[starts + length - 1], return_inverse=True)
        yield Level(starts, numbers, keys >> _BITS, keys & (1 << _BITS) - 1, first)
        nodes, first = numbers + first, first + len(keys)


def tree(parents: Sequence[np.ndarray], symbols: Sequence[np.ndarray], columns: int) -> np.ndarray:
    """A row for each node of these levels, and a last one that closes the ranges."""
    above = np.concatenate(parents)
    rows = np.zeros((len(above) + 2, columns), np.int32)
    rows[1:-1, SYMBOL] = np.concatenate(symbols)
    rows[:, CHILDREN] = np.append(1, 1 + np.bincount(above, minlength=len(above) + 1).cumsum())
    return rows


@njit(inline="always")
def child(rows: np.ndarray, node: int, symbol: int) -> int:
    """0 if there is none."""
    low, high = rows[node, CHILDREN], rows[node + 1, CHILDREN]
    while low < high:
        middle = (low + high) >> 1
        if rows[middle, SYMBOL] == symbol:
            return middle
        if rows[middle, SYMBOL] < symbol:
            low = middle + 1
        else:
            high = middle
    return 0
