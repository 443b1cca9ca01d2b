"""The network of `plus`: Base's, with the evidence shown to the encoder and again to the classifier."""

import torch
from torch import Tensor, nn

from .encoder import Encoder, dropout
from .evidence import BLOCKS
from .heads import HEADS
from .model import DENSE_WIDTH, Model, at_words
from .pieces import Batch
from .settings import Settings


class PlusModel(Model):
    """The encoder's own layers weigh a match against its context, so no BiLSTM is needed."""

    def __init__(self, encoder: Encoder, labels: int, settings: Settings) -> None:
        super().__init__(encoder, labels, settings)
        features = len(BLOCKS) * self.tag_count
        self.hints, self.shortcut = (
            nn.Linear(features, encoder.width, bias=False),
            nn.Linear(features, DENSE_WIDTH),
        )
        nn.init.zeros_(self.hints.weight)  # the encoder starts as it was pretrained
        self.head = HEADS[settings.head](encoder.width + DENSE_WIDTH, labels)

    def encode(self, batch: Batch) -> Tensor:
        return self.encoder(batch.ids, batch.mask, self.hints(_shares(batch)))

    def classify(self, semantic: Tensor, batch: Batch) -> Tensor:
        words = torch.cat([at_words(semantic, batch), self.shortcut(at_words(_shares(batch), batch))], dim=1)
        return self.head(dropout(words, self.rate if self.training else 0))


def _shares(batch: Batch) -> Tensor:
    assert batch.features is not None
    return batch.features / 255
