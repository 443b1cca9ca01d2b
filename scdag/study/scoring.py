"""Scores that the tables add to plain F1: on unseen mentions, and intervals for differences."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from ..construction import mention_key
from ..corpus import Sentence
from ..metrics import COARSE, score, score_spans
from ..tags import Span, to_tags

Predicted = Sequence[Sequence[Span]]


def mentions_of(sentences: Iterable[Sentence]) -> set[str]:
    return {mention_key(s.words[start:end]) for s in sentences for start, end, _ in s.spans}


def summarize(sentences: Sequence[Sentence], predicted: Predicted, seen: set[str]) -> dict[str, float]:
    """The unseen scores leave out, from gold and prediction alike, every span whose words are in `seen`."""

    def unseen(spans: Predicted) -> list[list[Span]]:
        return [
            [span for span in some if mention_key(sentence.words[span.start : span.end]) not in seen]
            for sentence, some in zip(sentences, spans)
        ]

    gold = [sentence.spans for sentence in sentences]
    fine, new = score_spans(gold, predicted), score_spans(unseen(gold), unseen(predicted))
    gold_tags, tags = ([to_tags(a, len(s.words)) for a, s in zip(b, sentences)] for b in (gold, predicted))
    return {
        "macro_f1": fine.macro_f1,
        "micro_f1": fine.micro_f1,
        "coarse_macro_f1": score(gold_tags, tags, COARSE).macro_f1,
        "unseen_macro_f1": new.macro_f1,
        "unseen_micro_f1": new.micro_f1,
    }


class Difference(NamedTuple):
    value: float
    low: float
    high: float

    def __str__(self) -> str:
        return f"{100 * self.value:+.1f} [{100 * self.low:+.1f}, {100 * self.high:+.1f}]"

    @property
    def verdict(self) -> str:
        return "better" if self.low > 0 else "worse" if self.high < 0 else "too close to call"


def paired_bootstrap(
    sentences: Sequence[Sentence], ours: Sequence[Predicted], theirs: Sequence[Predicted], draws: int = 2000
) -> Difference:
    """The mean macro-F1 of the runs `ours` less that of `theirs`, with a 95% interval over sentences."""
    size = len(sentences)
    resamples = np.random.default_rng(0).multinomial(size, np.full(size, 1 / size), draws)
    weights = np.vstack([np.ones(size), resamples])  # the first row is the data as it is
    first, second = (
        np.mean([_macro_f1(sentences, run, weights) for run in runs], axis=0) for runs in (ours, theirs)
    )
    return Difference(first[0] - second[0], *np.percentile((first - second)[1:], [2.5, 97.5]))


def _macro_f1(sentences: Sequence[Sentence], predicted: Predicted, weights: np.ndarray) -> np.ndarray:
    counts = [score_spans([s.spans], [guess]).per_class for s, guess in zip(sentences, predicted)]
    labels = sorted({label for some in counts for label in some})
    table = np.array([[some.get(label, (0, 0, 0)) for label in labels] for some in counts])  # [S, labels, 3]
    correct, found, wanted = np.tensordot(weights, table, 1).transpose(2, 0, 1)
    f1 = 2 * correct / np.maximum(found + wanted, 1)
    return f1.sum(1) / np.maximum((found + wanted > 0).sum(1), 1)
