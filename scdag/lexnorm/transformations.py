"""The tagger of section 5: for each token, which of the five transformations it needs.

It is the NER code's Base model, with each transformation as a label of one word.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ..corpus import Sentence
from ..labeller import Labeller
from ..settings import Settings
from ..training import Trainer
from .casing import KINDS, NONE, Casing
from .corpus import Post, fold_numbers
from .tokens import URL

_UPDATES, _FEWEST_EPOCHS, _MOST_EPOCHS = 150, 3, 30


def tagger_settings(posts: Sequence[Post], **settings: Any) -> Settings:
    chosen = Settings.of(**{"batch_size": 16, **settings}, method="base", head="softmax")
    enough = math.ceil(_UPDATES * chosen.batch_size / len(posts))
    return replace(chosen, epochs=chosen.epochs or min(max(enough, _FEWEST_EPOCHS), _MOST_EPOCHS))


def train_tagger(posts: Sequence[Post], casing: Casing, settings: Settings, progress: bool) -> Labeller:
    kinds = [[*map(casing.kind, post.raw, post.gold)] for post in posts]
    tags = [["O" if kind == NONE else f"B-{kind}" for kind in some] for some in kinds]
    sentences = [Sentence(_shown(post.raw), some) for post, some in zip(posts, tags)]
    return Trainer(settings, sentences, progress=progress).fit()


def chances(tagger: Labeller, posts: Sequence[Sequence[str]]) -> np.ndarray:
    """[tokens, KINDS], with the posts end to end."""
    logits = tagger.logits([*map(_shown, posts)])
    rows = np.zeros((len(logits), len(KINDS)), np.float32)
    rows[:, [*map(KINDS.index, [NONE, *tagger.labels])]] = logits[
        :, [0, *range(1, logits.shape[1], 2)]
    ].softmax(1)
    return rows


def chances_out_of_fold(
    posts: Sequence[Post], casing: Casing, settings: Settings, progress: bool
) -> np.ndarray:
    """Each half of the posts is tagged by a model of the other."""
    halves = fold_numbers(posts, 2)
    of_token = np.repeat(halves, [len(post.raw) for post in posts])
    rows = np.zeros((len(of_token), len(KINDS)), np.float32)
    for half in (0, 1):
        tagger = train_tagger([p for p, h in zip(posts, halves) if h != half], casing, settings, progress)
        rows[of_token == half] = chances(tagger, [p.raw for p, h in zip(posts, halves) if h == half])
    return rows


def _shown(tokens: Sequence[str]) -> list[str]:
    """Addresses and user names would be a third of the pieces."""
    return ["http" if URL.match(token) else "@" if token.startswith("@") else token for token in tokens]
