"""A character language model with interpolated modified Kneser-Ney smoothing, as KenLM estimates it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numba import njit

from ..arrays import code_points
from .trie import CHILDREN, child, levels, tree

ORDER = 10
START, END = 0x110000, 0x110001
_SHORTER, _STATE = 2, 3  # more columns: the n-gram without its first symbol; its longest end that goes on
_FALLBACK = np.array([0, 0.5, 1.0, 1.5])


class LanguageModel(NamedTuple):
    """A state is the node of the longest end of the text so far that the model has seen go on."""

    rows: np.ndarray
    logs: np.ndarray  # [nodes, 2]: the probability of the last symbol after the others, and the back-off

    @classmethod
    def train(cls, texts: Sequence[str], order: int = ORDER) -> LanguageModel:
        if not texts:  # every symbol costs nothing
            return cls(tree([np.zeros(0, int)], [np.zeros(0, int)], 4), np.zeros((1, 2), np.float32))
        sizes = np.array([len(text) + 2 for text in texts])
        symbols = code_points("".join(f"<{text}>" for text in texts)).copy()
        symbols[sizes.cumsum() - sizes], symbols[sizes.cumsum() - 1] = START, END
        parents, lasts, shorter, kept = [], [], [np.zeros(1, int)], [np.zeros(1, int)]
        node_at = np.zeros(len(symbols) + 1, int)  # of the previous level
        for length, level in enumerate(levels(symbols, sizes, order), 1):
            example = np.zeros(len(level.parents), int)
            example[level.numbers] = level.starts
            parents.append(level.parents)
            lasts.append(level.symbols)
            shorter.append(node_at[example + 1])
            kept.append(np.bincount(level.numbers) * ((symbols[example] == START) | (length == order)))
            node_at[level.starts] = level.numbers + level.first
        rows = tree(parents, lasts, 4)
        rows[:-1, _SHORTER] = np.concatenate(shorter)
        # An n-gram counts the symbols seen before it, unless there is no room for one.
        counts = np.concatenate(kept) + np.bincount(rows[1:-1, _SHORTER], minlength=len(rows) - 1)
        counts[child(rows, 0, START)] = 0
        return cls(rows, _smooth(rows, counts, parents))

    def score(self, text: str) -> float:
        """The natural logarithm of the text's probability, its end included."""
        symbols = np.concatenate([code_points(text), [END]])
        return read(*self, read(*self, 0, np.array([START]))[1], symbols)[0]


def _smooth(rows: np.ndarray, counts: np.ndarray, parents: Sequence[np.ndarray]) -> np.ndarray:
    chances, backoffs, first = np.ones(len(counts)), np.ones(len(counts)), 1
    chances[0] = 1 / len(parents[0])  # START is never predicted, and the unknown symbol takes its share
    for above in filter(len, parents):
        own, local = slice(first, first + len(above)), above - above[0]
        taken, shorter = _discounts(counts[own])[np.minimum(counts[own], 3)], rows[own, _SHORTER]
        totals = np.bincount(local, counts[own])[local]
        backoffs[above] = np.bincount(local, taken)[local] / totals
        chances[own] = (counts[own] - taken) / totals + backoffs[above] * chances[shorter]
        goes_on = np.diff(rows[own.start : own.stop + 1, CHILDREN]) > 0
        rows[own, _STATE] = np.where(goes_on, np.arange(own.start, own.stop), rows[shorter, _STATE])
        first = own.stop
    return np.log(np.column_stack([chances, backoffs]), dtype=np.float32)


def _discounts(counts: np.ndarray) -> np.ndarray:
    """For counts of 0, 1, 2 and more. A small alphabet or corpus cannot estimate them."""
    n = np.bincount(np.minimum(counts, 5), minlength=6)
    if not n[1:4].all():
        return _FALLBACK
    k = np.arange(1, 4)
    discounts = k - (k + 1) * n[1] / (n[1] + 2 * n[2]) * n[k + 1] / n[k]
    return np.append(0, discounts) if (discounts > 0).all() else _FALLBACK


@njit(inline="always")
def advance(rows: np.ndarray, logs: np.ndarray, state: int, symbol: int) -> tuple[float, int]:
    """The log-probability of the symbol, and the state after it."""
    total = 0.0
    while True:
        node = child(rows, state, symbol)
        if node:
            return total + logs[node, 0], int(rows[node, _STATE])
        total += logs[state, 1]
        if not state:
            return total + logs[0, 0], 0
        state = int(rows[state, _SHORTER])


@njit(cache=True)
def read(rows: np.ndarray, logs: np.ndarray, state: int, symbols: np.ndarray) -> tuple[float, int]:
    total = 0.0
    for symbol in symbols:
        log, state = advance(rows, logs, state, symbol)
        total += log
    return total, state
