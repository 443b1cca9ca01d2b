"""This project, with its default settings."""

from collections.abc import Callable
from typing import Any

from scdag import Gazetteer, Sentence, Settings, Tagger
from scdag.settings import Precision
from scdag.training import Trainer

from . import EPOCHS, Sentences


def train(
    encoder: str,
    tags: list[str],
    sentences: Sentences,
    epoch_done: Callable[[], None],
    gazetteer: str | None = None,
    precision: Precision = "auto",
) -> None:
    class Reporting(Trainer):
        def validate(self) -> float:
            epoch_done()
            return 0.0

    full = {"method": "scdag", "head": "crf", "adapt_epochs": 0} if gazetteer else {}
    corpus = [Sentence(words, gold) for words, gold in sentences]
    # The head must have all its tags, also those that these few sentences lack.
    for tag, sentence in zip(tags[1::2], corpus):
        sentence.tags[-1] = tag
    settings = Settings(encoder=encoder, epochs=EPOCHS, precision=precision, **full)
    Reporting(settings, corpus, corpus, gazetteer and Gazetteer.load(gazetteer), progress=False).fit()


def tagger(encoder: str, tags: list[str], model: str, precision: str = "auto") -> Callable[[list[str]], Any]:
    return Tagger.load(model, precision=precision).predict
