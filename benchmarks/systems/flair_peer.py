"""Flair's fine-tuning recipe: a transformer and a linear layer, with no RNN and no CRF."""

import tempfile
from collections.abc import Callable
from typing import Any

import torch
from flair.data import Corpus, Dictionary, Sentence, get_spans_from_bio
from flair.embeddings import TransformerWordEmbeddings
from flair.models import SequenceTagger
from flair.trainers import ModelTrainer
from flair.trainers.plugins import TrainerPlugin

from . import BATCH, BF16, DTYPE, EPOCHS, Sentences


def load(encoder: str, tags: list[str]) -> SequenceTagger:
    options = {"transformers_model_kwargs": {"attn_implementation": "eager"}, "allow_long_sentences": False}
    dictionary = Dictionary(add_unk=False)
    for tag in tags:
        dictionary.add_item(tag)
    embeddings = TransformerWordEmbeddings(encoder, layers="-1", fine_tune=True, **options)
    plain = {"use_rnn": False, "use_crf": False, "reproject_embeddings": False}
    return SequenceTagger(embeddings, dictionary, "ner", tag_format="BIO", **plain)


def train(encoder: str, tags: list[str], sentences: Sentences, epoch_done: Callable[[], None]) -> None:
    class Reporter(TrainerPlugin):
        @TrainerPlugin.hook
        def after_training_epoch(self, **_: Any) -> None:
            epoch_done()

    examples = [Sentence(words) for words, _ in sentences]
    for example, (_, gold) in zip(examples, sentences):
        for places, _score, label in get_spans_from_bio(gold):
            example[places[0] : places[-1] + 1].add_label("ner", label)
    trainer = ModelTrainer(load(encoder, tags), Corpus(examples, sample_missing_splits=False))
    with tempfile.TemporaryDirectory() as folder:
        trainer.fine_tune(
            folder, mini_batch_size=BATCH, max_epochs=EPOCHS, shuffle=False, use_amp=BF16, fused=True,
            plugins=[Reporter()],
        )  # fmt: skip


def tagger(encoder: str, tags: list[str]) -> Callable[[list[str]], Any]:
    model = load(encoder, tags).eval().to(DTYPE)
    model.linear.bias.data[0] = 100  # an untrained head would pay for an entity at every word

    def tag(texts: list[str]) -> Any:
        sentences = [Sentence(text, use_tokenizer=False) for text in texts]
        with torch.autocast("cpu", torch.bfloat16, enabled=BF16):
            model.predict(sentences, mini_batch_size=BATCH)  # sorts by length
        return [sentence.get_spans("ner") for sentence in sentences]

    return tag
