"""Trains a run once. What the tables need of it is cached under a hash of its settings, data and code."""

import ast
import hashlib
import time
from dataclasses import asdict, dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

import torch
from filelock import FileLock

from ..corpus import Sentence, labels_of
from ..files import atomic
from ..gazetteer import Gazetteer
from ..hardware import choose_hardware
from ..settings import Settings
from ..tags import Span
from ..training import data_digest
from .observed import ObservedTrainer
from .places import cache_folder
from .profiles import TINY
from .tiny import tiny_encoder

# The reader and the matcher are not listed: what they give a model is part of the data's digest.
_CODE = "decoding encoder heads labeller model optimizer pieces training study/observed study/tiny"


@dataclass
class Run:
    labels: list[str]
    log: list[dict[str, Any]]
    logits: dict[str, torch.Tensor]  # for each scored split
    predicted: dict[str, list[list[Span]]]
    transitions: dict[str, torch.Tensor]  # a CRF's, so that its logits can be decoded again
    hardware: str
    seconds: float | None  # None if the run was interrupted on the way


@cache
def code_digest() -> str:
    """Of the syntax trees, so that comments, docstrings and layout do not count."""
    digest = hashlib.sha256()
    for name in _CODE.split():
        tree = ast.parse((Path(__file__).parents[1] / f"{name}.py").read_text(encoding="utf-8"))
        for node in ast.walk(tree):
            if isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef) and ast.get_docstring(node):
                node.body.pop(0)
        digest.update(ast.unparse(tree).encode())
    return digest.hexdigest()


class Job:
    """A run to be had. `splits` holds `train`, `held_out` and whatever else is to be scored."""

    def __init__(self, settings: Settings, splits: dict[str, list[Sentence]], gazetteer: Gazetteer | None):
        self.settings, self.splits, self.gazetteer = settings, splits, gazetteer
        device, dtype = choose_hardware(settings.device, settings.precision)
        self.hardware = f"{device.type} {str(dtype).removeprefix('torch.')}"
        data = {
            name: data_digest(split, gazetteer, labels_of(splits["train"])) for name, split in splits.items()
        }
        identity = repr((asdict(settings), settings.kl_weight, self.hardware, data, code_digest()))
        self.path = cache_folder() / "runs" / f"{hashlib.sha256(identity.encode()).hexdigest()[:20]}.pt"

    def result(self, wait: bool = True) -> Run:
        """If another process is training the same run, waits for it or raises `TimeoutError`."""
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(self.path.with_suffix(".lock"), timeout=-1 if wait else 0):
            if not self.path.exists():
                self._train()
        with torch.serialization.safe_globals([Span]):
            return Run(**torch.load(self.path, "cpu", weights_only=True))

    def trainer(self) -> ObservedTrainer:
        settings = self.settings
        if settings.encoder == TINY:
            settings = replace(
                settings, encoder=str(tiny_encoder(cache_folder() / f"tiny-{code_digest()[:8]}"))
            )
        return ObservedTrainer(settings, self.splits["train"], self.splits["held_out"], self.gazetteer)

    def _train(self) -> None:
        checkpoint = self.path.with_suffix(".checkpoint")
        resumed, started, trainer = checkpoint.exists(), time.monotonic(), self.trainer()
        labeller = trainer.fit(checkpoint)
        seconds = None if resumed else time.monotonic() - started
        transitions = {
            name: table for name, table in labeller.model.head.state_dict().items() if "crf" in name
        }
        run = Run(labeller.labels, trainer.log, {}, {}, transitions, self.hardware, seconds)
        for name in self.splits.keys() - {"train"}:
            words = [sentence.words for sentence in self.splits[name]]
            run.logits[name] = labeller.logits(words)
            run.predicted[name] = list(map(list, labeller.decode(run.logits[name], list(map(len, words)))))
        with atomic(self.path) as draft:
            torch.save(vars(run), draft)
        checkpoint.unlink(missing_ok=True)
