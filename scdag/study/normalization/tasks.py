"""The cached steps of the normalization study. Systems give their outputs by name, for `dev` and `test`."""

import time
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any, get_args

import numpy as np
import torch

from ...lexnorm.backtranslation import back_translate
from ...lexnorm.casing import KINDS, MODIFY
from ...lexnorm.corpus import Post
from ...lexnorm.faithful import Setup, constrained, set_up
from ...lexnorm.neural import Architecture, NeuralNormalizer, Size
from ...lexnorm.reranking import Reranker, by_post
from ...lexnorm.scoring import score
from ...lexnorm.smt import Translator
from ...lexnorm.transformations import chances, chances_out_of_fold, train_tagger
from ...settings import MINILM, Settings
from ..cache import NETWORK_CODE, Task
from ..tiny import real_encoder
from .data import NormData

Result = dict[str, Any]
SETUPS: tuple[Setup, ...] = get_args(Setup)
PLAIN = SETUPS[0]
LEANS = (1, 3, 10, 30, 100, 300)
_SMT_CODE = " ".join(
    f"lexnorm/{name}"
    for name in ["alignment", "decoder", "mert", "ngram", "phrases", "smt", "tokens", "trie"]
)
PLUS_CODE = f"{_SMT_CODE} lexnorm/proposals lexnorm/ranker lexnorm/reranking lexnorm/vocabulary spelling"
TAGGER_CODE = f"{NETWORK_CODE} lexnorm/casing lexnorm/transformations"


def _raw(posts: Sequence[Post]) -> list[list[str]]:
    return [post.raw for post in posts]


class Tagging(Task[Result]):
    """The tagger's chances for each token. Those of train are out of fold."""

    def __init__(self, data: NormData, settings: Settings) -> None:
        super().__init__(f"normalization, {data.lang}, tagger", (data.digest, asdict(settings)), TAGGER_CODE)
        self.data, self.settings = data, settings

    def work(self) -> tuple[str, float]:
        return self.settings.encoder, self.data.tokens * (2 * (self.settings.epochs or 3) + 1)

    def compute(self) -> Result:
        data, settings = self.data, real_encoder(self.settings)
        tagger = train_tagger(data.train, data.casing, settings, progress=True)
        rows = {"dev": chances(tagger, _raw(data.dev)), "test": chances(tagger, _raw(data.test))}
        rows["train"] = chances_out_of_fold(data.train, data.casing, settings, progress=True)
        return {name: torch.from_numpy(some) for name, some in rows.items()}

    def kinds(self, split: str, lean: float = 1) -> list[list[str]]:
        """`lean` multiplies the chance of `modify`, which hands more tokens to the decoder."""
        weights = np.where(np.array(KINDS) == MODIFY, lean, 1)
        best = np.array(KINDS)[(self.result()[split].numpy() * weights).argmax(1)]
        return [some.tolist() for some in by_post(best, _raw(getattr(self.data, split)))]


class BackTranslation(Task[Result]):
    def __init__(self, data: NormData) -> None:
        super().__init__(
            f"normalization, {data.lang}, back-translation",
            data.digest,
            f"{_SMT_CODE} lexnorm/backtranslation",
        )
        self.data = data

    def work(self) -> tuple[str, float]:
        return MINILM, sum(path.stat().st_size for path in self.data.clean_files[:1]) / 20

    def compute(self) -> Result:
        data, started = self.data, time.process_time()
        forward = Translator.train(data.train)
        trained, lines = time.process_time(), data.clean_lines(1)
        for post in data.dev:
            forward.translate(post.raw)
        decoded = time.process_time()
        posts, rejected = back_translate(data.train, forward, lines, data.lang)
        seconds = {
            "train": trained - started,
            "decode": decoded - trained,
            "back": time.process_time() - decoded,
        }
        return {
            "posts": [(p.raw, p.gold) for p in posts],
            "lines": len(lines),
            "rejected": dict(rejected),
            "seconds": seconds,
        }

    def posts(self) -> list[Post]:
        return [Post(*pair) for pair in self.result()["posts"]]


