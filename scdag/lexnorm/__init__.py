"""Lexical normalization: HEL-LJU (Scherrer and Ljubešić, 2021), and a reranker that improves on it."""

from .corpus import Post, read_norm, write_norm
from .scoring import score
lazy from .normalizer import Normalizer

__all__ = ["Normalizer", "Post", "read_norm", "score", "write_norm"]
