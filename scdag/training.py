"""The two stages of section 4.3, as a loop that can be stopped and resumed at any step."""

import hashlib
import math
import time
from collections.abc import Callable, Sequence
from itertools import cycle, islice
from pathlib import Path
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn
from tqdm import tqdm

from .corpus import Sentence, labels_of, tag_numbers
from .encoder import Encoder
from .files import InputError, atomic
from .heads import start_at_shares
from .int8_training import train_in_int8
from .labeller import Inputs, Knowledge, Labeller
from .metrics import score_spans
from .model import at_words
from .optimizer import AdamW, schedule
from .pieces import Batch, Window
from .pretrained import load_pretrained
from .quantize import require_int8
from .settings import Settings

CHECKPOINT_SECONDS = 120
MIN_UPDATES = 300  # unless the epochs are given, so that a small corpus is learned too
_PROGRESS = ("step", "adapted", "log", "best")


def data_digest(sentences: Sequence[Sentence], knowledge: Knowledge | None, labels: Sequence[str]) -> str:
    """Changes with anything that a model would see of these sentences."""
    digest = hashlib.sha256(repr([(sentence.words, sentence.tags) for sentence in sentences]).encode())
    if knowledge is not None:
        digest.update(knowledge.features([sentence.words for sentence in sentences], labels).data)
    return digest.hexdigest()


def length_batches[W: tuple[Any, ...]](
    windows: Sequence[W], size: int, rng: np.random.Generator
) -> list[list[W]]:
    """Random batches of like length, in random order. An item's first field is what the network reads."""
    order = np.argsort(np.array([len(window[0]) for window in windows]) + rng.random(len(windows)))
    starts = rng.permutation(range(0, len(order), size))
    return [[windows[index] for index in order[start : start + size]] for start in starts]


