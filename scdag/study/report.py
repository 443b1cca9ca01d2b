"""Where a notebook leaves its tables, figures and findings."""

import ast
import json
from collections.abc import Mapping
from dataclasses import fields
from pathlib import Path
from typing import Any, Literal, Self

from IPython import get_ipython
from IPython.display import clear_output
from matplotlib.figure import Figure

from ..files import InputError, atomic, write_text
from ..settings import Settings, convert
from .places import results_folder
from .presenting import Picture, Table
from .profiles import EXTRAS, PROFILES, TINY, DataChoice
from .scoring import Difference

_OWN = ["lang", "profile", "data", "offline", "skip"]
_OVERRIDES = [field.name for field in fields(Settings) if field.name not in ("method", "head")]


class Report:
    """It checks a notebook's parameters before any download. A subclass then `settle`s its place."""

    subject: str

    def __init__(
        self,
        profile: str = "quick",
        data: DataChoice | None = None,
        offline: bool = False,
        skip: str = "",
        **overrides: Any,
    ) -> None:
        """`skip` names extras of the profile to leave out, with spaces between them."""
        self.profile_name = convert("profile", profile, Literal[tuple(PROFILES)])
        skipped = [convert("extra", name, Literal[EXTRAS]) for name in str(skip or "").split()]
        extras = {name: tracks for name, tracks in PROFILES[profile].extras.items() if name not in skipped}
        self.profile = PROFILES[profile]._replace(extras=extras)
        if unknown := sorted(overrides.keys() - set(_OVERRIDES)):
            raise InputError(f"unknown parameter {unknown[0]!r}; accepted: {', '.join(_OWN + _OVERRIDES)}")
        asked = Settings(**self.profile.settings | {n: v for n, v in overrides.items() if v is not None})
        self.overrides = {
            name: getattr(asked, name) for name, value in overrides.items() if value is not None
        }
        self.choice = convert("data", data or self.profile.data, DataChoice)
        self.offline = convert("offline", offline, bool)

    def settle(self, name: str, is_sample: bool, usual: Settings) -> None:
        """Neither the sample nor a changed setting may overwrite a profile's own tables."""
        self.is_sample = is_sample
        kind = "" if is_sample == (self.profile_name == "smoke") else "-sample" if is_sample else "-real"
        changes = [
            f"{n}={value}" for n, value in sorted(self.overrides.items()) if value != getattr(usual, n)
        ]
        self.root: Path = results_folder() / f"{self.profile_name}{kind}"
        self.folder = self.root / ",".join([name, *changes]).replace("/", "_")

    @classmethod
    def from_notebook(cls, namespace: Mapping[str, Any]) -> Self:
        """From a notebook's variables. A misspelt parameter is refused, where papermill would only warn."""
        injected = [cell for cell in namespace.get("In", []) if cell.startswith("# Parameters\n")]
        nodes = (node for cell in injected for node in ast.walk(ast.parse(cell)))
        names = {node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)}
        return cls(**{name: namespace[name] for name in {*names, *_OWN, *_OVERRIDES} if name in namespace})

    def title(self, text: str) -> str:
        return f"{text} ({self.subject}{', model-written sample' * self.is_sample})"

    def table(self, name: str, title: str, rows: list[dict[str, str]], note: str = "") -> Table:
        """Saves a table as Markdown. With the sample, the paper's columns and rows are left out."""
        if self.is_sample:
            ours = (row for row in rows if not next(iter(row.values())).startswith("Paper"))
            rows = [{key: cell for key, cell in row.items() if not key.startswith("Paper")} for row in ours]
        table = Table(self.title(title), rows, note)
        with write_text(self.folder / f"{name}.md") as file:
            file.write(table._repr_markdown_())
        return table

    def figure(self, name: str, title: str, figure: Figure) -> Picture:
        figure.suptitle(self.title(title), fontweight="bold")
        with atomic(self.folder / f"{name}.png") as draft:
            figure.savefig(draft, dpi=110, metadata={"Software": None})
            return Picture(draft.read_bytes())

    def finding(self, claim: str, difference: Difference, claimed: float | None) -> None:
        """Evidence on one of the summary's claims. `claimed` is the paper's figure, in points."""
        figures = {name: round(100 * float(figure), 4) for name, figure in difference._asdict().items()}
        paper = None if claimed is None or self.is_sample else round(claimed, 2)
        with write_text(self.folder / "findings" / f"{claim}.json") as file:
            file.write(json.dumps(figures | {"paper": paper}) + "\n")


def encoder_name(encoder: str) -> str:
    return "a tiny random encoder" if encoder == TINY else f"`{encoder}`"


def clear_progress() -> None:
    if get_ipython() is not None:
        clear_output()
