"""The usual research recipe: fp32, shuffled batches, AdamW and stock pytorch-crf."""

import random
from collections.abc import Callable

import torch
from torchcrf import CRF
from transformers import AutoModel, AutoTokenizer

from . import BATCH, Sentences


def train(encoder: str, tags: list[str], sentences: Sentences, epoch_done: Callable[[], None]) -> None:
    tokenizer, model = AutoTokenizer.from_pretrained(encoder), AutoModel.from_pretrained(encoder)
    linear, crf = torch.nn.Linear(model.config.hidden_size, len(tags)), CRF(len(tags), batch_first=True)
    weights = list(torch.nn.ModuleList([model, linear, crf]).train().parameters())
    optimizer, rng = torch.optim.AdamW(weights, 2e-5), random.Random(0)
    while True:
        shuffled = rng.sample(sentences, len(sentences))
        for start in range(0, len(shuffled), BATCH):
            words, gold = zip(*shuffled[start : start + BATCH])
            batch = tokenizer(list(words), is_split_into_words=True, padding=True, return_tensors="pt")
            targets = [
                [0 if word is None else tags.index(row[word]) for word in batch.word_ids(number)]
                for number, row in enumerate(gold)
            ]
            emissions = linear(model(**batch).last_hidden_state)
            loss = -crf(emissions, torch.tensor(targets), batch["attention_mask"].bool(), reduction="mean")
            loss.backward()
            torch.nn.utils.clip_grad_norm_(weights, 1.0)
            optimizer.step()
            optimizer.zero_grad()
        epoch_done()
