"""A study: one language under one profile. It hands out runs, and keeps their scores, tables and figures."""

import ast
from collections.abc import Mapping
from dataclasses import asdict, fields
from functools import cached_property
from typing import Any, Literal

from IPython import get_ipython
from IPython.display import clear_output
from matplotlib.figure import Figure

from ..files import InputError, atomic
from ..settings import Settings, convert
from ..sources.multiconer import LANGUAGES
from .data import load_data
from .places import results_folder
from .presenting import Picture, Table
from .profiles import ON_THE_SAMPLE, PROFILES, READINGS, TINY, DataChoice
from .records import write_record
from .runs import Job, Run
from .scoring import mentions_of, summarize

METHODS = ["base", "integration", "scdag"]
HEADS = ["crf", "softmax", "span"]
Cell = tuple[str, str]  # method and head

_OWN = ["lang", "profile", "data", "offline"]
_OVERRIDES = [field.name for field in fields(Settings) if field.name not in ("method", "head")]


class Study:
    def __init__(
        self,
        lang: str = "hi",
        profile: str = "quick",
        data: DataChoice | None = None,
        offline: bool = False,
        **overrides: Any,
    ) -> None:
        self.lang = convert("lang", lang, Literal[tuple(LANGUAGES)])
        self.profile = PROFILES[convert("profile", profile, Literal[tuple(PROFILES)])]
        if unknown := sorted(overrides.keys() - set(_OVERRIDES)):
            raise InputError(f"unknown parameter {unknown[0]!r}; accepted: {', '.join(_OWN + _OVERRIDES)}")
        overrides = {name: value for name, value in overrides.items() if value is not None}
        Settings(**self.profile.settings | overrides)  # a mistake is refused before any download
        choice = convert("data", data or self.profile.data, DataChoice)
        self.data = load_data(lang, choice, convert("offline", offline, bool))
        defaults = self.profile.settings | (ON_THE_SAMPLE if self.data.is_sample else {})
        usual, asked = Settings(**defaults), Settings(**defaults | overrides)
        self.settings = defaults | {name: getattr(asked, name) for name in overrides}

        # Neither the sample nor a changed setting may overwrite a profile's own tables.
        kind = (
            ""
            if self.data.is_sample == (profile == "smoke")
            else "-sample"
            if self.data.is_sample
            else "-real"
        )
        changes = [
            f"{n}={getattr(asked, n)}" for n in sorted(overrides) if getattr(asked, n) != getattr(usual, n)
        ]
        self.root = results_folder() / f"{profile}{kind}"
        self.folder = self.root / ",".join([lang, *changes]).replace("/", "_")
        self._profile_name = profile

    @classmethod
    def from_notebook(cls, namespace: Mapping[str, Any]) -> "Study":
        """From a notebook's variables. A misspelt parameter is refused, where papermill would only warn."""
        injected = [cell for cell in namespace.get("In", []) if cell.startswith("# Parameters\n")]
        nodes = (node for cell in injected for node in ast.walk(ast.parse(cell)))
        names = {node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)}
        return cls(**{name: namespace[name] for name in {*names, *_OWN, *_OVERRIDES} if name in namespace})

    def _repr_markdown_(self) -> str:
        data = self.data
        return (
            f"**{self.subject}**, profile `{self._profile_name}`: {len(data.train):,} sentences to train on, "
            f"{len(data.held_out):,} held out of train to choose on, and {len(data.dev):,} of dev to report."
            + (f"\n\n{data.notice}" if data.notice else "")
        )

    @property
    def subject(self) -> str:
        return LANGUAGES[self.lang] + (", model-written sample" if self.data.is_sample else "")

    @property
    def budget(self) -> str:
        settings = Settings(**self.settings)
        encoder = "a tiny random encoder" if settings.encoder == TINY else f"`{settings.encoder}`"
        return f"{encoder}, {settings.epochs} epoch{'s' * (settings.epochs != 1)}, seed {settings.seed}"

    def job(self, method: str, head: str, **changes: Any) -> Job:
        data, settings = self.data, Settings.of(**self.settings | changes, method=method, head=head)
        splits = {"train": data.train, "held_out": data.held_out, "dev": data.dev}
        return Job(settings, splits, None if method == "base" else data.gazetteer)

    def run(self, method: str, head: str, variant: str = "", **changes: Any) -> Run:
        """Trains the run, or takes it from the cache, and records its scores."""
        job = self.job(method, head, **changes)
        run = job.result()
        if get_ipython() is not None:
            clear_output()  # the progress bars have served
        identity = {"lang": self.lang, "variant": variant, **asdict(job.settings)}
        facts = {"hardware": run.hardware, "seconds": run.seconds and round(run.seconds)}
        scores = {split: self.scores(run, split) for split in sorted(run.predicted)}
        write_record(self.root, identity, facts, scores)
        return run

    def cells(self, *methods: str) -> dict[Cell, Run]:
        """The runs of Table 4 for these methods."""
        return {(method, head): self.run(method, head) for method in methods for head in HEADS}

    @property
    def reading_changes(self) -> dict[str, dict[str, Any]]:
        possible = {
            n: c for n, c in READINGS.items() if c.get("tuned_epochs", 0) < self.settings.get("epochs", 4)
        }
        return possible if self.profile.readings else {}

    def readings(self) -> dict[str, Run]:
        """SCDAG with Softmax under the other readings of the paper, where the profile trains them."""
        return {name: self.run("scdag", "softmax", name, **c) for name, c in self.reading_changes.items()}

    @cached_property
    def _seen(self) -> set[str]:
        return mentions_of(self.data.train)

    def scores(self, run: Run, split: str = "dev") -> dict[str, float]:
        figures = summarize(getattr(self.data, split), run.predicted[split], self._seen)
        return {name: round(figure, 4) for name, figure in figures.items()}

    def table(self, name: str, title: str, rows: list[dict[str, str]], note: str = "") -> Table:
        """Saves a table as Markdown. With the sample, the paper's columns and rows are left out."""
        if self.data.is_sample:
            ours = (row for row in rows if not next(iter(row.values())).startswith("Paper"))
            rows = [{key: cell for key, cell in row.items() if not key.startswith("Paper")} for row in ours]
        table = Table(f"{title} ({self.subject})", rows, note)
        with atomic(self.folder / f"{name}.md") as draft:
            draft.write_text(table._repr_markdown_(), encoding="utf-8")
        return table

    def figure(self, name: str, title: str, figure: Figure) -> Picture:
        figure.suptitle(f"{title} ({self.subject})", fontweight="bold")
        with atomic(self.folder / f"{name}.png") as draft:
            figure.savefig(draft, dpi=110, metadata={"Software": None})
            return Picture(draft.read_bytes())
