"""The features of `plus`: for each word, how likely each tag is by what is known of it and of its neighbours.

A cue is anything that holds of a word whatever its tag, such as "it begins a two-word name of the type film".
Training sentences tell which tags go with each cue. A sentence never counts toward its own features.
"""

import zlib
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import product
from typing import NamedTuple

import numpy as np

from .arrays import load_arrays, prefixed, runs_of, save_arrays, under
from .corpus import Sentence, labels_of, tag_numbers, text_hash
from .files import PathLike
from .gazetteer import Gazetteer
from .matcher import Memo
from .spelling import NO_PAIRS, Respeller
from .tally import EVERY_FOLD, FOLDS, NO_FOLD, Tally, mix
from .text import folded_units
from .typed_names import Matches, TypedNames, parts_of

FORMAT = 2  # format 1 has no pairs of words, and trusts none
TYPES, LABELS, PARTS, MENTIONS, WORDS = BLOCKS = range(5)  # each has a column for each tag
INGREDIENTS = ("names", "parts", "mentions", "words", "spelling")

_DOUBT = {TYPES: 3.0, LABELS: 2.0, PARTS: 3.0, MENTIONS: 0.5, WORDS: 1.0}  # added to a cue's count
_LONGEST = 4  # names of more words count as this long
_LONGEST_MENTION = 24
_TRUST = 3  # until training says otherwise, a gazetteer's name is worth this many mentions
_LISTED = len(BLOCKS)


class Cues(NamedTuple):
    block: int
    words: np.ndarray
    keys: np.ndarray
    spans: Matches | None = None  # if given, a cue is counted only where its span is a mention


class Text(NamedTuple):
    """Sentences end to end, with an empty word after each."""

    words: list[str]
    respelled: list[str]
    codes: np.ndarray
    folds: np.ndarray
    real: np.ndarray


def fold_of(sentence: Sentence) -> int:
    """Twins and variants of a sentence share its fold."""
    return text_hash((sentence.origin or sentence).words) % FOLDS


