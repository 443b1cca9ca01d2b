"""Entity replacement, the paper's data-wiki (section 3): training sentences with other names in them."""

import random
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import groupby
from operator import itemgetter

import regex

from .corpus import Sentence
from .gazetteer import Gazetteer
from .tags import Span, to_tags

_PUNCTUATION = regex.compile(r"[\p{P}\p{S}]")
_Group = tuple[tuple[str, ...], str]  # the labels that the gazetteer gives a name, and its script


def replace_entities(
    sentences: Sequence[Sentence], gazetteer: Gazetteer, copies: int, seed: int
) -> list[Sentence]:
    """Up to `copies` variants of each sentence. A mention stays if no name is likely to fit in its place."""
    pools, rng, variants = _pools(sentences, gazetteer), random.Random(seed), []
    for sentence in [*sentences] * copies:
        words, spans, copied = list[str](), [], 0
        for start, end, label in sentence.spans:
            mention = sentence.words[start:end]
            if pool := pools.get((label, _script(mention[0]))):
                [names] = rng.choices(*zip(*pool))
                mention = _cased_like(mention, rng.choice(names)).split()
            words += sentence.words[copied:start]
            spans.append(Span(len(words), len(words) + len(mention), label))
            words += mention
            copied = end
        words += sentence.words[copied:]
        if words != sentence.words:
            variants.append(Sentence(words, to_tags(spans, len(words))))
    return variants


def _pools(
    sentences: Sequence[Sentence], gazetteer: Gazetteer
) -> dict[tuple[str, str], list[tuple[list[str], float]]]:
    """For each label and script, groups of names with their weights.

    A top-two gazetteer lists many names under a wrong label. So names are grouped by all their labels, and a
    group fits a label as often as its names among the training mentions have that label.
    """
    seen: dict[tuple[str, ...], Counter[str]] = defaultdict(Counter)
    for sentence in sentences:
        for start, end, label in sentence.spans:
            matches = gazetteer.match(sentence.words[start:end])
            seen[tuple(match.label for match in matches if match[:2] == (0, end - start))][label] += 1
    groups: dict[_Group, list[str]] = defaultdict(list)
    for name, entries in groupby(gazetteer, key=itemgetter(0)):
        if not _PUNCTUATION.search(name):  # how it was spaced is no longer known
            groups[tuple(label for _, label in entries), _script(name)].append(name)
    pools = defaultdict(list)
    for (labels, script), names in sorted(groups.items()):
        for label in labels:
            support = seen[labels][label] + 1 / len(labels)
            if (fit := support / (seen[labels].total() + 1)) > 0.5:
                pools[label, script].append((sorted(names), fit * support))
    return pools


def _script(text: str) -> str:
    return unicodedata.name(text[:1] or " ", "").partition(" ")[0]


def _cased_like(mention: Sequence[str], name: str) -> str:
    return name.title() if mention[0][:1].isupper() else name
