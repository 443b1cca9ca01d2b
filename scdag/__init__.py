"""Gazetteer-adapted named entity recognition. torch is imported only when a model is needed."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from .corpus import Sentence, read_conll, read_corpus, write_conll
from .files import InputError
from .metrics import COARSE, score
from .settings import Settings
from .text import Entity

if TYPE_CHECKING:
    from .construction import build_gazetteer, coverage
    from .gazetteer import Gazetteer
    from .recipe import train
    from .tagger import Tagger

__all__ = [
    "COARSE", "Entity", "Gazetteer", "InputError", "Sentence", "Settings", "Tagger", "build_gazetteer",
    "coverage", "read_conll", "read_corpus", "score", "train", "write_conll",
]  # fmt: skip

_SLOW_TO_IMPORT = {
    "build_gazetteer": ".construction",
    "coverage": ".construction",
    "Gazetteer": ".gazetteer",
    "train": ".recipe",
    "Tagger": ".tagger",
}


def __getattr__(name: str) -> Any:
    if name not in _SLOW_TO_IMPORT:
        raise AttributeError(f"module 'scdag' has no attribute {name!r}")
    return getattr(import_module(_SLOW_TO_IMPORT[name], __name__), name)
