"""Entity-level scores: an entity counts when its span and label are exact, as in seqeval's default mode."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any, NamedTuple

from .files import InputError
from .tags import Span, to_spans

_FINE = {
    "Location": "Facility OtherLOC HumanSettlement Station",
    "CreativeWork": "VisualWork MusicalWork WrittenWork ArtWork Software",
    "Group": "MusicalGRP PublicCorp PrivateCorp AerospaceManufacturer SportsGRP CarManufacturer ORG",
    "Person": "Scientist Artist Athlete Politician Cleric SportsManager OtherPER",
    "Product": "Clothing Vehicle Food Drink OtherPROD",
    "Medical": "Medication/Vaccine MedicalProcedure AnatomicalStructure Symptom Disease",
}
COARSE = {fine: coarse for coarse, labels in _FINE.items() for fine in labels.split()}


class Counts(NamedTuple):
    correct: int
    predicted: int
    gold: int

    @property
    def precision(self) -> float:
        return self.correct / (self.predicted or 1)

    @property
    def recall(self) -> float:
        return self.correct / (self.gold or 1)

    @property
    def f1(self) -> float:
        return 2 * self.correct / (self.predicted + self.gold or 1)


@dataclass(frozen=True)
class Scores:
    per_class: dict[str, Counts]  # every label that is in the gold or in the prediction

    @property
    def micro(self) -> Counts:
        return Counts(*map(sum, zip((0, 0, 0), *self.per_class.values())))

    @property
    def micro_f1(self) -> float:
        return self.micro.f1

    @property
    def macro_f1(self) -> float:
        return self.macro("f1")

    def macro(self, measure: str) -> float:
        return fmean([getattr(counts, measure) for counts in self.per_class.values()] or [0])

    def as_dict(self) -> dict[str, Any]:
        measures = ("precision", "recall", "f1")
        return {
            **{f"macro_{measure}": self.macro(measure) for measure in measures},
            **{f"micro_{measure}": getattr(self.micro, measure) for measure in measures},
            "per_class": {
                label: {**{measure: getattr(counts, measure) for measure in measures}, **counts._asdict()}
                for label, counts in self.per_class.items()
            },
        }

    def __str__(self) -> str:
        rows = [(label, c.precision, c.recall, c.f1, c.gold) for label, c in self.per_class.items()]
        total = self.micro
        rows.append(("micro", total.precision, total.recall, total.f1, total.gold))
        rows.append(("macro", self.macro("precision"), self.macro("recall"), self.macro_f1, total.gold))
        width = max(len(row[0]) for row in rows)
        lines = [f"{label:{width}}  {p:9.3f}  {r:6.3f}  {f:5.3f}  {n:8}" for label, p, r, f, n in rows]
        return "\n".join([f"{'':{width}}  precision  recall     F1  mentions", *lines])


def score_spans(gold: Iterable[Iterable[Span]], predicted: Iterable[Iterable[Span]]) -> Scores:
    correct, found, wanted = Counter[str](), Counter[str](), Counter[str]()
    for truth, guess in zip(map(set, gold), map(set, predicted), strict=True):
        for counter, spans in ((correct, truth & guess), (found, guess), (wanted, truth)):
            for span in spans:
                counter[span.label] += 1
    return Scores(
        {label: Counts(correct[label], found[label], wanted[label]) for label in sorted(found + wanted)}
    )


def score(
    gold: Sequence[Sequence[str]], predicted: Sequence[Sequence[str]], groups: Mapping[str, str] | None = None
) -> Scores:
    """Scores one list of tags a sentence. `groups=COARSE` merges MultiCoNER's 33 labels into its 6."""
    if [len(tags) for tags in gold] != [len(tags) for tags in predicted]:
        raise InputError("the gold and the prediction differ in their numbers of sentences or words")
    rename = (groups or {}).get

    def spans(tags: Sequence[str]) -> list[Span]:
        return [Span(start, end, rename(label, label)) for start, end, label in to_spans(tags)]

    return score_spans(map(spans, gold), map(spans, predicted))
