"""Scores from counts, and intervals for their differences."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from .counting import Counted, Views

INTERVALS = "Intervals are 95% paired bootstraps over sentences; they leave out the variance between seeds."
_MEASURES = {
    "macro_f1": ("all", True),
    "micro_f1": ("all", False),
    "coarse_macro_f1": ("coarse", True),
    "unseen_macro_f1": ("unseen", True),
    "unseen_micro_f1": ("unseen", False),
    "new_sentences_macro_f1": ("new_sentences", True),
}


def summarize(views: Views) -> dict[str, float]:
    return {
        name: round(float(_f1(views[view], np.ones((1, len(views[view]))), macro)[0]), 4)
        for name, (view, macro) in _MEASURES.items()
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


def resamples(size: int) -> np.ndarray:
    """How often each draw takes each item. The first row is the data as it is."""
    draws = min(2000, max(200, 20_000_000 // size))
    return np.vstack(
        [np.ones(size), np.random.default_rng(0).multinomial(size, np.full(size, 1 / size), draws)]
    )


def interval(drawn: np.ndarray) -> Difference:
    return Difference(drawn[0], *np.percentile(drawn[1:], [2.5, 97.5]))


def paired_bootstrap(ours: Sequence[Views], theirs: Sequence[Views], measure: str = "macro_f1") -> Difference:
    """The mean score of the runs `ours` less that of `theirs`, with a 95% interval."""
    view, macro = _MEASURES[measure]
    weights = resamples(len(ours[0][view]))
    first, second = (
        np.mean([_f1(run[view], weights, macro) for run in runs], axis=0) for runs in (ours, theirs)
    )
    return interval(first - second)


def macro_f1_interval(views: Views) -> tuple[float, float]:
    return interval(_f1(views["all"], resamples(len(views["all"])), macro=True))[1:]


def _f1(groups: Counted, weights: np.ndarray, macro: bool) -> np.ndarray:
    """For each row of weights."""
    labels = sorted({label for group in groups for label in group})
    table = np.zeros((len(groups), len(labels), 3))
    for row, group in zip(table, groups):
        for label, counts in group.items():
            row[labels.index(label) if macro else 0] += counts
    correct, found, wanted = np.tensordot(weights, table, 1).transpose(2, 0, 1)
    f1 = 2 * correct / np.maximum(found + wanted, 1)
    return f1.sum(1) / np.maximum((found + wanted > 0).sum(1), 1)