class Evidence:
    def __init__(
        self,
        labels: list[str],
        ingredients: Collection[str],
        speller: Respeller,
        tables: Sequence[TypedNames],
        gazetteer: Gazetteer | None,
    ) -> None:
        self.labels, self.ingredients, self.gazetteer = labels, sorted(ingredients), gazetteer
        self.names, self.parts = tables
        self.speller, self._cores = speller, Memo(_core)
        self.tally = Tally(np.zeros(0, np.uint64), np.zeros(0, np.int32))
        self.mentions = np.zeros(0, np.uint64)  # sorted keys
        self.mention_folds = np.zeros(0, np.int64)  # for each, a bit for each fold that has it

    @classmethod
    def fit(
        cls,
        sentences: Sequence[Sentence],
        names_of: Mapping[str, Iterable[str]],
        gazetteer: Gazetteer | None = None,
        ingredients: Collection[str] = INGREDIENTS,
    ) -> Evidence:
        """`names_of` is a `NamesTable`'s, and may be empty."""
        tables = (
            TypedNames.build(names_of if "names" in ingredients else {}),
            TypedNames.build(parts_of(names_of) if "parts" in ingredients else {}),
        )
        evidence = cls(labels_of(sentences), ingredients, Respeller([]), tables, gazetteer)
        if "spelling" in ingredients:
            text = [evidence._cores[word] for sentence in sentences for word in (*sentence.words, "")]
            evidence.speller = Respeller.fit(text, names_of.values())
        evidence._count(sentences)
        return evidence

    def _count(self, sentences: Sequence[Sentence]) -> None:
        text = self._text([sentence.words for sentence in sentences], [*map(fold_of, sentences)])
        tags = np.zeros(len(text.words) + 1, np.int64)
        tags[:-1][text.real] = tag_numbers(sentences, self.labels)
        inside = (tags > 0) & (tags % 2 == 0)
        end_of = np.zeros(len(tags), np.int64)  # of the mention that starts at a word
        end_of[tags % 2 == 1] = np.flatnonzero((tags > 0)[:-1] & ~inside[1:]) + 1
        if "mentions" in self.ingredients:
            runs = _runs(text)
            starts, _, keys = runs.where(end_of[runs.starts] == runs.ends)
            self.mentions, numbers = np.unique(keys, return_inverse=True)
            self.mention_folds = np.zeros(len(self.mentions), np.int64)
            np.bitwise_or.at(self.mention_folds, numbers, 1 << text.folds[starts])
        rows = [self._priors()]
        for _, words, keys, spans in self._cues(text._replace(folds=np.full(len(tags), NO_FOLD))):
            counted = slice(None) if spans is None else end_of[spans.starts] == spans.ends
            rows.append((keys[counted], tags[words[counted]], text.folds[words[counted]]))
        self.tally = Tally.of(*map(np.concatenate, zip(*rows)))

    def _priors(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """So that names added after training count, even if training had no gazetteer."""
        shapes = product(range(len(self.labels)), (0, 1), (0, 1), range(1, _LONGEST + 1), (0, 1))
        label, first, *rest = np.array([*shapes] * _TRUST, np.int64).reshape(-1, 5).T
        return mix(_LISTED, label, first, *rest), 2 * label + 2 - first, np.full(len(label), EVERY_FOLD)

    def features(
        self, sentences: Iterable[Sequence[str]], labels: Sequence[str], folds: Sequence[int] | None = None
    ) -> np.ndarray:
        """Bytes [words, blocks * tags]. Training sentences must come with their `folds`."""
        listed = list(sentences)
        text = self._text(listed, [NO_FOLD] * len(listed) if folds is None else folds)
        rows = np.zeros((len(text.words), len(BLOCKS), 2 * len(labels) + 1), np.uint8)
        for block, words, keys, _ in self._cues(text):
            self.tally.write(words, keys, text.folds, _DOUBT[block], rows[:, block])
        return rows[text.real].reshape(-1, rows.shape[1] * rows.shape[2])

    def _cues(self, text: Text) -> Iterator[Cues]:
        for block, table in ((TYPES, self.names), (PARTS, self.parts)):
            found = table.match(text.respelled)
            words, each, shape = _spread(found)
            # A respelled match counts as an exact one: clean training text cannot teach what it is worth.
            yield Cues(block, words, mix(block, each.values, *shape, 0))  # saved keys end in this 0
            if block == TYPES:  # the label of a type is learned from matches of all shapes together
                first, *_, outermost = shape
                keys = mix(LABELS, each.values, first)
                yield Cues(LABELS, words[outermost], keys[outermost], each.where(outermost))
        if len(self.mentions):
            runs = _runs(text)
            places = np.searchsorted(self.mentions, runs.values) % len(self.mentions)
            elsewhere = self.mention_folds[places] & ~(1 << text.folds[runs.starts])
            known = runs.where((self.mentions[places] == runs.values) & (elsewhere > 0))
            owners, offsets = runs_of(known.ends - known.starts)
            yield Cues(MENTIONS, known.starts[owners] + offsets, mix(known.values[owners], offsets))
        if self.gazetteer is not None:
            number = {label: place for place, label in enumerate(self.labels)}
            spans = self.gazetteer.match(text.words)
            words, each, shape = _spread(Matches.of([(a, b, number[x]) for a, b, x in spans if x in number]))
            yield Cues(MENTIONS, words, mix(_LISTED, each.values, *shape))
        if "words" in self.ingredients:
            words = np.flatnonzero(text.real)
            for step in (-1, 0, 1):  # the word with the one before it, alone, and with the next
                yield Cues(WORDS, words, mix(WORDS, step + 1, text.codes[words], text.codes[words + step]))

    def _text(self, sentences: Sequence[Sequence[str]], folds: Sequence[int]) -> Text:
        words = [word for sentence in sentences for word in (*sentence, "")]
        sizes = np.array([len(sentence) + 1 for sentence in sentences], np.int64)
        real = np.ones(len(words), bool)
        real[np.cumsum(sizes) - 1] = False
        cores = [*map(self._cores.__getitem__, words)]
        read = self.speller.respell(cores)
        respelled = [word if core == meant else meant for word, core, meant in zip(words, cores, read)]
        codes = np.fromiter(map(zlib.crc32, map(str.encode, read)), np.uint64)
        return Text(words, respelled, codes, np.repeat(np.array(folds, np.int64), sizes), real)

    def save(self, path: PathLike) -> None:
        """All but the gazetteer."""
        speller = self.speller
        header = {"labels": self.labels, "ingredients": self.ingredients}
        spelling = {"vocabulary": speller.words, "trusted": speller.trusted}
        arrays = {"mentions": self.mentions, "mention_folds": self.mention_folds, "pairs": speller.pairs}
        arrays |= prefixed("names", self.names.arrays()) | prefixed("parts", self.parts.arrays())
        arrays |= prefixed("tally", self.tally._asdict())
        save_arrays(path, {"format": FORMAT, **header, **spelling}, arrays)

    @classmethod
    def load(cls, path: PathLike, gazetteer: Gazetteer | None) -> Evidence:
        header, arrays = load_arrays(path, "evidence file", FORMAT)
        tables = [TypedNames.of(under(name, arrays)) for name in ("names", "parts")]
        speller = Respeller(header["vocabulary"], header.get("trusted", 0), arrays.get("pairs", NO_PAIRS))
        evidence = cls(header["labels"], header["ingredients"], speller, tables, gazetteer)
        evidence.tally = Tally(**under("tally", arrays))
        evidence.mentions, evidence.mention_folds = arrays["mentions"], arrays["mention_folds"]
        return evidence


def _core(word: str) -> str:
    """Folded, and without the punctuation around it."""
    units = folded_units(word)
    solid = [place for place, unit in enumerate(units) if unit[0].isalnum()]
    return " ".join(units[solid[0] : solid[-1] + 1] if solid else units)


def _runs(text: Text) -> Matches:
    """Every run of words within a sentence, with a key of its words."""
    starts, found = np.flatnonzero(text.real), []
    keys = np.full(len(starts), MENTIONS, np.uint64)
    for length in range(1, _LONGEST_MENTION + 1):
        keys = mix(keys, text.codes[starts + length - 1])
        found.append((starts, starts + length, keys))
        goes_on = text.real[starts + length]
        starts, keys = starts[goes_on], keys[goes_on]
        if not len(starts):
            break
    return Matches(*map(np.concatenate, zip(*found)))


def _spread(found: Matches) -> tuple[np.ndarray, Matches, tuple[np.ndarray, ...]]:
    """For each word of each match: the word, the match, and (first, last, length, outermost)."""
    owners, offsets = runs_of(found.ends - found.starts)
    each = found.where(owners)
    length = each.ends - each.starts
    shape = offsets == 0, offsets == length - 1, np.minimum(length, _LONGEST), found.outermost()[owners]
    return each.starts + offsets, each, shape
