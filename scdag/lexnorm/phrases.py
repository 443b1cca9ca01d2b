"""The phrase table: what each run of up to seven characters has become, with Moses's four scores."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..arrays import code_points, runs_of
from ..tally import mix
from .trie import levels, tree

LONGEST, MOST_OPTIONS = 7, 20
OPTIONS = 2  # the column of a source phrase's first option
FEATURES = ("p(gold|raw)", "p(raw|gold)", "lex(gold|raw)", "lex(raw|gold)", "length", "phrases")
_BASE = np.uint64(0x9E3779B97F4A7C15)


class PhraseTable(NamedTuple):
    rows: np.ndarray  # the tree of source phrases
    options: np.ndarray  # [options, 3]: start and end in `targets`, and a bit for each character it changes
    features: np.ndarray  # [options, FEATURES]
    targets: np.ndarray

    @classmethod
    def extract(cls, sources: Sequence[str], outputs: Sequence[str], longest: int = LONGEST) -> PhraseTable:
        """`outputs` has what each character of the sources becomes. Every run of them is a phrase pair."""
        symbols, targets = code_points("".join(sources)), code_points("".join(outputs)).copy()
        number = {output: place for place, output in enumerate(dict.fromkeys(outputs))}
        units = np.fromiter(map(number.__getitem__, outputs), int, len(outputs))
        sizes = np.array([*map(len, number)], int)[units]
        edges = np.append(0, sizes.cumsum())
        changed = (sizes != 1) | (np.append(targets, 0)[edges[:-1]] != symbols)
        both = _frequency(mix(symbols, units))
        lexical = np.log([both / _frequency(symbols), both / _frequency(units)]).T
        lexical = np.vstack([[0, 0], lexical.cumsum(0)])
        # A polynomial hash of each run's target, so that it is the same however the run is aligned.
        codes = np.array([_polynomial(output) for output in number], np.uint64)[units]
        shifts, target = _BASE ** sizes.astype(np.uint64), np.zeros(len(symbols), np.uint64)
        changes, parents, lasts, found = np.zeros(len(symbols), int), [], [], []
        for offset, level in enumerate(levels(symbols, np.array([*map(len, sources)]), longest)):
            starts, last = level.starts, level.starts + offset
            target[starts] = target[starts] * shifts[last] + codes[last]
            changes[starts] |= changed[last].astype(int) << offset
            _, pairs, counts = np.unique(mix(level.numbers, target[starts]), False, True, True)
            one = np.zeros(len(counts), int)  # an occurrence of each pair
            one[pairs] = np.arange(len(pairs))
            start, node = starts[one], level.numbers[one]
            share = counts / np.bincount(level.numbers)[node]
            found.append(
                (node + level.first, start, start + offset + 1, changes[start], target[start], counts, share)
            )
            parents.append(level.parents)
            lasts.append(level.symbols)
        node, start, end, change, key, counts, share = map(np.concatenate, zip(*found))
        scores = np.log([share, counts / _frequency(key, counts)]).T
        lengths = edges[end] - edges[start]
        features = np.column_stack([scores, lexical[end] - lexical[start], lengths, np.ones(len(node))])
        rows = tree(parents, lasts, 3)
        per_node = np.bincount(node, minlength=len(rows) - 1)
        kept = np.lexsort((-counts, node))[runs_of(per_node)[1] < MOST_OPTIONS]
        rows[1:, OPTIONS] = np.minimum(per_node, MOST_OPTIONS).cumsum()
        options = np.column_stack([edges[start], edges[end], change])
        return cls(rows, options[kept].astype(np.int32), features[kept].astype(np.float32), targets)


def _frequency(keys: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
    """For each key, the number or the weight of its equals."""
    numbers = np.unique(keys, return_inverse=True)[1]
    return np.bincount(numbers, weights)[numbers]


def _polynomial(text: str) -> int:
    code = 0
    for letter in text:
        code = (code * int(_BASE) + ord(letter) + 1) % (1 << 64)
    return code
