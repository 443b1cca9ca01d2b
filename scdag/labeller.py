"""A model with all that it needs to label tokenized sentences: tokenizer, labels, gazetteer, hardware."""

from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from .encoder import Encoder
from .gazetteer import Gazetteer
from .hardware import choose_hardware
from .model import Model
from .pieces import Batch, Splitter, Window, make_batch
from .settings import Settings
from .tags import Span

Words = Sequence[str]


class Inputs(NamedTuple):
    windows: list[Window]
    features: np.ndarray | None  # a row for each word


class Labeller:
    def __init__(
        self,
        encoder: Any,
        tokenizer: Any,
        labels: Sequence[str],
        gazetteer: Gazetteer | None,
        settings: Settings,
    ) -> None:
        self.labels, self.gazetteer, self.settings = list(labels), gazetteer, settings
        self.hardware = choose_hardware(settings.device, settings.precision)
        if self.hardware.device.type == "cpu":  # where the fused kernel's backward pass is slow
            encoder.set_attn_implementation("eager")
        self.model = Model(Encoder(encoder, settings.dropout, settings.fast), len(labels), settings)
        self.model.to(self.hardware.device).eval()
        positions = getattr(encoder.config, "max_position_embeddings", 512) - 2  # RoBERTa reserves two
        self.splitter = Splitter(tokenizer, positions, keep_markers=not settings.fast)

    def prepare(self, sentences: Sequence[Words]) -> Inputs:
        features = None if self.gazetteer is None else self.gazetteer.features(sentences, self.labels)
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
        """For each sentence, its entities in order, with their scores."""
        found = self.model.head.decode(logits, lengths)
        offsets = [0, *accumulate(lengths)]
        owners = np.searchsorted(offsets, found.starts, side="right") - 1
        entities: list[dict[Span, float]] = [{} for _ in lengths]
        for owner, start, end, label, score in zip(owners.tolist(), *(column.tolist() for column in found)):
            entities[owner][Span(start - offsets[owner], end - offsets[owner], self.labels[label])] = score
        return entities

    def entities(self, sentences: Sequence[Words]) -> list[dict[Span, float]]:
        return self.decode(self.logits(sentences), [len(words) for words in sentences])
