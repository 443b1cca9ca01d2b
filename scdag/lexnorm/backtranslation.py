"""Synthetic training posts (section 6): clean lines are filtered, and a backward model makes them noisy."""

import math
import random
from collections import Counter
from collections.abc import Callable, Iterable, Sequence

import regex
from py3langid.langid import MODEL_FILE, LanguageIdentifier

from .corpus import Post, invert, is_lowercase
from .smt import Translator, model_text
from .tokens import tokenize

SAMPLE_FACTOR = 20
_MOST_BITS = 20  # a character
_CANDIDATES = 10
_TAG = regex.compile(r"</?\p{L}[^<>]*>")
_NOT_LATIN = regex.compile(r"[\p{L}--\p{Latin}]", regex.V1)
_INNER_CAPITAL = regex.compile(r"\p{Ll}\p{Lu}")


def clean_tokens(line: str, lowercase: bool) -> list[str]:
    """`lowercase` is for a corpus that has no capitals."""
    return tokenize(line.lower() if lowercase else line)


def filters(
    forward: Translator, lang: str | None, lowercase: bool, latin: bool = True
) -> dict[str, Callable[[str], bool]]:
    """The paper's seven tests that a line must pass, with the slowest last."""
    identifier = LanguageIdentifier.from_model_file(MODEL_FILE)
    code = (lang or "")[:2]
    identifiable = code in identifier.labels and code != "sr"  # langid's Serbian is Cyrillic

    def likely(line: str) -> bool:
        text = model_text(clean_tokens(line, lowercase))
        return -forward.own_model.score(text) / math.log(2) / len(text) < _MOST_BITS

    return {
        "5 to 25 words": lambda line: 5 <= len(line.split()) <= 25,
        "no HTML tag": lambda line: not _TAG.search(line),
        "Latin script": lambda line: not (latin and _NOT_LATIN.search(line)),
        "no capital after a small letter": lambda line: not _INNER_CAPITAL.search(line),
        "cross-entropy below 20": likely,
        "the language, by langid": lambda line: not identifiable or identifier.classify(line)[0] == code,
        "unchanged by the forward model": lambda line: (
            (t := clean_tokens(line, lowercase)) == forward.translate(t)
        ),
    }


def back_translate(
    posts: Sequence[Post], forward: Translator, lines: Iterable[str], lang: str | None
) -> tuple[list[Post], Counter[str]]:
    """Noisy versions of the lines, and how many lines each step has rejected."""
    gold = "".join(token for post in posts for token in post.gold)
    lowercase, latin = is_lowercase(posts), len(_NOT_LATIN.findall(gold)) < len(gold) / 10
    tests, backward = filters(forward, lang, lowercase, latin), Translator.train([*map(invert, posts)])
    synthetic, rejected = [], Counter[str]()
    for line in lines:
        if failed := next((name for name, test in tests.items() if not test(line)), None):
            rejected[failed] += 1
            continue
        tokens = clean_tokens(line, lowercase)
        noisy = (new for new, _ in backward.candidates(tokens, _CANDIDATES) if new != tokens and new[0])
        if raw := next(noisy, None):
            synthetic.append(invert(Post(tokens, raw)))
        else:
            rejected["changed by the backward model"] += 1
    return synthetic, rejected


def sampled(synthetic: Sequence[Post], real: int) -> list[Post]:
    """At most 20 times as many as there are real posts."""
    return random.Random(0).sample(synthetic, min(len(synthetic), SAMPLE_FACTOR * real))
