"""Finds every name in a sequence of words, nested and overlapping ones too (section 4.2.2).

Names live in a MARISA trie, which takes a few bytes a name but most of a microsecond a query. Two shortcuts
keep most words away from it: what a word matches alone is remembered, and a table of hashes tells whether
any name opens with a given pair of words. A name's value is a bit mask, so that values merge with `|`.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import accumulate, takewhile
from typing import TypeVar
from zlib import crc32

import marisa_trie
import numpy as np

from .text import folded_units

K = TypeVar("K")
V = TypeVar("V")

# key, mask when alone, hash as first and as second of a pair, key offsets where a name may start, and how
# much of the key's end a name may leave. A name may skip the punctuation attached to a word, as in `(oslo)`.
_Word = tuple[str, int, int, int, tuple[int, ...], int]
MAX_NAME_UNITS = 128
_ALWAYS_ASK = -1
_SECOND = 0x9E3779B9  # seeds a second hash, so that a pair and its reverse differ


class Memo(dict[K, V]):
    """A bounded cache whose hits cost one dict lookup, less than half of what `lru_cache` takes."""

    def __init__(self, compute: Callable[[K], V]) -> None:
        self.compute = compute

    def __missing__(self, key: K) -> V:
        if len(self) > 200_000:
            self.clear()
        value = self[key] = self.compute(key)
        return value


class Matcher:
    def __init__(self, trie: marisa_trie.Trie, masks: list[int], mask_ids: np.ndarray, pairs: np.ndarray):
        self.trie, self.masks, self.mask_ids, self.pairs = trie, masks, mask_ids, pairs
        self._mask_ids, self._pairs = mask_ids.data, pairs.data  # a memoryview indexes faster than an array
        self._words = Memo(self._describe)

    @classmethod
    def build(cls, names: Mapping[str, int]) -> "Matcher":
        """From a mask for each `name_key`."""
        trie = marisa_trie.Trie(names, num_tries=1, cache_size=marisa_trie.HUGE_CACHE)
        masks = {mask: index for index, mask in enumerate(sorted(set(names.values())))}
        mask_ids = np.zeros(len(trie), np.min_scalar_type(len(masks)))
        mask_ids[np.fromiter(map(trie.key_id, names), np.int64)] = [masks[mask] for mask in names.values()]
        openings = (key.encode().split(b" ", 2) for key in names)
        hashes = np.fromiter((crc32(o[0]) ^ crc32(o[1], _SECOND) for o in openings if o[1]), np.int64)
        pairs = np.zeros(1 << (8 * len(hashes)).bit_length(), bool)
        pairs[hashes & (len(pairs) - 1)] = True
        return cls(trie, list(masks), mask_ids, pairs)

    def __len__(self) -> int:
        return len(self.trie)

    def items(self) -> Iterator[tuple[str, int]]:
        return ((key, self.masks[self._mask_ids[index]]) for key, index in self.trie.iteritems())

    def get(self, key: str) -> int:
        index = self.trie.get(key)
        return 0 if index is None else self.masks[self._mask_ids[index]]

    def scan(self, words: Sequence[str]) -> tuple[list[int], list[tuple[int, int, int]]]:
        """The mask of each word alone, and (start, end, mask) for each name of several words."""
        described = list(map(self._words.__getitem__, words))
        pairs, longer, first = self._pairs, list[tuple[int, int, int]](), None
        for position, word in enumerate(described, -1):
            if first is not None and (first == _ALWAYS_ASK or pairs[first ^ word[3]]):
                self._add_longer(described, position, longer)
            first = word[2]
        return [word[1] for word in described], longer

    def _add_longer(self, words: list[_Word], start: int, found: list[tuple[int, int, int]]) -> None:
        text = "".join([word[0] for word in words[start : start + MAX_NAME_UNITS]])
        first_key, _, _, _, offsets, _ = words[start]
        for offset in offsets:
            last, covered = start, len(first_key) - offset
            for key, index in self.trie.iter_prefixes_with_ids(text[offset:]):
                while covered < len(key):
                    last += 1
                    covered += len(words[last][0])
                if last > start and covered - len(key) <= words[last][5]:
                    found.append((start, last + 1, self.masks[self._mask_ids[index]]))

    def _describe(self, word: str) -> _Word:
        units = folded_units(word) or ["\0"]  # an invisible word matches nothing
        key, opening, last_hash = " ".join(units) + " ", units[0].encode(), len(self.pairs) - 1
        as_second = crc32(opening, _SECOND) & last_hash
        if len(units) == 1:
            return key, self.get(key), crc32(opening) & last_hash, as_second, (0,), 0
        starts, trims = _skippable(units[:-1]), _skippable(units[:0:-1])
        alone = 0
        for start in starts:
            for trim in trims:
                alone |= self.get(key[start : len(key) - trim])
        return key, alone, _ALWAYS_ASK, as_second, starts, trims[-1]


def _skippable(units: list[str]) -> tuple[int, ...]:
    """The lengths of key that the first few units take up, as long as they are punctuation."""
    punctuation = takewhile(lambda unit: not unit[0].isalnum(), units[:4])
    return tuple(accumulate((len(unit) + 1 for unit in punctuation), initial=0))
