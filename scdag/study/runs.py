"""One training run of a study: what it is trained on, and what the tables need of it."""

import random
import time
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any, NamedTuple

import torch

from ..augment import Slots
from ..construction import NamesTable
from ..corpus import Sentence
from ..evidence import INGREDIENTS, Evidence
from ..folders import checksum
from ..hardware import choose_hardware
from ..labeller import Knowledge, Labeller
from ..plus_training import PlusTrainer
from ..settings import Settings
from ..tags import Span, to_tags
from ..training import Trainer
from .cache import NETWORK_CODE, Task, digest
from .data import Data
from .observed import ObservedTrainer
from .tiny import real_encoder
from .trunk import on_trunk, tuned_weights

WIKI_SHARE, QUERY_SHARE = 0.5, 0.25  # of the number of official sentences
_CODE = f"{NETWORK_CODE} study/observed study/runs study/trunk"
_NAMES_CODE = f"{_CODE} augment bloom construction gazetteer matcher text"
_PLUS_CODE = f"{_NAMES_CODE} evidence noise plus_model plus_training spelling tally typed_names"


class Recipe(NamedTuple):
    """What a run is trained on."""

    wiki: bool = False
    query: bool = False
    top: int = 2  # labels a type
    fold: int | None = None  # the fifth of train that it leaves out
    without: str = ""  # an ingredient of `plus`


@dataclass
class Run:
    labels: list[str]
    log: list[dict[str, Any]]
    predicted: dict[str, list[list[Span]]]  # for each split
    logits: dict[str, torch.Tensor]  # only of a fold's run, which is a member of an ensemble
    seconds: float | None  # None if the run was interrupted on the way


class Job(Task[dict[str, Any]]):
    def __init__(
        self,
        data: Data,
        settings: Settings,
        recipe: Recipe = Recipe(),  # noqa: B008
        variant: str = "",
        trunk: Trunk | None = None,
        before: Task[dict[str, Any]] | None = None,
    ) -> None:
        """`before` gives the query templates, or whatever else a subclass needs."""
        if recipe.wiki or recipe.query:  # the added sentences must not buy more updates
            settings = replace(
                settings, epoch_size=settings.epoch_size or len(data.train_without(recipe.fold))
            )
        self.data, self.settings, self.recipe, self.variant = data, settings, recipe, variant
        self.trunk, self.templates = trunk, before if recipe.query else None
        device, dtype, int8 = choose_hardware(settings.device, settings.precision)
        self.hardware = (
            f"{device.type} {str(dtype).removeprefix('torch.')}{' int8' * (int8 and settings.fast)}"
        )
        # Table 4's SCDAG runs also tag the queries, to find templates.
        self.teaches = settings.method == "scdag" and not variant
        plus = settings.method == "plus"
        extra = digest(data.queries) if self.teaches else [*map(checksum, data.english_names * plus)]
        uses_names = settings.method != "base" or recipe.wiki or recipe.query
        super().__init__(
            ", ".join(filter(None, [data.lang, settings.method, settings.head, variant])),
            (type(self).__name__, asdict(settings), settings.kl_weight, recipe, data.digest, extra),
            _PLUS_CODE if plus else _NAMES_CODE if uses_names else _CODE,
            [task for task in (trunk, before) if task],
        )

    def run(self) -> Run:
        return Run(**self.result())

    def work(self) -> tuple[str, float]:
        settings, train = self.settings, self.data.train_without(self.recipe.fold)
        length = sum(len(sentence.words) for sentence in train) / len(train)
        epochs = (settings.epochs or 4) * (1.2 if settings.method in ("integration", "scdag") else 1)
        epochs += (settings.method == "scdag") * (0.4 + 0.13 * settings.adapt_epochs)
        sentences = epochs * (settings.epoch_size or len(train)) + 0.4 * sum(map(len, self.splits().values()))
        return settings.encoder, length * sentences * (0.4 if self.trunk else 1)

    def splits(self) -> dict[str, list[Sentence]]:
        splits = dict(self.data.scored)
        if self.data.test and self.settings.method == "scdag":  # for the submission, even if unlabelled
            splits["test"] = self.data.test
        return splits | (self.data.queries if self.teaches else {})

    def sentences(self) -> list[Sentence]:
        recipe, seed = self.recipe, self.settings.seed
        official = self.data.train_without(recipe.fold)
        if not (recipe.wiki or recipe.query):
            return official
        slots, added = Slots(official, self.data.gazetteer_for(recipe.fold, recipe.top)), []
        templates = as_sentences(self.templates.result()["templates"]) if self.templates else []
        for pool, share in ((official * recipe.wiki, WIKI_SHARE), (templates, QUERY_SHARE)):
            if pool:
                added += slots.fill(random.Random(seed).choices(pool, k=int(share * len(official))), seed)
        return official + added

    def knowledge(self) -> Knowledge | None:
        data, recipe = self.data, self.recipe
        if self.settings.method != "plus":
            return None if self.settings.method == "base" else data.gazetteer_for(recipe.fold, recipe.top)
        names = NamesTable(*data.name_files, *data.english_names) if data.english_names else data.names
        kept = [ingredient for ingredient in INGREDIENTS if ingredient not in recipe.without.split()]
        return Evidence.fit(data.train_without(recipe.fold), names.names_of, None, kept)

    def trainer(self) -> Trainer:
        start = on_trunk(self.trunk.path.name, self.trunk.result()) if self.trunk else None
        kind = PlusTrainer if self.settings.method == "plus" else ObservedTrainer
        return kind(
            real_encoder(self.settings), self.sentences(), self.data.held_out, self.knowledge(), start=start
        )

    def compute(self) -> dict[str, Any]:
        for task in self.needs:
            task.ensure()
        checkpoint = self.path.with_suffix(".checkpoint")
        resumed, started, trainer = checkpoint.exists(), time.monotonic(), self.trainer()
        labeller = trainer.fit(checkpoint)
        return self.keep(
            labeller,
            Run(labeller.labels, trainer.log, {}, {}, None if resumed else time.monotonic() - started),
        )

    def keep(self, labeller: Labeller, run: Run) -> dict[str, Any]:
        for name, sentences in self.splits().items():
            words = [sentence.words for sentence in sentences]
            logits = labeller.logits(words)
            run.predicted[name] = list(map(list, labeller.decode(logits, list(map(len, words)))))
            if self.recipe.fold is not None:
                run.logits[name] = logits.half()
        return vars(run)


class Trunk(Job):
    """A run that is kept for its encoder."""

    def keep(self, labeller: Labeller, run: Run) -> dict[str, Any]:
        return tuned_weights(labeller.model.encoder)


def as_sentences(rows: Sequence[tuple[list[str], list[Span]]]) -> list[Sentence]:
    return [Sentence(words, to_tags(spans, len(words))) for words, spans in rows]
