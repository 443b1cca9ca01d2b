"""A trainer that also logs what the two networks make of the held-out words, as adaptation goes on."""

from pathlib import Path

import numpy as np
import torch
import torch.nn.functional as F

from ..corpus import tag_numbers
from ..labeller import Labeller
from ..model import at_words
from ..training import Trainer


class ObservedTrainer(Trainer):
    def stage_one(self) -> None:
        self.observe("before stage 1")
        super().stage_one()
        self.observe("after stage 1")

    def fit(self, checkpoint: Path | None = None) -> Labeller:
        labeller = super().fit(checkpoint)
        if self.settings.method == "scdag":
            self.observe("after stage 2")
        return labeller

    @torch.no_grad()
    def observe(self, moment: str) -> None:
        """Logs each network's mean distribution [K, K] over the words of each true tag."""
        model, tags = self.model.eval(), np.array(tag_numbers(self.held_out, self.labeller.labels))
        sums = torch.zeros(2, model.tag_count, model.tag_count)
        inputs = self.labeller.prepare([sentence.words for sentence in self.held_out])
        for windows in self.labeller.groups(inputs):
            batch = self.labeller.batch(windows, inputs)
            true = self.of_words(tags, batch)
            with self.hardware.autocast():
                states = model.encoder(batch.ids, batch.mask), model.read_gold(batch, true)
                both = model.adaptation.distributions(*(at_words(side, batch) for side in states))
            sums += (F.one_hot(true, model.tag_count).float().T @ torch.stack(both).exp()).cpu()
        semantic, gazetteer = sums / sums.sum(2, keepdim=True)  # NaN for a tag that no word has
        self.log.append({"moment": moment, "semantic": semantic, "gazetteer": gazetteer})
