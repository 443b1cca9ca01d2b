from collections import Counter
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from scdag.spelling import Respeller, Speller
from scdag.text import name_key


@given(st.lists(st.text("abक", max_size=4), unique=True), st.text("abक", max_size=4))
def test_spelling_neighbours_equal_brute_force(words, word):
    def variants(text):
        return {text[:place] + text[place + 1 :] for place in range(len(text) + 1)}

    assert Speller(words).near(word) == [other for other in words if variants(other) & variants(word)]


@pytest.mark.parametrize(
    ("typed", "read"),
    [
        ("ibg sina", "ibn sina"),
        ("ibg", "ibg"),  # too short to tell alone
        ("ibg  sina", "ibg  sina"),  # in two sentences
        ("ronlad", "ronald"),
        ("gonald", "donald"),  # the commoner, without a neighbour
        ("gonald reagan", "ronald reagan"),
        ("donald reagan", "ronald reagan"),
        ("donald reagen", "ronald reagan"),
        ("the duck", "the duck"),
        ("dock donald dock", "dock donald dock"),  # the text has it twice
        ("apollo 12", "apollo 12"),
        ("", ""),
    ],
)
def test_neighbours_choose_the_reading(typed, read):
    names = ["ibn sina", "ronald reagan", "donald duck", "donald knuth", "apollo 11"]
    speller = Respeller.fit(["the", "dock", "", "a", "dock"], [[*map(name_key, names)]])
    assert " ".join(speller.respell(typed.split(" "))) == read


def slips(word):
    cuts = [(word[:place], word[place:]) for place in range(len(word) + 1)]
    typed = {a + letter + b[skip:] for a, b in cuts for letter in ("a", "b", "") for skip in (0, 1)}
    return (typed | {a + b[1:2] + b[:1] + b[2:] for a, b in cuts}) - {word}


WORDS = st.sampled_from(["a", "ab", "ba", "aab", "abb", "abab", "ababa", "abbab", "abaab", "bbbbb"])
TEXTS = st.lists(WORDS | st.just(""), max_size=12)


@given(TEXTS, st.lists(st.lists(WORDS, min_size=1, max_size=3), max_size=8), TEXTS)
def test_respelling_equals_brute_force(text, names, typed):
    speller = Respeller.fit(text, [[name_key(" ".join(name))] for name in names])
    pairs = {pair for pair, count in Counter(pairwise(text)).items() if count > 1 and all(pair)}
    pairs |= {pair for name in names for pair in pairwise(name)}

    def readings(word):
        if len(word) < 2 or text.count(word) > 1:
            return [word]
        near = [other for other in speller.words if other in slips(word)]
        return near if near and len(word) > 4 and word not in speller.words else [word, *near]

    def best(before, word, after):
        before, after = readings(before)[0], readings(after)[0]
        return max(readings(word), key=lambda meant: ((before, meant) in pairs) + ((meant, after) in pairs))

    assert speller.respell(typed) == [*map(best, ["", *typed], typed, [*typed[1:], ""])]
