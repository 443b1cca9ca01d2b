"""All tracks side by side and a verdict on each claim, from the files that the other notebooks leave."""

import csv
import json
import math
import os
from functools import cached_property
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple

from ..files import write_text
from ..settings import Settings
from .model_tables import NAMES
from .paper import TABLE_4, figure
from .places import results_folder
from .presenting import Table, percent
from .profiles import TRACKS
from .report import Report, encoder_name
from .scoring import INTERVALS, Difference

CLAIMS = {
    "coverage": "Two labels a type cover more mentions than one (Table 1)",
    "integration": "A gazetteer helps (Table 4)",
    "scdag": "Dual adaptation helps again (Table 4)",
    "crf": "The CRF beats Softmax (Table 4)",
    "data-wiki": "data-wiki helps (Table 5)",
    "robustness": "data-wiki helps under typos (section 5.4.2)",
    "data-query": "data-query helps (Table 5)",
    "vote": "A vote beats its members (Table 6)",
    "logits": "Averaged logits beat a vote (Table 6)",
    "smt": "SMT beats the neural models (HEL-LJU, Table 2)",
    "constraints": "Predicted constraints help (HEL-LJU, Table 3)",
    "language-model": "A second language model helps (HEL-LJU, Table 5)",
    "back-translation": "Back-translation helps (HEL-LJU, Table 5)",
}
OURS = {
    "plus": "Dev macro-F1",
    "plus-new-sentences": "Dev sentences not in train",
    "plus-unseen": "Unseen mentions, micro-F1",
}
# What the page shows of each folder, in order. The notebooks have the rest.
_SHOWN = """table_1.md table_4.md gains.md by_language.md seeds.md larger.md losses.png distributions.png
table_5.md components.md table_6.md table_3.md confusion.png plus.md plus_leads.md plus_costs.md
ingredients.md plus_larger.md test.md test.png constraints.md setups.md architectures.md downstream.md"""
_NORMALIZATION = "normalization"


class Finding(NamedTuple):
    difference: Difference
    paper: float | None  # in points
    tracks: list[str]

    @property
    def verdict(self) -> str:
        """A claim fails if the interval shows no sure gain, and leaves out one of the paper's size."""
        if self.difference.low > 0:
            return "replicated"
        return (
            "not replicated" if 100 * self.difference.high < max(self.paper or 0, 0) else "too close to call"
        )


