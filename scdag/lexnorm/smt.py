"""Character-level statistical machine translation of whole posts (section 4).

A line break closes each token and a tab stands for a URL, since no token can hold either. Line breaks are
aligned with each other, so every output has one entry for each input token.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from rapidfuzz.distance import Levenshtein

from ..arrays import Arrays, code_points, prefixed, text_of, under
from .alignment import align
from .corpus import Post, split
from .decoder import FEATURES, decode
from .mert import Lists, optimize
from .ngram import LanguageModel
from .phrases import PhraseTable
from .tokens import URL

BEAM, MARGIN = 200, 2.0
UNTUNED = np.array([0.3, 0.1, 0.1, 0.02, 0.15, 0.03, 0.15, 0.15])
NO_MODEL = LanguageModel.train([])
_TUNING_FOLDS, _TUNING_TOKENS, _TUNING_ROUNDS, _TUNING_LIST = 5, 8000, 5, 100
_POSITIVE = np.array([name not in ("length", "phrases") for name in FEATURES])


def masked(token: str) -> str:
    return "\t" if URL.match(token) else token


def language_model(posts: Iterable[Iterable[str]]) -> LanguageModel:
    return LanguageModel.train([model_text(tokens) for tokens in posts])


def model_text(tokens: Iterable[str]) -> str:
    return "\n".join(["", *map(masked, tokens), ""]).replace(" ", "\n")


def phrase_table(posts: Sequence[Post]) -> PhraseTable:
    pairs = [
        [(raw, raw if raw == "\t" else gold) for raw, gold in zip(map(masked, p.raw), p.gold)] for p in posts
    ]
    aligned = align(Counter(pair for post in pairs for pair in post))
    for outputs in aligned.values():
        outputs[-1] += "\n"
    sources = ["\n".join(["", *(raw for raw, _ in post), ""]) for post in pairs]
    outputs = [
        output for post in pairs for some in [["\n"], *map(aligned.__getitem__, post)] for output in some
    ]
    return PhraseTable.extract(sources, outputs)


@dataclass(frozen=True)
class Translator:
    table: PhraseTable
    own_model: LanguageModel  # of the training posts' gold
    clean_model: LanguageModel = NO_MODEL
    weights: np.ndarray = field(default_factory=UNTUNED.copy)

    @classmethod
    def train(
        cls,
        posts: Sequence[Post],
        clean_model: LanguageModel = NO_MODEL,
        synthetic: Sequence[Post] = (),
        weights: np.ndarray | None = None,
    ) -> Translator:
        """`synthetic` posts add phrases. Without `weights`, they are tuned on posts held out in turn."""
        if weights is None:
            trials, room = [], _TUNING_TOKENS
            for kept, held in (split(posts, _TUNING_FOLDS, fold) for fold in range(_TUNING_FOLDS)):
                if kept and held and room > 0:
                    untuned = cls.train(kept, clean_model, synthetic, UNTUNED)
                    for post in held:
                        trials += [(untuned, post)] * (room > 0)
                        room -= len(post.raw)
            weights = tune(trials) if trials else UNTUNED
        return cls(
            phrase_table([*posts, *synthetic]), language_model(p.gold for p in posts), clean_model, weights
        )

    def candidates(
        self, tokens: Sequence[str], count: int, fixed: Sequence[bool] | None = None, margin: float = MARGIN
    ) -> list[tuple[list[str], np.ndarray]]:
        """The best distinct normalizations, each with its features. `fixed` tokens stay as they are."""
        source = [*map(masked, tokens)]
        locked = [token == "\t" or lock for token, lock in zip(source, fixed or [False] * len(source))]
        text = code_points("\n".join(["", *source, ""]))
        by_character = np.array([True, *locked]).repeat([1, *(len(token) + 1 for token in source)])
        models = self.own_model, self.clean_model
        return [
            (
                [t if lock else new for t, lock, new in zip(tokens, locked, text_of(output).split("\n")[1:])],
                sums,
            )
            for output, sums in decode(
                text, by_character, self.table, models, self.weights, BEAM, margin, count
            )
        ]

    def translate(self, tokens: Sequence[str], fixed: Sequence[bool] | None = None) -> list[str]:
        return self.candidates(tokens, 1, fixed)[0][0]

    def arrays(self) -> Arrays:
        own, clean = prefixed("own", self.own_model._asdict()), prefixed("clean", self.clean_model._asdict())
        return {"weights": self.weights} | prefixed("table", self.table._asdict()) | own | clean

    @classmethod
    def of(cls, arrays: Arrays) -> Translator:
        own, clean = (LanguageModel(**under(name, arrays)) for name in ("own", "clean"))
        return cls(PhraseTable(**under("table", arrays)), own, clean, arrays["weights"])


def tune(trials: Sequence[tuple[Translator, Post]]) -> np.ndarray:
    """MERT on the character error rate, each post with a translator that has not seen it."""
    pools: list[dict[bytes, tuple[np.ndarray, int]]] = [{} for _ in trials]
    weights, tried, rng = UNTUNED, [], np.random.default_rng(0)
    for _ in range(_TUNING_ROUNDS):
        total = 0
        for (translator, post), pool in zip(trials, pools):
            found = replace(translator, weights=weights).candidates(post.raw, _TUNING_LIST)
            errors = [Levenshtein.distance(" ".join(tokens), " ".join(post.gold)) for tokens, _ in found]
            pool.update((sums.tobytes(), (sums, error)) for (_, sums), error in zip(found, errors))
            total += errors[0]
        tried.append((total, weights))
        features, all_errors = zip(*(entry for pool in pools for entry in pool.values()))
        lists = Lists(np.array(features), np.array(all_errors), np.cumsum([0, *map(len, pools)]))
        weights = optimize(lists, weights, _POSITIVE, rng)
        if np.allclose(weights, tried[-1][1]):
            break
    return min(tried, key=lambda entry: entry[0])[1]
