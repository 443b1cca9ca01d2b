"""Counts which tags go with each cue, fold by fold, so that a sentence can be read without its own fold."""

from typing import NamedTuple

import numpy as np
from numba import njit

FOLDS = 10
NO_FOLD, EVERY_FOLD = 14, 15  # of a new sentence; of a prior count
_TAG_SHIFT, _KEY_SHIFT = np.uint64(4), np.uint64(14)  # an entry is a key's high bits, then a tag, then a fold


def mix(*parts: np.ndarray | int) -> np.ndarray:
    """One 64-bit key for each row of these columns. Saved models hold such keys."""
    keys = np.ones(1, np.uint64)
    for part in parts:
        keys = (keys ^ np.asarray(part).astype(np.uint64)) * np.uint64(0x9E3779B97F4A7C15)
        keys ^= keys >> np.uint64(29)
    return keys


class Tally(NamedTuple):
    entries: np.ndarray  # sorted
    counts: np.ndarray

    @classmethod
    def of(cls, keys: np.ndarray, tags: np.ndarray, folds: np.ndarray) -> Tally:
        low = tags.astype(np.uint64) << _TAG_SHIFT | folds.astype(np.uint64)
        entries, counts = np.unique(keys >> _KEY_SHIFT << _KEY_SHIFT | low, return_counts=True)
        return cls(entries, counts.astype(np.int32))

    def write(
        self, words: np.ndarray, keys: np.ndarray, folds: np.ndarray, doubt: float, out: np.ndarray
    ) -> None:
        """Raises `out[word, tag]` to 255 * sqrt(count / (total + doubt)), counted outside the word's fold."""
        _write(self.entries, self.counts, words, keys, folds, doubt, out)


@njit(cache=True, nogil=True)
def _write(
    entries: np.ndarray,
    counts: np.ndarray,
    words: np.ndarray,
    keys: np.ndarray,
    folds: np.ndarray,
    doubt: float,
    out: np.ndarray,
) -> None:
    sums = np.zeros(out.shape[1])
    for word, key in zip(words, keys >> _KEY_SHIFT):
        start = end = np.searchsorted(entries, key << _KEY_SHIFT)
        total = doubt
        while end < len(entries) and entries[end] >> _KEY_SHIFT == key:
            if np.int64(entries[end]) & 15 != folds[word]:
                sums[np.int64(entries[end] >> _TAG_SHIFT) & 1023] += counts[end]
                total += counts[end]
            end += 1
        for place in range(start, end):
            tag = np.int64(entries[place] >> _TAG_SHIFT) & 1023
            if sums[tag]:
                out[word, tag] = max(out[word, tag], np.uint8(255 * np.sqrt(sums[tag] / total)))
                sums[tag] = 0
