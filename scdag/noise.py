"""Seeded typing errors, after those in MultiCoNER's noisy test sentences. The words keep their number."""

import random
import unicodedata
from collections.abc import Sequence

from .corpus import Sentence

_ROWS = ["qwertyuiop", "asdfghjkl", "zxcvbnm"]
_KEYS = {key: (row, column) for row, keys in enumerate(_ROWS) for column, key in enumerate(keys)}
_NEAR = {
    key: [other for other, (r, c) in _KEYS.items() if other != key and abs(r - row) <= 1 >= abs(c - column)]
    for key, (row, column) in _KEYS.items()
}


def mistype(word: str, rng: random.Random) -> str:
    """Replaces a letter by a neighbour, or drops, doubles or swaps one."""
    letters = [place for place, letter in enumerate(word) if unicodedata.category(letter)[0] in "LM"]
    if not letters:
        return word
    place = rng.choice(letters)
    before, letter, after = word[:place], word[place], word[place + 1 :]
    replaced = _neighbour(letter, rng) + after
    slips = [replaced] * 3 + [after, 2 * letter + after, after[:1] + letter + after[1:]] * (len(letters) > 2)
    return before + rng.choice(slips)


def _neighbour(letter: str, rng: random.Random) -> str:
    """On the keyboard, or else in Unicode, which keeps like sounds and like Chinese characters together."""
    near = (chr(max(ord(letter) + step, 0)) for step in (-2, -1, 1, 2))
    alike = [other for other in near if unicodedata.category(other) == unicodedata.category(letter)]
    return rng.choice(_NEAR.get(letter) or alike or [letter])


def with_typos(
    sentences: Sequence[Sentence], in_entities: float, in_context: float, seed: int
) -> list[Sentence]:
    """Each word is mistyped with the probability for its kind."""
    rng, noisy = random.Random(seed), []
    for sentence in sentences:
        rates = [in_context if tag == "O" else in_entities for tag in sentence.tags or ()]
        words = [mistype(w, rng) if rng.random() < rate else w for w, rate in zip(sentence.words, rates)]
        noisy.append(Sentence(words, sentence.tags, sentence.id, origin=sentence.origin or sentence))
    return noisy
