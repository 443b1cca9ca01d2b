"""How long a task will take, from a few timed steps on this machine."""

import time
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from itertools import pairwise
from statistics import median
from typing import Any

import torch

from ..corpus import Sentence
from ..settings import Settings
from ..sources.sample import sample_sentences
from ..training import Trainer
from .cache import Task
from .tiny import real_encoder


def seconds_for(task: Task[Any], like: Settings, threads: int) -> float:
    """For a worker with so many threads, and with the device, precision and training path of `like`."""
    encoder, words = task.work()
    setting_up, a_word = _pace(replace(like, encoder=encoder, batch_size=32, epoch_size=None), threads)
    return setting_up + words * a_word


@cache
def _pace(settings: Settings, threads: int) -> tuple[float, float]:
    short = sample_sentences("hi", "train")
    sentences: Sequence[Sentence] = [
        Sentence(a.words + b.words, [*(a.tags or ()), *(b.tags or ())]) for a, b in pairwise(short)
    ]
    started, trainer = time.monotonic(), Trainer(real_encoder(settings), sentences, progress=False)
    setting_up, times = time.monotonic() - started, []
    usual = torch.get_num_threads()
    torch.set_num_threads(threads)
    try:
        for windows in trainer.shuffled(0) * 2:
            started = time.monotonic()
            trainer.stage_two_step(windows, done=0.5)
            times.append((time.monotonic() - started) / sum(len(window.own) for window in windows))
    finally:
        torch.set_num_threads(usual)
    return min(setting_up, 5), median(times)
