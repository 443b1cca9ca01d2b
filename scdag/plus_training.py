"""Training for `plus`: each epoch sees other typing errors, and lacks other pieces of evidence."""

import numpy as np

from .evidence import BLOCKS, MENTIONS, Evidence, fold_of
from .labeller import Inputs
from .noise import with_typos
from .pieces import Window
from .training import Trainer


class PlusTrainer(Trainer):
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
