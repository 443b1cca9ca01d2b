"""A language's query templates, by one of two routes: mined from its own queries, or translated."""

from collections.abc import Sequence
from typing import Any

from ..corpus import Sentence
from ..segment import Conventions
from ..settings import MINILM
from ..templates import agreed, confirmed, translated
from .cache import Task
from .data import Data
from .runs import Job, as_sentences


class Mined(Task[dict[str, Any]]):
    def __init__(self, data: Data, teachers: Sequence[Job], outside: str | None) -> None:
        super().__init__(f"{data.lang}, query templates", outside, "templates study/queries", teachers)
        self.data, self.teachers, self.outside = data, teachers, outside

    def work(self) -> tuple[str, float]:
        return MINILM, 2 * sum(map(len, self.data.queries.values())) * bool(self.outside)

    def compute(self) -> dict[str, Any]:
        runs, templates, counts = [teacher.run() for teacher in self.teachers], list[Sentence](), {}
        for source, queries in self.data.queries.items():
            kept = agreed(queries, [run.predicted[source] for run in runs])
            counts[source] = {"Queries": len(queries), f"Our {len(runs)} models agree": len(kept)}
            if self.outside and kept:
                kept = confirmed(kept, self.outside)
                counts[source][f"{self.outside} agrees too"] = len(kept)
            templates += kept
        route = "mined from queries in the language" + ", without an outside tagger" * (not self.outside)
        return _result(templates, counts, route)


class Translated(Task[dict[str, Any]]):
    def __init__(self, data: Data, english: Mined, translator: tuple[str, str]) -> None:
        super().__init__(f"{data.lang}, query templates", (translator, data.digest), "templates", [english])
        self.data, self.english, self.translator = data, english, translator

    def work(self) -> tuple[str, float]:
        return MINILM, 2 * sum(map(len, self.english.data.queries.values()))

    def compute(self) -> dict[str, Any]:
        english = as_sentences(self.english.result()["templates"])
        kept = translated(english, *self.translator, Conventions.of(self.data.train))
        counts = {"English templates": {"Queries": len(english), "Slots come through": len(kept)}}
        return _result(kept, counts, f"translated from English by `{self.translator[0]}`")


def _result(templates: list[Sentence], counts: dict[str, Any], route: str) -> dict[str, Any]:
    return {"templates": [(t.words, t.spans) for t in templates], "counts": counts, "route": route}
