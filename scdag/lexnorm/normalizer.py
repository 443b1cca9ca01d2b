"""A trained normalizer as users see it: noisy posts in, standard ones out."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Literal, overload

import numpy as np

from ..arrays import load_arrays, save_arrays
from ..files import InputError, PathLike, read_lines
from ..folders import NORMALIZER
from ..labeller import Labeller
from ..quantize import prepare_for_tagging
from ..settings import Device, convert
from ..storage import describe, load_network, save_network
from ..tagger import chunks
from .backtranslation import back_translate
from .casing import KINDS, Casing
from .corpus import Post, split
from .faithful import constrained, set_up
from .reranking import Reranker, by_post
from .scoring import Scores, score
from .smt import Translator
from .tokens import rewrite, tokenize
from .transformations import chances, chances_out_of_fold, tagger_settings, train_tagger

Method = Literal["plus", "hel-lju"]
FEWEST_POSTS = 10
MOST_CLEAN_CHARACTERS = 50_000_000
_WINDOW = 400  # tokens that are decoded at once; it bounds the memory that a long text takes
_CARD = """---
library_name: scdag
---
# Lexical normalizer

Method `{method}`, for the language `{lang}`.

```python
from scdag.lexnorm import Normalizer
Normalizer.load("path/to/this/folder").normalize("some text")
```
"""


class Normalizer:
    def __init__(self, system: Reranker | Translator, tagger: Labeller | None, lang: str | None) -> None:
        self._system, self._tagger, self.lang = system, tagger, lang
        self.method: Method = "plus" if isinstance(system, Reranker) else "hel-lju"
        if tagger is not None:
            tagger.hardware = prepare_for_tagging(tagger.model.encoder, tagger.hardware, "auto")

    @classmethod
    def train(
        cls,
        posts: Iterable[Post],
        *,
        lang: str | None = None,
        clean_text: PathLike | Iterable[str] = (),
        method: Method = "plus",
        tagger: bool = True,
        progress: bool = True,
        **settings: Any,
    ) -> Normalizer:
        """`clean_text` is a file or lines of standard text. `settings` are the tagger's `Settings`."""
        method, posts, lines = convert("method", method, Method), _labelled(posts), _lines(clean_text)
        lang = _language(lang)
        casing, chosen = Casing.of(lang), tagger_settings(posts, **settings)
        network = train_tagger(posts, casing, chosen, progress) if convert("tagger", tagger, bool) else None
        if method == "hel-lju":
            synthetic = back_translate(posts, Translator.train(posts), lines, lang)[0] if lines else []
            return cls(set_up("Full LM", posts, synthetic), network, lang)
        unseen = chances_out_of_fold(posts, casing, chosen, progress) if network else None
        return cls(Reranker.train(posts, lang, lines, unseen), network, lang)

    @overload
    def normalize(self, post: str) -> str: ...
    @overload
    def normalize(self, post: list[str]) -> list[str]: ...
    def normalize(self, post: str | list[str]) -> str | list[str]:
        """Raw text comes back as text with its spacing, and a list of tokens as one entry for each."""
        return next(self.stream([post]))

    def stream(self, posts: Iterable[str | list[str]]) -> Iterator[Any]:
        """`normalize` for many posts, in batches and in bounded memory."""
        if isinstance(posts, str):
            raise InputError("stream takes a list of posts; for one, call normalize")
        tokenized = (
            (post, tokenize(post) if isinstance(post, str) else list(Post(post).raw)) for post in posts
        )
        for chunk in chunks(tokenized, lambda item: len(item[1]) + 1):
            windows = [tokens[n : n + _WINDOW] for _, tokens in chunk for n in range(0, len(tokens), _WINDOW)]
            forms = (
                form for some in chunks(windows, len) for window in self._normalized(some) for form in window
            )
            for post, tokens in chunk:
                normal = [next(forms) for _ in tokens]
                yield rewrite(post, normal) if isinstance(post, str) else normal

    def _normalized(self, posts: Sequence[Sequence[str]]) -> list[list[str]]:
        system, rows = self._system, None if self._tagger is None else chances(self._tagger, posts)
        if isinstance(system, Reranker):
            return system.normalize(posts, rows)
        if rows is None:
            return [*map(system.translate, posts)]
        kinds = by_post(np.array(KINDS)[rows.argmax(1)], posts)
        return [
            constrained(system, Casing.of(self.lang), tokens, some.tolist())
            for tokens, some in zip(posts, kinds)
        ]

    def evaluate(self, posts: Sequence[Post]) -> Scores:
        return score(posts, [*self.stream(post.raw for post in posts)])

    def save(self, folder: PathLike, overwrite: bool = False) -> None:
        system, facts = self._system, {"method": self.method, "lang": self.lang}
        manifest = {**facts, "tagger": self._tagger and describe(self._tagger)}
        with NORMALIZER.saving(folder, overwrite, manifest, _CARD.format(**facts)) as draft:
            header = system.header() if isinstance(system, Reranker) else {}
            save_arrays(draft / "tables.npz", {"format": NORMALIZER.format, **header}, system.arrays())
            if self._tagger is not None:
                save_network(self._tagger, draft / "tagger")

    @classmethod
    def load(cls, source: PathLike, device: Device = "auto") -> Normalizer:
        """Opens a saved normalizer, from a folder or by its Hub name."""
        with NORMALIZER.opening(source) as (folder, manifest):
            header, arrays = load_arrays(folder / "tables.npz", NORMALIZER.name, NORMALIZER.format)
            lang, described = manifest["lang"], manifest["tagger"]
            system = (
                Reranker.of(header, arrays, lang) if manifest["method"] == "plus" else Translator.of(arrays)
            )
            return cls(
                system, described and load_network(folder / "tagger", described, None, device=device), lang
            )


def _labelled(posts: Iterable[Post]) -> list[Post]:
    listed = list(posts)
    for number, post in enumerate(listed, 1):
        if not isinstance(post, Post):
            raise InputError("the training set must be a list of Posts, as scdag.lexnorm.read_norm gives")
        if post.raw and not post.gold:
            raise InputError(f"training post {number} has no gold")
    listed = [post for post in listed if post.raw]
    if (distinct := len({" ".join(post.raw).casefold() for post in listed})) < FEWEST_POSTS:
        raise InputError(f"training needs at least {FEWEST_POSTS} different posts, and there are {distinct}")
    if not all(any(post.raw != post.gold for post in half) for half in split(listed, 2)):
        raise InputError("hardly any gold differs from its raw token, so there is nothing to learn")
    return listed


def _lines(text: PathLike | Iterable[str]) -> list[str]:
    lines, size = [], 0
    for line in text if isinstance(text, Iterable) and not isinstance(text, str) else read_lines(text):
        lines += [line.strip()] * bool(line.strip())
        if (size := size + len(line)) > MOST_CLEAN_CHARACTERS:
            raise InputError(
                f"the clean text may have at most {MOST_CLEAN_CHARACTERS:,} characters; give a part of it"
            )
    return lines


def _language(lang: str | None) -> str | None:
    if lang is not None and not re.fullmatch(r"[a-z]{2,4}([-_]\w+)?", lang, re.I):
        raise InputError(f"lang must be a code such as de or tr, not {lang!r}")
    return lang and re.split("[-_]", lang.lower())[0]
