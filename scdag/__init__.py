"""Gazetteer-adapted named entity recognition. torch is imported only when a model is needed."""

from .corpus import Sentence, read_conll, read_corpus, write_conll
from .files import InputError
from .metrics import COARSE, score
from .settings import Settings
from .text import Entity
lazy from .construction import build_gazetteer, coverage
lazy from .gazetteer import Gazetteer
lazy from .recipe import train
lazy from .tagger import Tagger

__all__ = [
    "COARSE", "Entity", "Gazetteer", "InputError", "Sentence", "Settings", "Tagger", "build_gazetteer",
    "coverage", "read_conll", "read_corpus", "score", "train", "write_conll",
]  # fmt: skip
