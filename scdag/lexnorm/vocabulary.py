"""What is known of a language's words apart from the training pairs: frequencies, case and neighbours."""

import math
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import islice, pairwise

import wordfreq

from ..spelling import Speller
from .casing import Casing

_WORDFREQ = {
    "hr": ["sh"],
    "sr": ["sh"],
    "bs": ["sh"],
    "no": ["nb"],
    "iden": ["id", "en"],
    "trde": ["tr", "de"],
}
_MOST_WORDS = 300_000  # a language
_STROKES = str.maketrans({"ı": "i", "đ": "d", "ø": "o", "ł": "l", "æ": "ae", "ß": "ss"})
_MARK_OR_QUOTE = re.compile("[\u0300-\u036f'’]")
_REPEAT = re.compile(r"(.)\1+")


def frequency_lists(lang: str | None) -> list[str]:
    """wordfreq's lists for a language, if it has any."""
    return [
        code for code in _WORDFREQ.get(lang or "", [lang or ""]) if code in wordfreq.available_languages()
    ]


def skeleton(word: str) -> str:
    """Without accents, apostrophes and repeated letters."""
    bare = _MARK_OR_QUOTE.sub("", unicodedata.normalize("NFD", word.translate(_STROKES)))
    return _REPEAT.sub(r"\1", bare)


class Vocabulary:
    """All words are in lower case."""

    def __init__(self, zipf: dict[str, float], counts: dict[str, int], capitals: dict[str, int]) -> None:
        self.zipf = zipf  # from wordfreq, the commonest first
        self.counts = counts  # in the clean text, of words and of pairs of words
        self.capitals = capitals  # how often, in a hundred, a word within a clean sentence is capitalized

    @classmethod
    def build(cls, lang: str | None, sentences: Iterable[Sequence[str]], casing: Casing) -> Vocabulary:
        zipf: dict[str, float] = {}
        for code in frequency_lists(lang):
            for word, share in islice(wordfreq.get_frequency_dict(code).items(), _MOST_WORDS):
                zipf[word] = max(zipf.get(word, 0), round(9 + math.log10(share), 2))
        counts, inner, capital = Counter[str](), Counter[str](), Counter[str]()
        for tokens in sentences:
            words = [*map(casing.lower, tokens)]
            counts.update(words)
            counts.update(map(" ".join, pairwise(["", *words, ""])))
            inner.update(words[1:])
            capital.update(word for word, token in zip(words[1:], tokens[1:]) if word != token)
        capitals = {word: round(100 * (capital[word] + 0.2) / (count + 0.4)) for word, count in inner.items()}
        return cls(dict(sorted(zipf.items(), key=lambda item: -item[1])), dict(counts), capitals)

    @cached_property
    def _speller(self) -> Speller:
        rest = sorted(
            (w for w in self.counts if " " not in w and w not in self.zipf), key=self.counts.__getitem__
        )
        return Speller([*self.zipf, *reversed(rest)])

    @cached_property
    def _by_skeleton(self) -> dict[str, list[str]]:
        words = defaultdict(list)
        for word in self._speller.words:
            words[skeleton(word)].append(word)
        return words

    def near(self, word: str) -> list[str]:
        return self._speller.near(word)

    def alike(self, word: str) -> list[str]:
        """The words with the same skeleton, the commonest first."""
        return self._by_skeleton.get(skeleton(word), [])

    def frequency(self, form: str) -> float:
        """That of its rarest word. wordfreq folds ß."""
        return min((self.zipf.get(word.casefold(), 0.0) for word in form.split()), default=0.0)

    def split(self, word: str) -> list[str]:
        """The likeliest way to read it as two words, if there is one."""
        ways = [f"{word[:place]} {word[place:]}" for place in range(1, len(word))] if len(word) < 32 else []
        return [way for way in [max(ways, key=self.frequency, default="")] if self.frequency(way) > 3]
