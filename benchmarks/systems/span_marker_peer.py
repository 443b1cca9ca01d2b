"""SpanMarker, with its padded lengths cut down so far that long sentences lose their ends."""

from collections.abc import Callable
from typing import Any

from datasets import Dataset
from span_marker import SpanMarkerModel, Trainer

from . import BATCH, DTYPE, Sentences
from .transformers_peer import arguments, reporting


def load(encoder: str, tags: list[str]) -> SpanMarkerModel:
    lengths = {"model_max_length": 64, "marker_max_length": 96, "entity_max_length": 6}
    return SpanMarkerModel.from_pretrained(encoder, labels=tags, attn_implementation="eager", **lengths)


def train(encoder: str, tags: list[str], sentences: Sentences, epoch_done: Callable[[], None]) -> None:
    rows = [{"tokens": words, "ner_tags": [tags.index(tag) for tag in gold]} for words, gold in sentences]
    callbacks = [reporting(epoch_done)]
    Trainer(load(encoder, tags), arguments(), Dataset.from_list(rows), callbacks=callbacks).train()


def tagger(encoder: str, tags: list[str]) -> Callable[[list[str]], Any]:
    model = load(encoder, tags).eval().to(DTYPE)
    model.classifier.bias.data[0] = 100  # an untrained head would pay for an entity at every span
    return lambda texts: model.predict(texts, batch_size=BATCH)
