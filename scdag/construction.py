"""Statistical construction (section 4.2.1): a names table and a training set give a gazetteer."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple, Protocol

from .corpus import Sentence
from .gazetteer import Gazetteer
from .names import Names, read_names
from .tags import Span
from .text import name_key

Rule = Literal["count", "share"]


class NamesTable:
    """Names with the types that a knowledge base gives them."""

    def __init__(self, *sources: Names) -> None:
        self.names_of: dict[str, list[str]] = defaultdict(list)
        last_name = key = ""
        for source in sources:
            for name, kind in read_names(source):
                if name != last_name:  # a name's rows usually stand together
                    last_name, key = name, name_key(name)
                self.names_of[kind].append(key)

    def count_labels(self, sentences: Sequence[Sentence]) -> dict[str, Counter[str]]:
        """For each type, how many mentions of each label are one of its names."""
        mentions: dict[str, Counter[str]] = defaultdict(Counter)
        for sentence in sentences:
            for start, end, label in sentence.spans:
                mentions[mention_key(sentence.words[start:end])][label] += 1
        return {
            kind: sum((mentions[key] for key in mentions.keys() & keys), Counter())
            for kind, keys in self.names_of.items()
        }

    def fit(
        self, sentences: Sequence[Sentence], top: int = 2, rule: Rule = "count", min_support: int = 2
    ) -> dict[str, list[str]]:
        """Maps each type to the `top` labels that it covers best, by count or by share of the label."""
        totals = Counter(span.label for sentence in sentences for span in sentence.spans)
        mapping = {}
        for kind, counts in self.count_labels(sentences).items():
            ranked = sorted(
                (-count / (totals[label] if rule == "share" else 1), label)
                for label, count in counts.items()
                if count >= min_support
            )
            if ranked:
                mapping[kind] = [label for _, label in ranked[:top]]
        return mapping

    def gazetteer(self, mapping: dict[str, list[str]]) -> Gazetteer:
        """Gives every name the labels of its types."""
        return Gazetteer.from_keys(
            (key, labels) for kind, labels in mapping.items() for key in self.names_of.get(kind, ())
        )


def mention_key(words: Sequence[str]) -> str:
    """A mention as a name, without the comma or danda that a corpus leaves on its last word."""
    return name_key(" ".join(words).rstrip(",;:।॥،"))


def build_gazetteer(
    names: Names, sentences: Sequence[Sentence], top: int = 2, rule: Rule = "count", min_support: int = 2
) -> Gazetteer:
    table = NamesTable(names)
    return table.gazetteer(table.fit(sentences, top, rule, min_support))


class Coverage(NamedTuple):
    present: float  # share of mentions that the gazetteer matches under any label
    labelled: float  # share of mentions that it matches under the right label
    precision: float  # share of its matches that are a mention with that label

    @property
    def f1(self) -> float:
        return 2 * self.labelled * self.precision / (self.labelled + self.precision or 1)


class Matching(Protocol):
    def match(self, words: Sequence[str]) -> list[Span]: ...


def coverage(gazetteer: Matching, sentences: Iterable[Sentence]) -> Coverage:
    mentions = present = labelled = matches = 0
    for sentence in sentences:
        gold, found = sentence.spans, set(gazetteer.match(sentence.words))
        places = {span[:2] for span in found}
        mentions += len(gold)
        matches += len(found)
        present += sum(span[:2] in places for span in gold)
        labelled += len(found.intersection(gold))
    return Coverage(present / (mentions or 1), labelled / (mentions or 1), labelled / (matches or 1))
