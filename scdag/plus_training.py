"""Training for `plus`: each epoch sees other typing errors, and lacks other pieces of evidence."""

from typing import Any

import numpy as np

from .evidence import BLOCKS, MENTIONS, Evidence, fold_of
from .labeller import Inputs
from .noise import with_typos
from .pieces import Window
from .plus_model import PlusModel
from .training import Trainer

_TRUST, _TRUST_WORDS = 14.0, 200  # logits for a sure mention before training, and what outweighs them


class PlusTrainer(Trainer):
    def __init__(self, *arguments: Any, **named: Any) -> None:
        """A small corpus cannot teach that a known name counts, so it is told.

        A large one is not: its known mentions would be right from the start, and teach the encoder nothing.
        """
        super().__init__(*arguments, **named)
        features = self.inputs.features
        assert isinstance(self.model, PlusModel) and features is not None
        known = features.reshape(len(features), len(BLOCKS), -1)[:, MENTIONS].any(1).sum()
        self.model.trust.weight.data[0, MENTIONS] = _TRUST * _TRUST_WORDS / (_TRUST_WORDS + known)

    def prepare(self, epoch: int = 0) -> Inputs:
        settings, evidence = self.settings, self.labeller.knowledge
        assert isinstance(evidence, Evidence)
        rng = np.random.default_rng([settings.seed, epoch, 1])
        noisy = with_typos(self.sentences, settings.typos, settings.typos, int(rng.integers(1 << 62)))
        sentences = [sentence.words for sentence in noisy]
        features = evidence.features(sentences, self.labeller.labels, [*map(fold_of, noisy)])
        # Without this the encoder would lean on the evidence, and fail where there is none.
        names, memory = rng.random((2, len(sentences))) < settings.hide
        hidden = np.where(np.array(BLOCKS) < MENTIONS, names[:, None], memory[:, None])
        features.reshape(len(features), len(BLOCKS), -1)[hidden.repeat([*map(len, sentences)], axis=0)] = 0
        return Inputs(self.labeller.splitter.windows(sentences), features)

    def shuffled(self, epoch: int) -> list[list[Window]]:
        if epoch:
            self.inputs = self.prepare(epoch)
        return super().shuffled(epoch)
