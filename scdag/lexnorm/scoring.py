"""Accuracy and error reduction, and the shared task's two baselines."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ..files import InputError
from .corpus import Post


class Scores(NamedTuple):
    """Counts of tokens. A token is correct if it equals its gold exactly, case included."""

    tokens: int
    correct: int
    correct_as_is: int

    @property
    def accuracy(self) -> float:
        return self.correct / (self.tokens or 1)

    @property
    def leave_as_is(self) -> float:
        return self.correct_as_is / (self.tokens or 1)

    @property
    def err(self) -> float | None:
        """The error reduction rate, which is undefined if no token needs a change."""
        needed = self.tokens - self.correct_as_is
        return (self.correct - self.correct_as_is) / needed if needed else None

    def as_dict(self) -> dict[str, float | None]:
        return {name: getattr(self, name) for name in ("tokens", "accuracy", "leave_as_is", "err")}

    def __str__(self) -> str:
        err = "undefined, since no token needs a change" if self.err is None else f"{self.err:.2%}"
        shares = f"Leave as is: {self.leave_as_is:.2%}\nAccuracy: {self.accuracy:.2%}"
        return f"Tokens: {self.tokens:,}\n{shares}\nERR: {err}"


def score(posts: Sequence[Post], predicted: Sequence[Sequence[str]]) -> Scores:
    if [len(post.gold) for post in posts] != [len(tokens) for tokens in predicted]:
        raise InputError("the gold and the prediction differ in their numbers of posts or tokens")
    rows = [row for post, tokens in zip(posts, predicted) for row in zip(post.raw, post.gold, tokens)]
    return Scores(len(rows), sum(gold == guess for _, gold, guess in rows), sum(r == g for r, g, _ in rows))


def replacements(posts: Iterable[Post]) -> dict[str, Counter[str]]:
    """How often each token became each form."""
    seen: dict[str, Counter[str]] = defaultdict(Counter)
    for post in posts:
        for raw, gold in zip(post.raw, post.gold):
            seen[raw][gold] += 1
    return dict(seen)


def most_frequent_replacement(train: Iterable[Post], posts: Iterable[Sequence[str]]) -> list[list[str]]:
    best = {raw: forms.most_common(1)[0][0] for raw, forms in replacements(train).items()}
    return [[best.get(token, token) for token in tokens] for tokens in posts]
