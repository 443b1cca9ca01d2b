"""The normalization study of one profile: its data sets, its tasks, and their outputs."""

from functools import cached_property
from typing import Any, Literal, get_args

from ...files import MissingData
from ...lexnorm.neural import PAPER, REDUCED, Architecture
from ...lexnorm.scoring import most_frequent_replacement
from ...lexnorm.transformations import tagger_settings
from ...settings import Settings, convert
from ...sources.multilexnorm import LANGUAGES
from ..cache import Task
from ..profiles import TINY
from ..report import Report, clear_progress, encoder_name
from ..study import Study
from .data import NormData, real_data, sample_data
from .downstream import Downstream, Normalized
from .paper import ENCODERS
from .tasks import BackTranslation, Faithful, Plus, Rival, Tagging

Outputs = dict[str, dict[str, list[list[str]]]]  # by system, then by data set
_POOLED_STEPS = 3  # times as many as one language gets, in the reduced size


class NormalizationStudy(Report):
    subject = "MultiLexNorm"

    def __init__(self, lang: str | None = None, *parameters: Any, **named: Any) -> None:
        """`lang` chooses one data set, in place of the profile's. The other parameters are a `Report`'s."""
        super().__init__(*parameters, **named)
        languages = [convert("lang", lang, Literal[tuple(LANGUAGES)])] if lang else self.profile.normalization
        self.sets, self.notice = list[NormData](), ""
        try:
            self.sets = [real_data(one, self.offline) for one in languages if self.choice != "sample"]
        except MissingData as error:
            if self.choice == "real":
                raise
            self.notice = f"Normalizing the bundled sample, because there is no real data: {error}"
        own = "" if languages == self.profile.normalization else f"-{lang}"
        self.settle(f"normalization{own}", not self.sets, Settings(**self.profile.settings))
        if self.is_sample:
            self.sets, self.subject = [sample_data()], "English"
        self.full_size = self.profile_name == "paper" and not self.is_sample
        self.size = PAPER if self.full_size else REDUCED._replace(steps=60) if self.is_sample else REDUCED
        self.taggings = {data.lang: Tagging(data, self.tagger_settings(data)) for data in self.sets}
        self.synthetic = {data.lang: BackTranslation(data) for data in self.sets}
        self.faithful = {lang: Faithful(self.taggings[lang], self.synthetic[lang]) for lang in self.taggings}
        self.plus = {lang: Plus(tagging) for lang, tagging in self.taggings.items()}

    def tagger_settings(self, data: NormData) -> Settings:
        own = {name: value for name, value in self.profile.settings.items() if name in ("encoder", "fast")}
        own |= {"lr_encoder": 3e-3, "epochs": 8} if own["encoder"] == TINY else {}
        own |= (
            {"encoder": ENCODERS[data.lang], "epochs": 10, "lr_encoder": 4e-5, "lr_classifier": 4e-5}
            if self.full_size
            else {}
        )
        return tagger_settings(data.train, **own | self.overrides)

    @property
    def encoder(self) -> str:
        names = {tagging.settings.encoder for tagging in self.taggings.values()}
        return encoder_name(*names) if len(names) == 1 else "the encoders of the paper's Table 7"

    def _repr_markdown_(self) -> str:
        names = ", ".join(data.lang for data in self.sets)
        opening = f"**{self.title('Data')}**, profile `{self.profile_name}`"
        return f"{opening}: {names}. The tagger is {self.encoder}.\n\n{self.notice}"

    @property
    def neural_sets(self) -> list[NormData]:
        """Those that get neural models of their own."""
        return [data for data in self.sets if data.lang in self.profile.extras.get("neural", [])]

    @cached_property
    def rivals(self) -> list[Rival]:
        size, rivals = self.size, []
        pooled = size if self.full_size else size._replace(steps=_POOLED_STEPS * size.steps)
        if len(self.sets) > 1:
            rivals.append(Rival(self.sets, None, size._replace(steps=1)))
        for architecture in get_args(Architecture) * bool(self.neural_sets):
            rivals += [Rival([data], architecture, size) for data in self.neural_sets]
            rivals += [Rival(self.sets, architecture, pooled)] * (len(self.sets) > 1)
            rivals += [
                Rival([data], architecture, size, self.synthetic[data.lang]) for data in self.neural_sets
            ]
        return rivals

    @cached_property
    def downstream(self) -> tuple[Study, Downstream] | None:
        english = next((data for data in self.sets if data.lang == "en"), None)
        if english is None or "downstream" not in self.profile.extras:
            return None
        budget = ({} if self.full_size or self.is_sample else {"epochs": 1}) | self.overrides
        study = Study("en", self.profile_name, "sample" if self.is_sample else "real", self.offline, **budget)
        return study, Downstream(study, Normalized(study, english))

    def tasks(self) -> list[Task[Any]]:
        last = [self.downstream[1]] if self.downstream else []
        return [*self.plus.values(), *self.faithful.values(), *self.rivals, *last]

    def outputs(self, split: str) -> Outputs:
        """Of every system that tags `dev` or `test`. It trains what is missing."""
        outputs: Outputs = {}
        if split == "test":
            outputs["Most frequent replacement"] = {
                data.lang: most_frequent_replacement(data.official_train, [post.raw for post in data.test])
                for data in self.sets
            }
        for lang, task in [*self.faithful.items(), *self.plus.items()]:
            for system, posts in task.result().get(split, {}).items():
                outputs.setdefault(system, {})[lang] = posts
        for rival in self.rivals * (split == "dev"):
            outputs.setdefault(rival.row, {}).update(rival.result())
        clear_progress()
        return outputs
