"""Aligns the characters of tokens and their normal forms, in order, with edit costs that it learns."""

import unicodedata
from collections import Counter
from collections.abc import Mapping

import numpy as np
from numba import njit

Pair = tuple[str, str]
_ROUNDS = 3
_LONGEST = 200  # characters; a longer pair is one replacement


def align(pairs: Mapping[Pair, int]) -> dict[Pair, list[str]]:
    """For each pair, what each raw character becomes, and last what is added at the end.

    Letters that are put in go with the character after them. `pairs` holds counts.
    """
    changed = [pair for pair in pairs if pair[0] != pair[1] and max(map(len, pair)) <= _LONGEST]
    letters = ["", *sorted({letter for pair in changed for letter in "".join(pair)})]
    number = {letter: place for place, letter in enumerate(letters)}
    coded = [[np.array([number[letter] for letter in side], int) for side in pair] for pair in changed]
    bare = np.array([unicodedata.normalize("NFD", letter)[:1].upper() for letter in letters])
    prior = np.where(bare[:, None] == bare, 1.0, 0.01)
    prior[0, :] = prior[:, 0] = 0.05
    for letter, count in Counter("".join(raw for raw, gold in pairs if raw == gold)).items():
        if letter in number:
            prior[number[letter], number[letter]] += count
    counts, cuts = prior, []
    for _ in range(_ROUNDS):
        costs, counts = -np.log(counts / counts.sum()), prior.copy()
        cuts = [_best_cuts(raw, gold, costs, counts) for raw, gold in coded]
    aligned = {(a, b): [*a, ""] if a == b else [""] * len(a) + [b] for a, b in pairs}
    for (raw, gold), ends in zip(changed, cuts):
        aligned[raw, gold] = [gold[start:end] for start, end in zip([0, *ends], [*ends, len(gold)])]
    return aligned


@njit(cache=True)
def _best_cuts(raw: np.ndarray, gold: np.ndarray, costs: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """How much of `gold` is written after each raw character. Adds the edits to `counts`; 0 is no letter."""
    best = np.full((len(raw) + 1, len(gold) + 1), np.inf)
    moves = np.zeros((*best.shape, 2), np.int64)
    best[0, 0] = 0
    for i in range(len(raw) + 1):
        for j in range(len(gold) + 1):
            for down, right in ((1, 0), (0, 1), (1, 1)):  # of a doubled letter, the later one is the extra
                if i >= down and j >= right:
                    edit = costs[raw[i - 1] if down else 0, gold[j - 1] if right else 0]
                    if best[i - down, j - right] + edit < best[i, j] - 1e-9:
                        best[i, j], moves[i, j] = best[i - down, j - right] + edit, (down, right)
    cuts, i, j = np.zeros(len(raw), np.int64), len(raw), len(gold)
    while i or j:
        down, right = moves[i, j]
        counts[raw[i - 1] if down else 0, gold[j - 1] if right else 0] += 1
        if down:
            cuts[i - 1] = j
        i, j = i - down, j - right
    return cuts