class Trainer:
    def __init__(
        self,
        settings: Settings,
        sentences: Sequence[Sentence],
        held_out: Sequence[Sentence] = (),
        knowledge: Knowledge | None = None,
        progress: bool = True,
        start: Callable[[Encoder], None] | None = None,
    ) -> None:
        """`start` sets the encoder up, if it is not to start as it was pretrained."""
        self.settings, self.sentences, self.held_out, self.progress = settings, sentences, held_out, progress
        torch.manual_seed(settings.seed)
        labels = labels_of(sentences)
        self.labeller = Labeller(*load_pretrained(settings.encoder), labels, knowledge, settings)
        self.model, self.hardware = self.labeller.model, self.labeller.hardware
        if settings.precision == "int8":
            require_int8(self.model.encoder, self.hardware)
        if self.hardware.trains_in_int8:
            train_in_int8(self.model.encoder)
        self.inputs = self.prepare()
        self.tags = np.array(tag_numbers(sentences, labels))
        self.targets = self.model.head.targets(self.tags)
        start_at_shares(self.model.head, self.targets)
        if settings.method == "scdag" and settings.tuned_epochs:
            start_at_shares(self.model.adaptation.semantic_tags, self.tags)
        self.steps_an_epoch = math.ceil(
            (settings.epoch_size or len(self.inputs.windows)) / settings.batch_size
        )
        self.epochs = settings.epochs or min(50, max(4, math.ceil(MIN_UPDATES / self.steps_an_epoch)))
        (start or self.add_lexicon)(self.model.encoder)
        if self.hardware.device.type == "cuda":
            self.model.encoder.train_on_graphs()
        self.optimizer = self.make_optimizer()
        self.scaler = torch.GradScaler(
            self.hardware.device.type, enabled=self.hardware.dtype == torch.float16
        )
        self.step, self.adapted = 0, settings.method != "scdag"
        self.log: list[dict[str, Any]] = []  # the losses of each step, and the held-out score of each epoch
        self.best: dict[str, Any] = {"micro_f1": -1.0, "weights": []}

    def prepare(self) -> Inputs:
        return self.labeller.prepare([sentence.words for sentence in self.sentences])

    def add_lexicon(self, encoder: Encoder) -> None:
        pieces = {piece for window in self.inputs.windows for piece in window.ids}
        encoder.add_lexicon(torch.tensor(sorted(pieces)))

    def fit(self, checkpoint: Path | None = None) -> Labeller:
        """Trains, and keeps the weights of the epoch that did best on the held-out sentences."""
        settings, total, saved = self.settings, self.epochs * self.steps_an_epoch, time.monotonic()
        if checkpoint is not None:
            self.restore(checkpoint)
        adapt_at = settings.tuned_epochs if settings.method == "scdag" else 0
        with self.bar(f"{settings.method}, {settings.head}", total, self.step) as bar:
            for epoch in range(self.step // self.steps_an_epoch, self.epochs):
                if epoch == adapt_at and not self.adapted:
                    self.stage_one()
                    self.adapted = True
                    bar.unpause()
                for windows in self.shuffled(epoch)[self.step % self.steps_an_epoch :]:
                    if checkpoint is not None and time.monotonic() - saved > CHECKPOINT_SECONDS:
                        self.save(checkpoint)
                        saved = time.monotonic()
                    self.stage_two_step(windows, self.step / total, alone=epoch < adapt_at)
                    self.step += 1
                    bar.update()
                if self.held_out and epoch >= adapt_at:
                    bar.set_postfix(held_out_f1=f"{self.validate():.3f}")
        for master, best in zip(self.optimizer.masters.values(), self.best["weights"]):
            master.copy_(best)
        self.optimizer.finish()
        self.model.eval().encoder.replayed = None
        return self.labeller

    def stage_one(self) -> None:
        """Adapts the gazetteer network to the frozen encoder, whose states are computed just once."""
        settings = self.settings
        if not settings.adapt_epochs or not (settings.sentence_kl or settings.entity_kl):
            return
        self.model.eval()
        batches = self.shuffled(self.epochs)
        optimizer, states = self.make_optimizer("gazetteer", "adaptation"), dict[int, Tensor]()
        rng = np.random.default_rng(settings.seed)
        order = [index for _ in range(settings.adapt_epochs) for index in rng.permutation(len(batches))]
        self.model.gazetteer.train()  # cuDNN's LSTM has no backward pass otherwise
        for step, index in enumerate(self.bar("stage 1", len(order), steps=order)):
            batch = self.labeller.batch(batches[index], self.inputs)
            with self.hardware.autocast():
                if index not in states:
                    with torch.no_grad():
                        states[index] = self.model.encoder(batch.ids, batch.mask).to(
                            "cpu", self.hardware.dtype
                        )
                losses = self.adaptation_losses(states[index].to(batch.ids.device), batch)
            self.scaler.scale(torch.stack([*losses.values()]).sum()).backward()
            self.update(optimizer, step / len(order))
            self.record(1, step / len(batches), losses)

    def stage_two_step(self, windows: list[Window], done: float, alone: bool = False) -> None:
        torch.manual_seed(self.settings.seed * 1_000_003 + self.step)  # a resumed run draws the same masks
        if not self.model.training:
            self.model.train()
        size, means = math.ceil(len(windows) / self.settings.accumulate), dict[str, Tensor]()
        for start in range(0, len(windows), size):
            batch = self.labeller.batch(windows[start : start + size], self.inputs)
            share = len(batch.lengths) / len(windows)
            with self.hardware.autocast():
                losses = self.encoder_losses(batch) if alone else self.joint_losses(batch)
            self.scaler.scale(losses["L4"] * share).backward()
            means = {name: means.get(name, 0) + loss.detach() * share for name, loss in losses.items()}
        self.update(self.optimizer, done)
        self.record(0 if alone else 2, self.step / self.steps_an_epoch, means)

    def joint_losses(self, batch: Batch) -> dict[str, Tensor]:
        """Equations 3 and 4. Matched tags feed the classifier; true tags feed only the KL terms."""
        semantic = self.model.encode(batch)
        logits = self.model.classify(semantic, batch)
        supervised = self.model.head.loss(logits, self.of_words(self.targets, batch), batch.lengths)
        kl = self.adaptation_losses(semantic, batch) if self.settings.method == "scdag" else {}
        return {**kl, "L3": supervised, "L4": self.settings.kl_weight * sum(kl.values()) + supervised}

    def adaptation_losses(self, semantic: Tensor, batch: Batch) -> dict[str, Tensor]:
        wanted = {"L1": self.settings.sentence_kl, "L2": self.settings.entity_kl}
        losses = self.model.adapt(semantic, batch, self.of_words(self.tags, batch))
        return {name: loss for name, loss in losses.items() if wanted[name]}

    def encoder_losses(self, batch: Batch) -> dict[str, Tensor]:
        """Before stage 1, the encoder and its projection to tags can learn as a plain tagger."""
        logits = self.model.adaptation.semantic_tags(
            at_words(self.model.encoder(batch.ids, batch.mask), batch)
        )
        loss = F.cross_entropy(logits.float(), self.of_words(self.tags, batch))
        return {"L3": loss, "L4": loss}

    def of_words(self, values: np.ndarray, batch: Batch) -> Tensor:
        return torch.as_tensor(values[batch.words], device=self.hardware.device)

    def shuffled(self, epoch: int) -> list[list[Window]]:
        rng = np.random.default_rng([self.settings.seed, epoch])
        batches = length_batches(self.inputs.windows, self.settings.batch_size, rng)
        return list(islice(cycle(batches), self.steps_an_epoch))

    def make_optimizer(self, *parts: str) -> AdamW:
        """For the named parts of the model, or all. Each part has its own rate."""
        settings, width = self.settings, self.model.encoder.width
        usual = 3e-4 if width <= 512 else 1e-4 if width <= 768 else 2e-5
        encoder_rate = usual if settings.lr_encoder is None else settings.lr_encoder
        rate_of = {"encoder": encoder_rate, "gazetteer": settings.lr_gazetteer}
        rates = {
            weight: rate_of.get(name, settings.lr_classifier)
            for name, part in self.model.named_children()
            for weight in part.parameters()
            if weight.requires_grad and (name in parts or not parts)
        }
        if (
            not self.model.encoder.blocks
            or self.model.encoder.replayed
            or self.hardware.dtype != torch.bfloat16
        ):
            return AdamW(rates)
        dense = [layer.weight for layer in self.model.encoder.modules() if isinstance(layer, nn.Linear)]
        return AdamW(rates, rounded=() if parts else dense)

    def update(self, optimizer: AdamW, done: float) -> None:
        optimizer.factor = schedule(done, self.settings.warmup)
        self.scaler.step(optimizer)
        self.scaler.update()
        optimizer.zero_grad()

    def record(self, stage: int, epoch: float, losses: dict[str, Tensor]) -> None:
        values = {name: loss.item() for name, loss in losses.items()}
        if not math.isfinite(sum(values.values())):
            raise InputError(f"the loss diverged in epoch {int(epoch) + 1}; lower the learning rates")
        self.log.append({"stage": stage, "epoch": epoch, **values})

    def validate(self) -> float:
        """Epochs are compared by micro-F1: on a small slice, one mention of a rare label sways macro-F1."""
        predicted = self.labeller.entities([sentence.words for sentence in self.held_out])
        scores = score_spans([sentence.spans for sentence in self.held_out], predicted)
        epoch = self.step / self.steps_an_epoch
        self.log.append({"epoch": epoch, "macro_f1": scores.macro_f1, "micro_f1": scores.micro_f1})
        if scores.micro_f1 >= self.best["micro_f1"]:
            weights = [master.to("cpu", copy=True) for master in self.optimizer.masters.values()]
            self.best = {"micro_f1": scores.micro_f1, "weights": weights}
        return scores.micro_f1

    def bar(self, title: str, total: int, done: int = 0, steps: Sequence[int] | None = None) -> tqdm:
        return tqdm(
            steps, title, total, leave=False, initial=done, unit="step", mininterval=2, smoothing=0.02,
            disable=not self.progress,
        )  # fmt: skip

    def fingerprint(self) -> str:
        sentences = [*self.sentences, *self.held_out]
        return repr(self.settings) + data_digest(sentences, self.labeller.knowledge, self.labeller.labels)

    def save(self, checkpoint: Path) -> None:
        state = {name: getattr(self, name) for name in _PROGRESS}
        state |= {"optimizer": self.optimizer.tensors(), "scaler": self.scaler.state_dict()}
        with atomic(checkpoint) as draft, draft.open("wb") as file:
            torch.save({**state, "fingerprint": self.fingerprint()}, file)

    def restore(self, checkpoint: Path) -> None:
        """Picks up a run with the same settings and data; any other checkpoint is of no use."""
        state = torch.load(checkpoint, "cpu", weights_only=True) if checkpoint.exists() else None
        if state is not None and state["fingerprint"] == self.fingerprint():
            vars(self).update({name: state[name] for name in _PROGRESS})
            self.optimizer.restore(state["optimizer"])
            self.scaler.load_state_dict(state["scaler"])
