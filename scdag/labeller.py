"""A model with all that it needs to label tokenized sentences: tokenizer, labels, knowledge, hardware."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from .encoder import Encoder
from .evidence import Evidence
from .gazetteer import Gazetteer
from .hardware import choose_hardware
from .model import Model
from .pieces import Batch, Splitter, Window, make_batch
from .plus_model import PlusModel
from .settings import Settings
from .tags import Span

Words = Sequence[str]
Knowledge = Gazetteer | Evidence  # either gives a row of features for each word


class Inputs(NamedTuple):
    windows: list[Window]
    features: np.ndarray | None  # a row for each word


class Labeller:
    def __init__(
        self,
        encoder: Any,
        tokenizer: Any,
        labels: Sequence[str],
        knowledge: Knowledge | None,
        settings: Settings,
    ) -> None:
        self.labels, self.knowledge, self.settings = list(labels), knowledge, settings
        self.hardware = choose_hardware(settings.device, settings.precision)
        if self.hardware.device.type == "cpu":  # where the fused kernel's backward pass is slow
            encoder.set_attn_implementation("eager")
        wrapped = Encoder(encoder, settings.dropout, settings.fast)
        self.model = (PlusModel if settings.method == "plus" else Model)(wrapped, len(labels), settings)
        self.model.to(self.hardware.device).eval()
        positions = getattr(encoder.config, "max_position_embeddings", 512) - 2  # RoBERTa reserves two
        self.splitter = Splitter(tokenizer, positions, keep_markers=not settings.fast)

    @property
    def gazetteer(self) -> Gazetteer | None:
        return self.knowledge.gazetteer if isinstance(self.knowledge, Evidence) else self.knowledge

    def use(self, gazetteer: Gazetteer) -> None:
        if isinstance(self.knowledge, Evidence):
            self.knowledge.gazetteer = gazetteer
        else:
            self.knowledge = gazetteer

    def prepare(self, sentences: Sequence[Words]) -> Inputs:
        features = None if self.knowledge is None else self.knowledge.features(sentences, self.labels)
        return Inputs(self.splitter.windows(sentences), features)

    def batch(self, windows: Sequence[Window], inputs: Inputs) -> Batch:
        return make_batch(windows, inputs.features, self.splitter.pad_id, self.hardware.device)

    def groups(self, inputs: Inputs) -> Iterator[list[Window]]:
        """Windows of like length together: few enough for a CPU's cache, or enough to fill a GPU."""
        room = 1024 if self.hardware.device.type == "cpu" else 16384
        windows, start = sorted(inputs.windows, key=lambda window: -len(window.ids)), 0
        while start < len(windows):
            end = start + room // len(windows[start].ids)
            yield windows[start:end]
            start = end

    def logits(self, sentences: Sequence[Words]) -> Tensor:
        """A row for each word, with the sentences end to end."""
        if self.model.training:
            self.model.eval()
        inputs = self.prepare(sentences)
        logits = torch.empty(sum(map(len, sentences)), self.model.head.out_features)

        def fill(windows: list[Window]) -> None:
            batch = self.batch(windows, inputs)
            with torch.inference_mode(), self.hardware.autocast():
                logits[batch.words] = self.model(batch).float().cpu()

        self.hardware.for_each(fill, list(self.groups(inputs)))
        return logits

    def decode(self, logits: Tensor, lengths: Sequence[int]) -> list[dict[Span, float]]:
        return self.model.head.decode(logits, lengths).by_sentence(lengths, self.labels)

    def entities(self, sentences: Sequence[Words]) -> list[dict[Span, float]]:
        return self.decode(self.logits(sentences), [len(words) for words in sentences])
