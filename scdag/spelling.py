"""Finds the known words that are a typing error away from another."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from numba import njit

from .arrays import code_points

LONGEST = 32  # letters
_OWNER_BITS = np.uint64(24)
MOST_WORDS = 1 << 24


@njit(cache=True)
def _variants(text: np.ndarray) -> np.ndarray:
    """Hashes of each line, whole and without each letter in turn, with the line's number in the low bits."""
    hashes, start, line = np.empty(len(text), np.uint64), 0, np.uint64(0)
    for end in np.flatnonzero(text == 10):
        for skipped in range(start, end + 1):
            code = np.uint64(0xCBF29CE484222325)
            for place in range(start, end):
                if place != skipped:
                    code = (code ^ np.uint64(text[place])) * np.uint64(0x9E3779B97F4A7C15)
            hashes[skipped] = code >> _OWNER_BITS << _OWNER_BITS | line
        start, line = int(end) + 1, line + np.uint64(1)
    return hashes


@njit(cache=True)
def _sharing(index: np.ndarray, word: np.ndarray) -> np.ndarray:
    found = []
    for variant in _variants(word):
        place = np.searchsorted(index, variant)
        while place < len(index) and index[place] >> _OWNER_BITS == variant >> _OWNER_BITS:
            found.append(np.int64(index[place] - variant))
            place += 1
    return np.unique(np.array(found))


class Speller:
    """Two words are near if dropping at most one letter of each makes them equal, as in SymSpell."""

    def __init__(self, words: Sequence[str]) -> None:
        """The commonest words come first."""
        self.words = [word for word in words if len(word) <= LONGEST and "\n" not in word][:MOST_WORDS]

    @cached_property
    def _index(self) -> np.ndarray:
        return np.sort(_variants(code_points("\n".join([*self.words, ""]))))

    def near(self, word: str) -> list[str]:
        """The commonest first. A known word is among its own neighbours."""
        if len(word) > LONGEST or "\n" in word:
            return []
        return [self.words[number] for number in _sharing(self._index, code_points(word + "\n")).tolist()]
