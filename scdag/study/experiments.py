"""Which runs each experiment compares. The notebooks and the scheduler both ask here."""

from collections.abc import Iterable
from typing import Any

from ..settings import Settings
from .cache import Task
from .data import FOLDS
from .outcomes import is_reused
from .profiles import XLM_R_BASE, XLM_R_LARGE
from .runs import Job
from .study import METHODS, Cell, Study

AUGMENTED: dict[str, Any] = {"wiki": True, "query": True}
SEEDS = 3
_ENSEMBLES = ("06", "07")  # these notebooks need predictions
# Where the paper is silent on stage 1 and on the scale of the KL terms.
READINGS: dict[str, dict[str, Any]] = {
    "stage 1 after one epoch of NER": {"tuned_epochs": 1},
    "KL summed over tags": {"alpha": 5.0 * 67},
}
COMPONENTS: dict[str, dict[str, Any]] = {
    "without L1": {"sentence_kl": False},
    "without L2": {"entity_kl": False},
    "without stage 1": {"adapt_epochs": 0},
    "top one label a type": {"top": 1},
    "weighted sum": {"fusion": "weighted"},
}
INGREDIENTS: dict[str, dict[str, Any]] = {
    "without a names table": {"without": "names parts"},
    "without parts of names": {"without": "parts"},
    "without the memory of mentions": {"without": "mentions"},
    "without the memory of words": {"without": "words"},
    "without respelling": {"without": "spelling"},
    "without hidden evidence": {"hide": 0},
    "without typing errors": {"typos": 0},
}


def cells(study: Study, *methods: str) -> dict[Cell, Job]:
    """The runs of Table 4, for these methods or all."""
    return {(method, head): study.job(method, head) for method in methods or METHODS for head in study.heads}


def readings(study: Study) -> dict[str, Job]:
    possible = {n: c for n, c in READINGS.items() if c.get("tuned_epochs", 0) < study.settings["epochs"]}
    return _variants(study, "readings", "scdag", possible)


def seeds(study: Study) -> dict[tuple[str, int], Job]:
    first = study.settings.get("seed", 0)
    numbers = range(first, first + SEEDS * study.has("seeds"))
    return {
        (m, seed): study.job(m, "softmax", "another seed" * (seed != first), seed=seed)
        for m in METHODS
        for seed in numbers
    }


def larger(study: Study) -> dict[Cell, Job]:
    return {(method, "softmax"): _larger(study, method) for method in METHODS * study.has("larger")}


def _larger(study: Study, method: str) -> Job:
    return study.job(method, "softmax", "larger encoder", encoder=XLM_R_BASE)


def augmentation(study: Study) -> dict[str, Job]:
    """The rows of Table 5, and the official data alone. Without templates, two of them coincide."""
    return {
        "Full": study.job("scdag", "softmax", "data-wiki and data-query", **AUGMENTED),
        "Without data-wiki": study.job("scdag", "softmax", "data-query", query=True),
        "Without data-query": study.job("scdag", "softmax", "data-wiki", wiki=True),
        "Without both": study.job("scdag", "softmax"),
    }


def components(study: Study) -> dict[str, Job]:
    return _variants(study, "components", "scdag", COMPONENTS)


def folds(study: Study) -> dict[tuple[str, int], Job]:
    seed = study.settings.get("seed", 0)
    return {
        (head, fold): study.job("scdag", head, f"fold {fold + 1}", fold=fold, seed=seed + fold, **AUGMENTED)
        for head in study.heads
        for fold in range(FOLDS)
    }


def contenders(study: Study) -> dict[str, Job]:
    """`plus`, and what it is measured against."""
    return {method: study.job(method, "softmax") for method in ("base", "scdag", "plus")}


def ingredients(study: Study) -> dict[str, Job]:
    shorter = {"in one epoch": {"epochs": 1}} if study.settings["epochs"] > 1 else {}
    return _variants(study, "ingredients", "plus", INGREDIENTS | shorter)


def scaled_up(study: Study) -> dict[Settings, Job]:
    """`plus` as it is, and with each larger encoder that the profile gives it."""
    jobs = [study.job("plus", "softmax")]
    if study.has("larger"):
        jobs.append(_larger(study, "plus"))
    if study.has("largest"):
        jobs.append(study.job("plus", "crf", "largest encoder", encoder=XLM_R_LARGE, epochs=3))
    return {job.settings: job for job in jobs}


def _variants(study: Study, extra: str, method: str, changes: dict[str, dict[str, Any]]) -> dict[str, Job]:
    return {
        name: study.job(method, "softmax", name, **some) for name, some in changes.items() if study.has(extra)
    }


def tasks_of(study: Study, notebook: str) -> Iterable[Task[Any]]:
    """What the notebook with this number has to train."""
    if notebook == "02":
        return filter(None, [study.templates])
    groups: dict[str, list[Any]] = {
        "03": [lambda study: cells(study, "base", "integration")],
        "04": [cells, readings, seeds, larger],
        "05": [augmentation, components],
        "06": [folds],
        "07": [lambda study: cells(study, "scdag"), folds],
        "08": [contenders, ingredients, scaled_up],
    }
    jobs = [job for group in groups.get(notebook, []) for job in group(study).values()]
    return [job for job in jobs if notebook in _ENSEMBLES or not is_reused(job)]
