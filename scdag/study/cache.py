"""Work that is done once, and kept under a hash of its settings, its data and the code that does it."""

import ast
import hashlib
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

import torch
from filelock import FileLock

from ..files import atomic
from ..tags import Span
from .places import cache_folder

NETWORK_CODE = (
    "corpus decoding encoder graphs heads int8_products int8_training kernels labeller model optimizer "
    "pieces training training_kernels study/tiny"
)


def digest(*parts: Any) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:20]


@cache
def code_digest(modules: str) -> str:
    """Of the syntax trees, so that comments, docstrings and layout do not count."""
    sources = []
    for name in modules.split():
        tree = ast.parse((Path(__file__).parents[1] / f"{name}.py").read_text(encoding="utf-8"))
        for node in ast.walk(tree):
            if isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef) and ast.get_docstring(node):
                node.body.pop(0)
        sources.append(ast.unparse(tree))
    return digest(sources)


class Task[T]:
    """A piece of a study that any process may do. Its result holds only tensors, spans and plain values."""

    hardware = ""  # the device and number format, which are in `path` but not in `key`

    def __init__(self, name: str, identity: Any, modules: str, needs: Sequence[Task[Any]] = ()) -> None:
        self.name, self.needs = name, needs
        self.key: str = digest(identity, code_digest(modules), [task.key for task in needs])
        here = digest(self.key, self.hardware, [task.path.name for task in needs])
        self.path: Path = cache_folder() / "runs" / f"{here}.pt"

    def compute(self) -> T:
        raise NotImplementedError

    def work(self) -> tuple[str, float]:
        """Its rough cost: as much as training Base with this encoder on so many words."""
        raise NotImplementedError

    def ensure(self, wait: bool = True) -> None:
        """If another process is at the same task, waits for it or raises `TimeoutError`."""
        if self.path.exists():
            return
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(self.path.with_suffix(".lock"), timeout=-1 if wait else 0):
            if not self.path.exists():
                result = self.compute()
                with atomic(self.path) as draft:
                    torch.save(result, draft)
                self.path.with_suffix(".checkpoint").unlink(missing_ok=True)

    def result(self) -> T:
        self.ensure()
        with torch.serialization.safe_globals([Span]):
            return torch.load(self.path, "cpu", weights_only=True)
