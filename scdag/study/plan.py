"""All that one call of `run_all.sh` is to train and to render."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from ..files import InputError
from .cache import Task
from .experiments import tasks_of
from .normalization.study import NormalizationStudy
from .places import ROOT
from .scheduling import in_order
from .study import Study
from .summary import Summary

NORMALIZATION, SUMMARY = "09", "10"


@dataclass
class Plan:
    languages: list[str]
    numbers: list[str]  # of the notebooks; none means those that the profile has for each language
    parameters: dict[str, Any]  # of every notebook

    def __post_init__(self) -> None:
        self.notebooks = {
            path.name[:2]: path for path in sorted((ROOT / "notebooks").glob("[0-9][0-9]_*.ipynb"))
        }
        self.numbers = [number[:2].rstrip("_").zfill(2) for number in self.numbers]
        if unknown := sorted(set(self.numbers) - self.notebooks.keys()):
            raise InputError(f"unknown notebook {unknown[0]!r}; accepted: {', '.join(self.notebooks)}")

    def __reduce__(self) -> Any:
        return Plan, (self.languages, self.numbers, self.parameters)  # each process loads the data itself

    def wants(self, number: str) -> bool:
        return number in (self.numbers or self.notebooks)

    @cached_property
    def studies(self) -> list[Study]:
        wanted = any(self.wants(number) for number in self.notebooks if number < NORMALIZATION)
        return [Study(lang, **self.parameters) for lang in self.languages if wanted]

    @cached_property
    def normalization(self) -> NormalizationStudy | None:
        return NormalizationStudy(**self.parameters) if self.wants(NORMALIZATION) else None

    def _numbers(self, study: Study) -> list[str]:
        numbers = self.numbers or study.profile.notebooks.get(study.lang, [*self.notebooks])
        return sorted(number for number in numbers if number < NORMALIZATION)

    def __call__(self) -> list[Task[Any]]:
        tasks = [
            task
            for study in self.studies
            for number in self._numbers(study)
            for task in tasks_of(study, number)
        ]
        return in_order(tasks + (self.normalization.tasks() if self.normalization else []))

    def renderings(self) -> Iterator[tuple[Path, Path, dict[str, Any]]]:
        """Each notebook, the folder that it goes to, and its parameters."""
        reports: list[Any] = [*self.studies, *filter(None, [self.normalization])]
        for report in reports:
            own = {"data": "sample" if report.is_sample else "real"}
            if isinstance(report, Study):
                for number in self._numbers(report):
                    yield self.notebooks[number], report.folder, self.parameters | own | {"lang": report.lang}
            else:
                yield self.notebooks[NORMALIZATION], report.folder, self.parameters | own
        if self.wants(SUMMARY):
            parameters = self.parameters | (
                {"data": "sample" if reports[0].is_sample else "real"} if reports else {}
            )
            yield self.notebooks[SUMMARY], Summary(**parameters).folder, parameters
