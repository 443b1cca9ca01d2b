"""Entity replacement, the paper's data-wiki (section 3): training sentences with other names in them."""

import random
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import groupby
from operator import itemgetter

import regex

from .corpus import Sentence
from .gazetteer import Gazetteer
from .tags import Span, to_tags

_PUNCTUATION = regex.compile(r"[\p{P}\p{S}]")
_Group = tuple[tuple[str, ...], str]  # the labels that the gazetteer gives a name, and its script


class Slots:
    """Draws names that are likely to fit a label.

    A top-two gazetteer lists many names under a wrong label. So names are grouped by all their labels, and a
    group fits a label as often as its names among the training mentions have that label.
    """

    def __init__(self, sentences: Sequence[Sentence], gazetteer: Gazetteer) -> None:
        self.seen = listed_labels(sentences, gazetteer)
        groups: dict[_Group, list[str]] = defaultdict(list)
        for name, entries in groupby(gazetteer, key=itemgetter(0)):
            if not _PUNCTUATION.search(name):  # how it was spaced is no longer known
                groups[tuple(label for _, label in entries), _script(name)].append(name)
        self.pools: dict[tuple[str, str], list[tuple[list[str], float]]] = defaultdict(list)
        for (labels, script), names in sorted(groups.items()):
            for label in labels:
                if weight := self.weight(labels, label):
                    self.pools[label, script].append((sorted(names), weight))

    def weight(self, labels: tuple[str, ...], label: str) -> float:
        """How often to draw, for this label, from the names that have just these labels."""
        support = self.seen[labels][label] + 1 / len(labels)
        fit = support / (self.seen[labels].total() + 1)
        return fit * support if fit > 0.5 else 0

    def fill(self, templates: Iterable[Sentence], seed: int) -> list[Sentence]:
        """A variant of each template that has a slot to fill. A mention stays if no name is likely to fit."""
        rng, variants = random.Random(seed), []
        for template in templates:
            words, spans, copied = list[str](), [], 0
            for start, end, label in template.spans:
                mention = template.words[start:end]
                if pool := self.pools.get((label, _script(mention[0]))):
                    [names] = rng.choices(*zip(*pool))
                    mention = _cased_like(mention, rng.choice(names)).split()
                words += template.words[copied:start]
                spans.append(Span(len(words), len(words) + len(mention), label))
                words += mention
                copied = end
            words += template.words[copied:]
            if words != template.words:
                variants.append(Sentence(words, to_tags(spans, len(words)), origin=template))
        return variants


def listed_labels(sentences: Iterable[Sentence], gazetteer: Gazetteer) -> dict[tuple[str, ...], Counter[str]]:
    """For each set of labels that the gazetteer gives a mention, the true labels of such mentions."""
    seen: dict[tuple[str, ...], Counter[str]] = defaultdict(Counter)
    for sentence in sentences:
        for start, end, label in sentence.spans:
            matches = gazetteer.match(sentence.words[start:end])
            seen[tuple(match.label for match in matches if match[:2] == (0, end - start))][label] += 1
    return seen


def _script(text: str) -> str:
    return unicodedata.name(text[:1] or " ", "").partition(" ")[0]


def _cased_like(mention: Sequence[str], name: str) -> str:
    return name.title() if mention[0][:1].isupper() else name
