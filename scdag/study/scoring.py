"""Scores that the tables add to plain F1: on unseen mentions, and intervals for differences."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..construction import mention_key
from ..corpus import Sentence
from ..metrics import COARSE, score_spans
from ..tags import Span

Predicted = Sequence[Sequence[Span]]
INTERVALS = "Intervals are 95% paired bootstraps over sentences; they leave out the variance between seeds."


class Seen(NamedTuple):
    """What a training set holds."""

    mentions: set[str]
    sentences: set[str]

    @classmethod
    def of(cls, sentences: Sequence[Sentence]) -> "Seen":
        mentions = {mention_key(s.words[start:end]) for s in sentences for start, end, _ in s.spans}
        return cls(mentions, {" ".join(sentence.words) for sentence in sentences})

    def new_mentions(self, sentences: Sequence[Sentence], spans: Predicted) -> Predicted:
        return [
            [span for span in some if mention_key(s.words[span.start : span.end]) not in self.mentions]
            for s, some in zip(sentences, spans)
        ]

    def new_sentences(self, sentences: Sequence[Sentence], spans: Predicted) -> Predicted:
        return [[] if " ".join(s.words) in self.sentences else some for s, some in zip(sentences, spans)]


def summarize(sentences: Sequence[Sentence], predicted: Predicted, seen: Seen) -> dict[str, float]:
    """The unseen scores leave out, from gold and prediction alike, every span whose words training has."""
    gold = [sentence.spans for sentence in sentences]
    fine, unseen = (
        score_spans(gold, predicted),
        score_spans(*(seen.new_mentions(sentences, s) for s in (gold, predicted))),
    )
    return {
        "macro_f1": fine.macro_f1,
        "micro_f1": fine.micro_f1,
        "coarse_macro_f1": score_spans(coarse(gold), coarse(predicted)).macro_f1,
        "unseen_macro_f1": unseen.macro_f1,
        "unseen_micro_f1": unseen.micro_f1,
        "new_sentences_macro_f1": score_spans(
            *(seen.new_sentences(sentences, s) for s in (gold, predicted))
        ).macro_f1,
    }


def coarse(predicted: Predicted) -> Predicted:
    return [
        [Span(start, end, COARSE.get(label, label)) for start, end, label in spans] for spans in predicted
    ]


class Difference(NamedTuple):
    value: float
    low: float
    high: float

    def __str__(self) -> str:
        return f"{100 * self.value:+.1f} [{100 * self.low:+.1f}, {100 * self.high:+.1f}]"

    @property
    def verdict(self) -> str:
        return "better" if self.low > 0 else "worse" if self.high < 0 else "too close to call"


def resamples(size: int) -> np.ndarray:
    """How often each draw takes each item. The first row is the data as it is."""
    draws = min(2000, max(200, 20_000_000 // size))
    return np.vstack(
        [np.ones(size), np.random.default_rng(0).multinomial(size, np.full(size, 1 / size), draws)]
    )


def interval(drawn: np.ndarray) -> Difference:
    return Difference(drawn[0], *np.percentile(drawn[1:], [2.5, 97.5]))


def paired_bootstrap(
    gold: Predicted, ours: Sequence[Predicted], theirs: Sequence[Predicted], macro: bool = True
) -> Difference:
    """The mean F1 of the runs `ours` less that of `theirs`, with a 95% interval over sentences."""
    weights = resamples(len(gold))
    first, second = (
        np.mean([_f1(gold, run, weights, macro) for run in runs], axis=0) for runs in (ours, theirs)
    )
    return interval(first - second)


def _f1(gold: Predicted, predicted: Predicted, weights: np.ndarray, macro: bool) -> np.ndarray:
    labels = sorted({span.label for spans in (*gold, *predicted) for span in spans})
    table = np.zeros((len(gold), len(labels), 3))
    for row, truth, guess in zip(table, gold, predicted):
        for label, counts in score_spans([truth], [guess]).per_class.items():
            row[labels.index(label) if macro else 0] += counts
    correct, found, wanted = np.tensordot(weights, table, 1).transpose(2, 0, 1)
    f1 = 2 * correct / np.maximum(found + wanted, 1)
    return f1.sum(1) / np.maximum((found + wanted > 0).sum(1), 1)
