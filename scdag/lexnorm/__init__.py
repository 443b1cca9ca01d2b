"""Lexical normalization: HEL-LJU (Scherrer and Ljubešić, 2021), and a reranker that improves on it."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from .corpus import Post, read_norm, write_norm
from .scoring import score

if TYPE_CHECKING:
    from .normalizer import Normalizer

__all__ = ["Normalizer", "Post", "read_norm", "score", "write_norm"]


def __getattr__(name: str) -> Any:
    if name != "Normalizer":  # which is slow to import
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return import_module(".normalizer", __name__).Normalizer
