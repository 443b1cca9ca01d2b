"""Finds every name in a sequence of words, nested and overlapping ones too (section 4.2.2).

Names live in a MARISA trie, which takes a few bytes a name but most of a microsecond a query. Two shortcuts
keep most words away from it: what a word matches alone is remembered, and a Bloom filter picks out the longer
runs that are worth a query. A name's value is a positive number, by default a bit mask.
"""

import operator
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Self

import marisa_trie
import numpy as np

from .bloom import MAY_END, MAY_START, WORD_END, fill, propose
from .text import folded_units

_LAST = WORD_END + MAY_END + MAY_START
_UNFLAG = bytes.maketrans(bytes(range(_LAST + 1)), b" " * (_LAST + 1))
_MOST_PUNCTUATION = 4


class Memo[K, V](dict[K, V]):
    """A bounded cache whose hits cost one dict lookup, less than `lru_cache` takes."""

    def __init__(self, compute: Callable[[K], V]) -> None:
        self.compute = compute

    def __missing__(self, key: K) -> V:
        if len(self) > 200_000:
            self.clear()
        value = self[key] = self.compute(key)
        return value


class Matcher:
    merge = staticmethod(operator.or_)  # for a word that is one name with its punctuation and another without

    def __init__(self, trie: marisa_trie.BinaryTrie, masks: list[int], mask_ids: np.ndarray, bloom: bytes):
        self.trie, self.masks, self.mask_ids, self.bloom = trie, masks, mask_ids, bloom
        self._mask_ids = mask_ids.data  # a memoryview indexes faster than an array
        self._words = Memo(self._describe)

    @classmethod
    def build(cls, names: Mapping[str, int]) -> Self:
        """From a mask for each `name_key`."""
        keys = [key.encode() for key in names]
        trie = marisa_trie.BinaryTrie(keys, num_tries=1, cache_size=marisa_trie.HUGE_CACHE)
        masks = {mask: index for index, mask in enumerate(sorted(set(names.values())))}
        mask_ids = np.zeros(len(trie), np.min_scalar_type(len(masks)))
        mask_ids[np.fromiter(map(trie.key_id, keys), np.int64)] = [masks[mask] for mask in names.values()]
        lines = b"\n".join([*keys, b""])
        return cls(trie, list(masks), mask_ids, fill(lines, 2 * lines.count(b" ") + 1).tobytes())

    def arrays(self) -> dict[str, np.ndarray]:
        """All but the masks, to be saved."""
        trie, bloom = (np.frombuffer(data, np.uint8) for data in (self.trie.tobytes(), self.bloom))
        return {"trie": trie, "mask_ids": self.mask_ids, "bloom": bloom}

    @classmethod
    def of(cls, masks: list[int], arrays: Mapping[str, np.ndarray]) -> Self:
        trie = marisa_trie.BinaryTrie().frombytes(arrays["trie"].tobytes())
        return cls(trie, masks, arrays["mask_ids"], arrays["bloom"].tobytes())

    def __len__(self) -> int:
        return len(self.trie)

    def items(self) -> Iterator[tuple[str, int]]:
        return ((key.decode(), self.masks[self._mask_ids[index]]) for key, index in self.trie.iteritems())

    def scan(self, words: Sequence[str]) -> tuple[list[int], list[tuple[int, int, int]]]:
        """The mask of each word alone, and (start, end, mask) for each name of several words."""
        described = list(map(self._words.__getitem__, words))
        flagged = "".join([spelling for spelling, _ in described]).encode()  # faster than joining bytes
        text = flagged.translate(_UNFLAG)
        runs = propose(flagged, self.bloom)
        longer = [(start, end, mask) for start, end, a, b in runs if (mask := self._mask(text[a:b]))]
        return [mask for _, mask in described], longer

    def _mask(self, key: bytes) -> int:
        index = self.trie.get(key)
        return 0 if index is None else self.masks[self._mask_ids[index]]

    def _describe(self, word: str) -> tuple[str, int]:
        """The word's units with their flags, and what it matches alone."""
        units = [word.lower()] if word.isascii() and word.isalnum() else folded_units(word)
        if len(units) < 2:
            unit = "".join(units)
            return unit + chr(_LAST), self._mask(f"{unit} ".encode())
        # A name may leave out the punctuation that is attached to a word, as in `(new` `york),`.
        starts, ends = _past_punctuation(units), [len(units) - n for n in _past_punctuation(units[::-1])]
        flags = [MAY_START * (n in starts) + MAY_END * (n in ends) for n in range(1, len(units))] + [_LAST]
        alone = 0
        for start in starts:
            for end in ends:
                alone = self.merge(alone, self._mask(" ".join([*units[start:end], ""]).encode()))
        return "".join([unit + chr(flag) for unit, flag in zip(units, flags)]), alone


def _past_punctuation(units: list[str]) -> range:
    """The places that have only punctuation before them."""
    most = min(len(units) - 1, _MOST_PUNCTUATION)
    return range(1 + next((place for place in range(most) if units[place][0].isalnum()), most))
