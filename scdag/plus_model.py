"""The network of `plus`: Base's, with the evidence shown to the encoder and again to the classifier."""

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from .encoder import Encoder, dropout
from .evidence import BLOCKS
from .heads import HEADS
from .model import DENSE_WIDTH, Model, at_words
from .pieces import Batch
from .settings import Settings


class PlusModel(Model):
    """The encoder's own layers weigh a match against its context, so no BiLSTM is needed."""

    votes: Tensor

    def __init__(self, encoder: Encoder, labels: int, settings: Settings) -> None:
        super().__init__(encoder, labels, settings)
        features = len(BLOCKS) * self.tag_count
        self.hints = nn.Linear(features, encoder.width, bias=False)
        nn.init.zeros_(self.hints.weight)  # the encoder starts as it was pretrained
        self.shortcut = nn.Linear(features, DENSE_WIDTH)
        self.head = HEADS[settings.head](encoder.width + DENSE_WIDTH, labels)
        # Evidence for a tag also votes for it outright, so a name counts even if training had few like it.
        self.trust = nn.Linear(len(BLOCKS), 1, bias=False)
        nn.init.zeros_(self.trust.weight)
        alone = torch.tensor(np.array([self.head.targets(np.array([tag])) for tag in range(self.tag_count)]))
        self.register_buffer("votes", F.one_hot(alone).flatten(1).float(), persistent=False)

    def encode(self, batch: Batch) -> Tensor:
        return self.encoder(batch.ids, batch.mask, self.hints(_shares(batch)))

    def classify(self, semantic: Tensor, batch: Batch) -> Tensor:
        shares = at_words(_shares(batch), batch)
        words = torch.cat([at_words(semantic, batch), self.shortcut(shares)], dim=1)
        trusted = self.trust(shares.unflatten(1, (len(BLOCKS), -1)).mT).squeeze(2)  # [W, tags]
        return self.head(dropout(words, self.rate if self.training else 0)) + trusted @ self.votes


def _shares(batch: Batch) -> Tensor:
    assert batch.features is not None
    return batch.features / 255
