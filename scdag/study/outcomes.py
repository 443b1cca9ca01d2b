"""What the tables need of a single run. It is kept with the results, and can stand in for the run."""

import gzip
import io
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import torch

from ..files import atomic
from .cache import Task, code_digest, digest
from .counting import Views
from .places import cache_folder
from .scoring import summarize

Counts = dict[str, Views]  # for each split


@dataclass
class Outcome:
    counts: Counts
    log: list[dict[str, Any]] = field(compare=False)  # it may hold tensors
    seconds: float | None
    hardware: str

    @property
    def curve(self) -> dict[float, float]:
        """Held-out micro-F1 at the end of each epoch."""
        return {row["epoch"]: row["micro_f1"] for row in self.log if "micro_f1" in row}

    def scores(self, split: str = "dev") -> dict[str, float]:
        return summarize(self.counts[split])


def keep(outcome: Outcome, job: Task[Any], folder: Path, record: str) -> None:
    path = folder / "counts" / f"{record}.{_place(job).name}"
    if path.exists() and _read(path) == outcome:  # equal values may pickle to other bytes
        return
    torch.save(vars(outcome), saved := io.BytesIO())
    with atomic(path) as draft:
        draft.write_bytes(gzip.compress(saved.getvalue(), mtime=0))  # a date would show as a change
    for older in {*path.parent.glob(f"{record}.*.pt.gz")} - {path}:
        older.unlink(missing_ok=True)


def reuse(folder: Path) -> None:
    """Puts kept outcomes in the cache. A run finds them on any hardware, but not after any other change."""
    for kept in folder.glob("counts/*.pt.gz"):
        with atomic(cache_folder() / "reused" / kept.name.partition(".")[2]) as draft:
            draft.write_bytes(kept.read_bytes())


def is_reused(job: Task[Any]) -> bool:
    """True even if the run has been trained again for its predictions, so that its tables stay."""
    return _place(job).exists()


def reused(job: Task[Any]) -> Outcome:
    return _read(_place(job))


def _read(path: Path) -> Outcome:
    return Outcome(**torch.load(io.BytesIO(gzip.decompress(path.read_bytes())), "cpu", weights_only=True))


def _place(job: Task[Any]) -> Path:
    return cache_folder() / "reused" / f"{digest(job.key, code_digest('study/counting'))}.pt.gz"
