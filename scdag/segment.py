"""Cuts raw text into words and sentences like those of a training corpus."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import NamedTuple

import regex

from .corpus import Sentence
from .text import RUN, SINGLE, is_unspaced

_CLITIC = r"['’][sS]\b"
_WORD = regex.compile(
    rf"(?<=\w){_CLITIC}|{RUN}(?:(?:(?!{_CLITIC})[-'’.&_@]|(?<=\d)[,:/](?=\d)){RUN})*(?<dot>\.(?!\.))?|{SINGLE}",
    regex.V1,
)
_INITIALS = regex.compile(r"(?:\p{L}\p{M}*\.)+")
_PARAGRAPH = regex.compile(r"\n\s*\n")
_SURE_STOPS = frozenset("।॥؟。！？")
_ABBREVIATION = 4  # letters, at most
_LONGEST, _CONTEXT = 2048, 64  # words; bounds the memory that text without any stops takes

Place = tuple[int, int]


class Segment(NamedTuple):
    """A sentence, or part of a very long one."""

    places: list[Place]  # of its words in the text
    own: range  # an entity counts if it starts at one of these words; the others are context


def spaced_out(words: Sequence[str]) -> Segment:
    """Words as they stand in `" ".join(words)`."""
    starts = accumulate((len(word) + 1 for word in words), initial=0)
    return Segment([(start, start + len(word)) for start, word in zip(starts, words)], range(len(words)))


@dataclass(frozen=True)
class Conventions:
    """How a corpus writes its words."""

    lowercase: bool
    abbreviations: frozenset[str]  # words that keep their final dot, in lower case

    @classmethod
    def of(cls, sentences: Iterable[Sentence]) -> Conventions:
        written = Counter(word for sentence in sentences for word in sentence.words)
        capitals = sum(count for word, count in written.items() if word != word.lower())
        folded = Counter(word.lower() for word in written.elements())
        dotted = (word for word in folded if word.endswith(".") and folded[word] > max(1, folded[word[:-1]]))
        return cls(capitals <= written.total() // 1000, frozenset(dotted))

    def spell(self, words: Sequence[str]) -> Sequence[str]:
        return [word.lower() for word in words] if self.lowercase else words

    def words(self, text: str) -> Iterator[Place]:
        for match in _WORD.finditer(text):
            start, end = match.span()
            if match["dot"] and not (match[0].lower() in self.abbreviations or _INITIALS.fullmatch(match[0])):
                yield start, end - 1
                start = end - 1
            yield start, end

    def split(self, text: str) -> list[str]:
        """The words of a text, spelt as the corpus would."""
        return list(self.spell([text[start:end] for start, end in self.words(text)]))

    def segments(self, text: str) -> Iterator[Segment]:
        places, first = list[Place](), 0
        for start, end in self.words(text):
            if places and _ends_before(start, places, text):
                yield Segment(places, range(first, len(places)))
                places, first = [], 0
            elif len(places) == _LONGEST:
                yield Segment(places, range(first, _LONGEST - _CONTEXT))
                places, first = places[-2 * _CONTEXT :], _CONTEXT
            places.append((start, end))
        if places:
            yield Segment(places, range(first, len(places)))


def _ends_before(next_start: int, places: list[Place], text: str) -> bool:
    start, end = places[-1]
    if next_start - end > 1 and _PARAGRAPH.search(text, end, next_start):
        return True
    mark = text[start:end]
    if mark not in (".", "!", "?") or len(places) < 2:
        return mark in _SURE_STOPS
    # These also stand in names: after an abbreviation that the corpus never showed, or as in "Yahoo! Japan".
    word = text[slice(*places[-2])]
    in_name = word[0].isupper() and (mark != "." or len(word) <= _ABBREVIATION)
    clear = len(word) > _ABBREVIATION or (len(word) == 4 and word.isdigit()) or is_unspaced(word)
    return next_start > end and not in_name and (clear or not (word.isdigit() or text[next_start].islower()))
