"""`plus`, the default normalizer: every source proposes forms, and a ranker picks one for each token."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ..arrays import Arrays, prefixed, under
from ..files import InputError
from .backtranslation import clean_tokens
from .casing import KINDS, Casing
from .corpus import Post, fold_numbers, is_lowercase
from .proposals import Proposer
from .ranker import Ranker
from .smt import Translator, language_model
from .vocabulary import Vocabulary

FOLDS = 10
_ENOUGH_TOKENS = 150_000  # to train the ranker on; their rows take about 4 kB each


def by_post(rows: np.ndarray, posts: Sequence[Sequence[str]]) -> list[np.ndarray]:
    return np.split(rows, np.cumsum([*map(len, posts)])[:-1])


def _chances(rows: np.ndarray | None, posts: Sequence[Sequence[str]]) -> list[np.ndarray]:
    return by_post(np.zeros((sum(map(len, posts)), len(KINDS))) if rows is None else rows, posts)


class Reranker:
    def __init__(
        self,
        posts: Sequence[Post],
        translator: Translator,
        vocabulary: Vocabulary,
        ranker: Ranker,
        lang: str | None,
    ) -> None:
        self.posts, self.ranker = posts, ranker
        self.proposer = Proposer(posts, translator, vocabulary, Casing.of(lang))

    @classmethod
    def train(
        cls, posts: Sequence[Post], lang: str | None, clean_text: Sequence[str], chances: np.ndarray | None
    ) -> Reranker:
        """The ranker learns from proposals made without the post. The tagger's `chances` must be so too."""
        casing, lowercase = Casing.of(lang), is_lowercase(posts)
        clean = [clean_tokens(line, lowercase) for line in clean_text]
        translator, vocabulary = (
            Translator.train(posts, language_model(clean)),
            Vocabulary.build(lang, clean, casing),
        )
        folded = list(zip(posts, fold_numbers(posts, FOLDS), _chances(chances, [post.raw for post in posts])))
        lists, right = list[np.ndarray](), list[int]()
        for fold in range(FOLDS):
            if len(lists) > _ENOUGH_TOKENS:
                break
            kept = [post for post, its, _ in folded if its != fold]
            unaware = Translator.train(kept, translator.clean_model, weights=translator.weights)
            proposer = Proposer(kept, unaware, vocabulary, casing)
            for post, rows in ((post, rows) for post, its, rows in folded if its == fold):
                for (forms, features), gold in zip(proposer.propose(post.raw, rows), post.gold):
                    if len(forms) > 1 and gold in forms:
                        lists.append(features)
                        right.append(forms.index(gold))
        if not any(right):
            raise InputError(
                "no change in these posts can be foreseen from the others; training needs more posts"
            )
        return cls(posts, translator, vocabulary, Ranker.fit(lists, right), lang)

    def normalize(self, posts: Sequence[Sequence[str]], chances: np.ndarray | None) -> list[list[str]]:
        normal = []
        for tokens, rows in zip(posts, _chances(chances, posts)):
            proposals = list(self.proposer.propose(tokens, rows))
            chosen = iter(self.ranker.choose([features for forms, features in proposals if len(forms) > 1]))
            normal.append([forms[next(chosen) if len(forms) > 1 else 0] for forms, _ in proposals])
            if tokens and not normal[-1][0]:  # there is no token before it to merge into
                normal[-1][0] = tokens[0]
        return normal

    def header(self) -> dict[str, Any]:
        vocabulary = self.proposer.vocabulary
        words = {"zipf": vocabulary.zipf, "counts": vocabulary.counts, "capitals": vocabulary.capitals}
        return {"posts": [(post.raw, post.gold) for post in self.posts], "vocabulary": words}

    def arrays(self) -> Arrays:
        return prefixed("smt", self.proposer.translator.arrays()) | prefixed("ranker", self.ranker.arrays())

    @classmethod
    def of(cls, header: dict[str, Any], arrays: Arrays, lang: str | None) -> Reranker:
        posts, vocabulary = [Post(*pair) for pair in header["posts"]], Vocabulary(**header["vocabulary"])
        return cls(
            posts, Translator.of(under("smt", arrays)), vocabulary, Ranker.of(under("ranker", arrays)), lang
        )