class Summary(Report):
    subject = "all tracks"

    def __init__(self, *parameters: Any, **named: Any) -> None:
        super().__init__(*parameters, **named)
        own, stand_in = (results_folder() / f"{self.profile_name}{end}" for end in ("", "-sample"))
        only_sample = stand_in.exists() and not own.exists()
        self.settle(
            "summary",
            self.choice == "sample" or (self.choice == "auto" and only_sample),
            Settings(**self.profile.settings),
        )
        ending = self.folder.name.removeprefix("summary")
        self.folders = {
            name: path
            for name in [*TRACKS, _NORMALIZATION]
            if (path := self.root / f"{name}{ending}").is_dir()
        }
        self.settings = Settings(**self.profile.settings | self.overrides)

    @cached_property
    def cells(self) -> dict[tuple[str, str], dict[str, float]]:
        """Dev macro-F1 of the plain runs, by method and head, then by track."""
        cells: dict[tuple[str, str], dict[str, float]] = {}
        wanted = {
            "variant": "",
            "split": "dev",
            "encoder": self.settings.encoder,
            "seed": str(self.settings.seed),
        }
        wanted |= {name: str(value) for name, value in self.overrides.items()}
        wanted |= {} if self.is_sample else {"epochs": str(self.settings.epochs)}
        path = self.root / "scores.csv"
        for row in csv.DictReader(path.read_text(encoding="utf-8").splitlines() if path.exists() else []):
            if wanted.items() <= row.items() and row["lang"] in self.folders:
                cells.setdefault((row["method"], row["head"]), {})[row["lang"]] = float(row["macro_f1"])
        return dict(sorted(cells.items(), key=lambda item: [*map([*NAMES].index, item[0])]))

    def table_4(self) -> Table:
        rows = []
        for (method, head), scores in self.cells.items():
            row = {"Method": NAMES[method], "Head": NAMES[head]}
            for lang in dict.fromkeys([*self.profile.languages, *scores]):
                paper = "" if self.is_sample else figure(TABLE_4.get((method, head), {}), lang)
                row[lang] = (
                    percent(scores[lang]) + f" ({paper})" * bool(paper) if lang in scores else "not run"
                )
            rows.append(row)
        note = f"With {encoder_name(self.settings.encoder)}, under the profile `{self.profile_name}`."
        note += " In brackets, the paper's figure with XLM-R large and 20 epochs." * (not self.is_sample)
        return self.table("table_4", "Table 4: dev macro-F1", rows or [{"Method": "not run"}], note)

    def evidence(self, claim: str, *tracks: str) -> Finding | None:
        """The mean over these tracks, or all. All but `multi` are independent, so variances add."""
        paths = {name: self.folders[name] / "findings" / f"{claim}.json" for name in tracks or self.folders}
        found = {
            name: json.loads(path.read_text(encoding="utf-8"))
            for name, path in paths.items()
            if path.exists()
        }
        found = {name: one for name, one in found.items() if name != "multi"} or found
        if not found:
            return None
        mean = fmean(one["value"] for one in found.values())
        below, above = (
            math.hypot(*(one[end] - one["value"] for one in found.values())) / len(found)
            for end in ("low", "high")
        )
        papers = [one["paper"] for one in found.values() if one["paper"] is not None]
        return Finding(
            Difference(mean / 100, (mean - below) / 100, (mean + above) / 100),
            fmean(papers) if papers else None,
            [*found],
        )

    def findings(self, claims: dict[str, str]) -> dict[str, Finding]:
        return {text: finding for claim, text in claims.items() if (finding := self.evidence(claim))}

    def claims(self) -> Table:
        findings, rows = self.findings(CLAIMS), []
        for text in CLAIMS.values():
            row = {"Claim": text, "Verdict": "not run"}
            if finding := findings.get(text):
                row |= {"Verdict": finding.verdict, "Gain": str(finding.difference)}
                row |= {
                    "Paper": "" if finding.paper is None else f"{finding.paper:+.1f}",
                    "On": " ".join(finding.tracks),
                }
            rows.append(row)
        note = (
            "Gains are in points, with 95% intervals over sentences. They and the paper's are averaged over "
            "the tracks, each with the heads of its own Table 4. Replicated: the interval is above zero. "
            "Not replicated: it is not, and it lies below the claimed gain."
        )
        return self.table("claims", "The papers' claims", rows, note)

    def beyond(self) -> Table:
        tracks = whole.tracks if (whole := self.evidence("plus")) else []
        chosen = {TRACKS[track]: [track] for track in tracks} | ({"Mean": tracks} if tracks[1:] else {})
        rows = [
            {"Track": name}
            | {
                text: str(one.difference)
                for claim, text in OURS.items()
                if (one := self.evidence(claim, *some))
            }
            for name, some in chosen.items()
        ]
        return self.table("beyond", "The lead of plus over SCDAG", rows or [{"Track": "not run"}], INTERVALS)

    def write_page(self) -> str:
        """The published profile's page is the front page of all results."""
        published = self.folder == self.root.parent / "cpu" / "summary"
        page = (self.root.parent if published else self.folder) / "README.md"

        def link(path: Path) -> str:
            return Path(os.path.relpath(path, page.parent)).as_posix()

        def shown(folder: Path, names: str) -> list[str]:
            paths = [path for name in names.split() if (path := folder / name).exists()]
            return [
                p.read_text(encoding="utf-8") if p.suffix == ".md" else f"![{p.stem}]({link(p)})\n"
                for p in paths
            ]

        parts = [
            "# Results\n",
            "`notebooks/10_summary.ipynb` writes this page from the scores of the profile "
            f"`{self.profile_name}`. [scores.csv]({link(self.root / 'scores.csv')}) has every NER run; its "
            "`seconds` are wall time on a busy machine, and no benchmark.\n",
            *["See [what has been run](../docs/study.md#what-has-been-run).\n"] * published,
            *shown(self.folder, "table_4.md table_4.png claims.md claims.png beyond.md"),
        ]
        for name, folder in self.folders.items():
            notebooks = ", ".join(f"[{path.stem}]({link(path)})" for path in sorted(folder.glob("*.ipynb")))
            parts += [
                f"## {TRACKS.get(name, 'Lexical normalization')}\n",
                f"Notebooks: {notebooks}.\n",
                *shown(folder, _SHOWN),
            ]
        with write_text(page) as file:
            file.write("\n".join(parts))
        return Path(os.path.relpath(page, results_folder())).as_posix()
