"""HEL-LJU's system: the tagger's transformations constrain the decoder."""

from collections.abc import Sequence
from typing import Literal

from .backtranslation import sampled
from .casing import MODIFY, Casing
from .corpus import Post
from .smt import NO_MODEL, Translator, language_model

Setup = Literal["No LM/BT", "Full LM", "Full LM+BT", "Sampled LM", "Sampled LM+BT"]


def set_up(
    setup: Setup, posts: Sequence[Post], synthetic: Sequence[Post], like: Translator | None = None
) -> Translator:
    """A row of Table 5. The second submission takes the weights and the second model of one `like` it."""
    chosen = sampled(synthetic, len(posts)) if "Sampled" in setup else synthetic if "Full" in setup else []
    phrases = chosen if "+BT" in setup else []
    if like is not None:
        return Translator.train(posts, like.clean_model, phrases, like.weights)
    return Translator.train(
        posts, language_model(post.gold for post in chosen) if chosen else NO_MODEL, phrases
    )


def constrained(
    translator: Translator, casing: Casing, tokens: Sequence[str], kinds: Sequence[str]
) -> list[str]:
    """Rules change the case of tokens. The decoder may change only those that are to be modified."""
    ruled = [*map(casing.apply, kinds, tokens)]
    return translator.translate(ruled, [kind != MODIFY for kind in kinds]) if MODIFY in kinds else ruled
