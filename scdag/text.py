"""What counts as a word, and when two spellings count as the same name."""

import re
import unicodedata
from itertools import accumulate
from typing import NamedTuple

import regex

_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]"
_LETTER = rf"[[\p{{L}}\p{{N}}\p{{M}}]--{_UNSPACED}]"
_JOINER = r"[\u00ad\u200c\u200d\u2060]"
RUN = rf"{_LETTER}+(?:{_JOINER}+{_LETTER}+)*"
SINGLE = r"[^\s\p{Cf}\p{Cc}\p{Cs}]\p{M}*"

# A unit is a run of letters and digits, one character of a script written without spaces, or one symbol.
# The first branch and the lookahead only spare the commonest cases the Unicode tables.
_UNIT = regex.compile(rf"([A-Za-z0-9]++(?= )|(?! )(?:{RUN}|{SINGLE}))", regex.V1)
_ASCII_UNIT = re.compile(r"([A-Za-z0-9]+|[!-~])")  # the same for ASCII text, twice as fast
_INVISIBLE = regex.compile(r"[\p{Default_Ignorable_Code_Point}\s]|(?<=i)\u0307")
_STARTS_UNSPACED = regex.compile(_UNSPACED)


class Entity(NamedTuple):
    """A stretch of a text: `text == source[start:end]`."""

    text: str
    label: str
    start: int
    end: int
    score: float = 1.0
    names: tuple[str, ...] = ()  # in a tagger's entity, the gazetteer's names that have its label


def split_units(text: str) -> tuple[list[str], list[int]]:
    """The units of a text, and their edges: unit i is `text[edges[2 * i] : edges[2 * i + 1]]`."""
    parts = (_ASCII_UNIT if text.isascii() else _UNIT).split(text)
    return parts[1::2], list(accumulate(map(len, parts)))


def fold(unit: str) -> str:
    """Removes case, Unicode form and invisible characters."""
    if unit.isascii():
        return unit.lower()
    folded = _INVISIBLE.sub("", unicodedata.normalize("NFKC", unit).casefold())
    return unicodedata.normalize("NFC", folded).replace("’", "'")


def folded_units(text: str) -> list[str]:
    if text.isascii():
        return _ASCII_UNIT.findall(text.lower())
    return [folded for folded in map(fold, _UNIT.findall(text)) if folded]


def name_key(name: str) -> str:
    """The form in which names are compared. A space closes each unit, so `land` is no prefix of `lands`."""
    return " ".join([*folded_units(name), ""])


def is_unspaced(word: str) -> bool:
    """Whether the word is in a script that is written without spaces."""
    return _STARTS_UNSPACED.match(word) is not None
