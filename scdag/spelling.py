"""Finds the known words that are a typing error away from another, and chooses among them."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import chain, repeat

import numpy as np
from numba import njit
from rapidfuzz.distance import OSA

from .arrays import code_points, runs_of
from .matcher import Memo

LONGEST = 32  # letters
_OWNER_BITS = np.uint64(24)
MOST_WORDS = 1 << 24
_UNKNOWN = -1  # in place of a word's number
_MAY_BE_MISTYPED = re.compile(r"[^\d ]{2,}")
_TELLING = 5  # a word of fewer letters is near so many others that only its neighbours can choose
NO_PAIRS = np.zeros(0, np.int64)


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

    def numbers_near(self, word: str) -> list[int]:
        """The commonest first. A known word is among its own neighbours."""
        if len(word) > LONGEST or "\n" in word:
            return []
        return _sharing(self._index, code_points(word + "\n")).tolist()

    def near(self, word: str) -> list[str]:
        return [self.words[number] for number in self.numbers_near(word)]


def _pair(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return 2 * MOST_WORDS * first + second  # the gap keeps a pair with an unknown word apart from all others


class Respeller(Speller):
    """Reads a rare word as the one, a typing error away, that makes the most known pairs with its neighbours.

    Words are folded, and an empty one parts two sentences.
    """

    def __init__(self, words: Sequence[str], trusted: int = 0, pairs: np.ndarray = NO_PAIRS) -> None:
        """The first `trusted` words are never taken for errors."""
        super().__init__(words)
        self.trusted, self.pairs = trusted, pairs
        self._numbers = {word: number for number, word in enumerate(self.words)}
        self._readings = Memo(self._readings_of)

    @classmethod
    def fit(cls, text: Sequence[str], name_keys: Collection[Iterable[str]]) -> Respeller:
        """A word or pair that the text has only once is left out, so that training meets unknown ones too."""

        def named() -> Iterator[str]:
            return chain.from_iterable(" ".join(keys).split(" ") for keys in name_keys)

        def rank(word: str) -> tuple[bool, int, str]:
            return word not in common, -10 * common[word] - in_names[word], word

        common, in_names = Counter({w: n for w, n in Counter(text).items() if n > 1}), Counter(named())
        fitted = cls(sorted((common.keys() | in_names) - {""}, key=rank))
        fitted.trusted = sum(word in fitted._numbers for word in common)
        fitted.pairs = np.union1d(fitted._pairs_in(text, least=2), fitted._pairs_in(named(), least=1))
        return fitted

    def _pairs_in(self, words: Iterable[str], least: int) -> np.ndarray:
        numbers = np.fromiter(map(self._numbers.get, words, repeat(_UNKNOWN)), np.int64)
        known = np.minimum(numbers[:-1], numbers[1:]) != _UNKNOWN
        pairs, counts = np.unique(_pair(numbers[:-1], numbers[1:])[known], return_counts=True)
        return pairs[counts >= least]

    def _readings_of(self, word: str) -> tuple[int, ...]:
        """What the word may stand for. The first is chosen unless another fits the neighbours better."""
        own = self._numbers.get(word, _UNKNOWN)
        if 0 <= own < self.trusted or not _MAY_BE_MISTYPED.fullmatch(word):
            return (own,)
        others = [n for n in self.numbers_near(word) if OSA.distance(word, self.words[n]) == 1]
        return tuple(others) if others and own == _UNKNOWN and len(word) >= _TELLING else (own, *others)

    def respell(self, words: Sequence[str]) -> list[str]:
        readings = [*map(self._readings.__getitem__, words)]
        chosen = np.array([some[0] for some in readings] + [_UNKNOWN])  # a neighbour for both ends
        doubtful = [place for place, some in enumerate(readings) if len(some) > 1]
        if doubtful and len(self.pairs):
            owners, ranks = runs_of(np.array([len(readings[place]) for place in doubtful]))
            numbers = np.fromiter(chain.from_iterable(readings[place] for place in doubtful), np.int64)
            places = np.array(doubtful)[owners]
            pairs = np.stack([_pair(chosen[places - 1], numbers), _pair(numbers, chosen[places + 1])])
            fits = (self.pairs[np.searchsorted(self.pairs, pairs) % len(self.pairs)] == pairs).sum(0)
            chosen[doubtful] = numbers[np.lexsort((-fits, owners))[ranks == 0]]
        return [word if n == _UNKNOWN else self.words[n] for word, n in zip(words, chosen.tolist())]