class Faithful(Task[Result]):
    """Every SMT system of one language. Only the final ones see test."""

    def __init__(self, tagging: Tagging, synthetic: BackTranslation) -> None:
        name = f"normalization, {tagging.data.lang}, SMT"
        super().__init__(
            name, "faithful", f"{_SMT_CODE} lexnorm/faithful study/normalization/tasks", [tagging, synthetic]
        )
        self.data, self.tagging, self.synthetic = tagging.data, tagging, synthetic

    def work(self) -> tuple[str, float]:
        return MINILM, self.data.tokens + self.synthetic.work()[1]

    def compute(self) -> Result:
        data, synthetic, both = self.data, self.synthetic.posts(), self.data.train + self.data.dev
        systems = {setup: set_up(setup, data.train, synthetic) for setup in SETUPS}
        dev: Result = {setup: [*map(system.translate, _raw(data.dev))] for setup, system in systems.items()}
        alone = Translator.train(
            [Post([raw], [gold]) for post in data.train for raw, gold in zip(post.raw, post.gold)]
        )
        dev["Single tokens"] = [[alone.translate([token])[0] for token in post.raw] for post in data.dev]
        oracle = [[*map(data.casing.kind, post.raw, post.gold)] for post in data.dev]
        dev["Predicted"] = self._constrained(systems[PLAIN], data.dev, self.tagging.kinds("dev"))
        dev["Oracle"] = self._constrained(systems[PLAIN], data.dev, oracle)

        # The authors trained the LM set-ups after the deadline, so their submissions chose among the others.
        ranked = sorted(SETUPS, key=lambda setup: -score(data.dev, dev[setup]).correct)
        chosen, best = next(setup for setup in ranked if not setup.endswith(" LM")), ranked[0]
        again = {setup: set_up(setup, both, synthetic, like=systems[setup]) for setup in {chosen, best}}
        # The paper's taggers are stronger than ours, which keep too many tokens from the decoder.
        leaning = {x: self._constrained(systems[best], data.dev, self.tagging.kinds("dev", x)) for x in LEANS}
        lean = max(LEANS, key=lambda x: score(data.dev, leaning[x]).correct)
        finals = {
            "Submission 1": (systems[chosen], 1),
            "Submission 2": (again[chosen], 1),
            "Submission 2, more tuned on dev": (again[best], lean),
        }
        test = {
            name: self._constrained(system, data.test, self.tagging.kinds("test", its_lean))
            for name, (system, its_lean) in finals.items()
        }
        return {"dev": dev, "test": test, "chosen": chosen}

    def _constrained(self, system: Translator, posts: list[Post], kinds: list[list[str]]) -> list[list[str]]:
        return [constrained(system, self.data.casing, post.raw, some) for post, some in zip(posts, kinds)]


class Plus(Task[Result]):
    """Like the second submission, it learns from dev too, but its tagger does not."""

    def __init__(self, tagging: Tagging) -> None:
        super().__init__(f"normalization, {tagging.data.lang}, plus", "plus", PLUS_CODE, [tagging])
        self.data, self.tagging = tagging.data, tagging

    def work(self) -> tuple[str, float]:
        return MINILM, 3 * self.data.tokens

    def compute(self) -> Result:
        data, rows = self.data, {name: some.numpy() for name, some in self.tagging.result().items()}
        unseen = np.vstack([rows["train"], rows["dev"]])
        reranker = Reranker.train(data.train + data.dev, data.lang, data.clean_lines(), unseen)
        return {"test": {"plus": reranker.normalize(_raw(data.test), rows["test"])}}


class Rival(Task[Result]):
    """A model of Tables 2 and 10, trained on one data set or on several together. It tags each one's dev."""

    def __init__(
        self,
        sets: Sequence[NormData],
        architecture: Architecture | None,
        size: Size,
        synthetic: BackTranslation | None = None,
    ) -> None:
        """Without an `architecture`, it is SMT."""
        way = "pooled" if len(sets) > 1 else "full BT" if synthetic else "per language"
        self.row = f"{architecture or 'CSMT'}, {way}"
        name = ", ".join(["normalization", *[sets[0].lang] * (len(sets) == 1), self.row])
        identity = [data.digest for data in sets], architecture, size
        super().__init__(
            name, identity, "lexnorm/neural" if architecture else _SMT_CODE, [*filter(None, [synthetic])]
        )
        self.sets, self.architecture, self.size, self.synthetic = sets, architecture, size, synthetic

    def work(self) -> tuple[str, float]:
        size = self.size
        return MINILM, size.steps * min(size.span, 16) * size.width**2 * size.transformer_layers / 1500

    def compute(self) -> Result:
        posts = [post for data in self.sets for post in data.train]
        if self.architecture is None:
            translator = Translator.train(posts)
            return {data.lang: [*map(translator.translate, _raw(data.dev))] for data in self.sets}
        model = NeuralNormalizer(
            self.architecture, self.size, posts, self.synthetic.posts() if self.synthetic else ()
        ).fit()
        return {data.lang: model.normalize(_raw(data.dev)) for data in self.sets}
