"""A study: one track under one profile. It hands out runs and records their scores."""

from collections.abc import Mapping
from dataclasses import asdict
from functools import cached_property
from itertools import accumulate, pairwise
from typing import Any, Literal

from ..settings import Settings, convert
from .counting import Predicted, Seen, views
from .data import load_data
from .outcomes import Counts, Outcome, is_reused, keep, reused
from .profiles import ON_THE_SAMPLE, TRACKS
from .queries import Mined, Translated
from .records import write_record
from .report import Report, clear_progress, encoder_name
from .runs import Job, Recipe, Run, Trunk
from .scoring import summarize
from .trunk import TOP_LAYERS

METHODS = ["base", "integration", "scdag"]
HEADS = ["crf", "softmax", "span"]
Cell = tuple[str, str]  # method and head


class Study(Report):
    def __init__(self, lang: str = "hi", *parameters: Any, **named: Any) -> None:
        """The other parameters are a `Report`'s."""
        self.lang = convert("lang", lang, Literal[tuple(TRACKS)])
        super().__init__(*parameters, **named)
        self.subject = TRACKS[lang]
        self.data = load_data(lang, self.choice, self.offline, with_test=self.profile_name == "paper")
        defaults = self.profile.settings | (ON_THE_SAMPLE if self.data.is_sample else {})
        self.settings = defaults | self.overrides
        self.settle(lang, self.data.is_sample, Settings(**defaults))
        self.heads = HEADS if self.has("heads") else ["softmax"]

    def _repr_markdown_(self) -> str:
        data = self.data
        return (
            f"**{self.title('Data')}**, profile `{self.profile_name}`: {len(data.train):,} sentences to "
            f"train on, {len(data.held_out):,} held out of train to choose on, and {len(data.dev):,} of dev "
            f"to report. Runs use {self.budget}.\n\n{data.notice}"
        )

    def has(self, extra: str) -> bool:
        return self.lang in self.profile.extras.get(extra, [])

    @property
    def budget(self) -> str:
        settings = Settings(**self.settings)
        epochs = f"{settings.epochs} epoch{'s' * (settings.epochs != 1)}"
        epochs += f" of {settings.epoch_size:,} sentences" if settings.epoch_size else ""
        if self.trunk:
            shared = f"from one shared trunk that has had {self.trunk.settings.epochs} epochs as Base"
            epochs = f"its top {TOP_LAYERS} layers for {epochs}, {shared}"
        return f"{encoder_name(settings.encoder)}, {epochs}, seed {settings.seed}"

    @cached_property
    def trunk(self) -> Trunk | None:
        if self.profile.trunk is None:
            return None
        own = self.settings if self.is_sample else self.settings | self.profile.trunk
        return Trunk(self.data, Settings(**own), variant="the shared trunk")

    @cached_property
    def templates(self) -> Mined | Translated | None:
        """None if there are no queries to make them from."""
        if not self.is_sample and (translator := self.profile.translators.get(self.lang)):
            english = Study("en", self.profile_name, "real", self.offline, **self.overrides).templates
            return Translated(self.data, english, translator) if isinstance(english, Mined) else None
        outside = None if self.is_sample else self.profile.outside_taggers.get(self.lang)
        teachers = [self.job("scdag", head) for head in self.heads]
        return Mined(self.data, teachers, outside) if self.data.queries else None

    def job(self, method: str, head: str, variant: str = "", **changes: Any) -> Job:
        """`changes` are settings, or fields of `Recipe`. `variant` names them."""
        recipe = Recipe(**{name: changes.pop(name) for name in Recipe._fields if name in changes})
        templates = self.templates if recipe.query else None
        settings = Settings.of(**self.settings | changes, method=method, head=head)
        return Job(
            self.data, settings, recipe._replace(query=bool(templates)), variant, self.trunk, templates
        )

    def run(self, job: Job) -> Outcome:
        """Trains the run, unless it is cached or reused, and records its scores."""
        if is_reused(job):
            outcome = reused(job)
        else:
            run = job.run()
            outcome = Outcome(self.count(run.predicted), run.log, run.seconds, job.hardware)
        clear_progress()
        record = self.record(job, job.variant, outcome.counts, outcome.seconds, outcome.hardware)
        keep(outcome, job, self.root, record)
        return outcome

    def runs[K](self, jobs: Mapping[K, Job]) -> dict[K, Outcome]:
        return {key: self.run(job) for key, job in jobs.items()}

    def members[K](self, jobs: Mapping[K, Job]) -> dict[K, Run]:
        """The runs of an ensemble, with their predictions. No reused outcome can stand in for those."""
        runs = {key: job.run() for key, job in jobs.items()}
        clear_progress()
        for job, run in zip(jobs.values(), runs.values()):
            if not is_reused(job):
                self.record(job, job.variant, self.count(run.predicted), run.seconds)
        return runs

    def record(
        self, job: Job, variant: str, counts: Counts, seconds: float | None = None, hardware: str = ""
    ) -> str:
        identity = {"lang": self.lang, "variant": variant, **asdict(job.settings)}
        facts = {"hardware": hardware or job.hardware, "seconds": seconds and round(seconds)}
        scores = {split: summarize(counts[split]) for split in self.data.scored}
        return write_record(self.root, identity, facts, scores)

    @cached_property
    def seen(self) -> Seen:
        return Seen.of(self.data.train)

    def count(self, predicted: Mapping[str, Predicted]) -> Counts:
        """For each labelled split, and in `multi` for each language's part of dev, under its code."""
        counts = {split: views(gold, predicted[split], self.seen) for split, gold in self.data.scored.items()}
        parts = self.data.parts
        for part, (start, end) in zip(parts, pairwise(accumulate((len(p.dev) for p in parts), initial=0))):
            counts[part.lang] = views(part.dev, predicted["dev"][start:end], self.seen)
        return counts
