"""Times one system inside its own environment: `python -m benchmarks.worker JOB.json RESULT.json`."""

import json
import statistics
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any

import torch

lazy from scdag.int8_products import product  # the peers' environments lack scdag

ENOUGH_SECONDS = 6
FORMATS = {"fp32": torch.float32, "bf16": torch.bfloat16, "int8": torch.int8}


class Enough(Exception):
    pass


def product_rate(dtype: torch.dtype) -> float:
    """The best matrix-product rate that the machine gives at this moment, in operations a second."""
    left, right, times = torch.randn(1024, 768).to(dtype), torch.randn(768, 3072).to(dtype), []
    for _ in range(30):
        started = time.perf_counter()
        product(left.numpy(), right.numpy()) if dtype == torch.int8 else left @ right
        times.append(time.perf_counter() - started)
    return 2 * 1024 * 768 * 3072 / statistics.median(times)


def train(
    system: ModuleType, sentences: list[Any], limited: Sequence[str] = (), **job: Any
) -> dict[str, float]:
    """The first epoch warms up and is not counted. `limited` adds the machine's limit in those formats."""
    ends: list[float] = []

    def epoch_done() -> None:
        ends.append(time.perf_counter())
        if ends[-1] - ends[0] > ENOUGH_SECONDS:
            raise Enough

    with suppress(Enough):
        system.train(sentences=sentences, epoch_done=epoch_done, **job)
    limits = {name: product_rate(FORMATS[name]) for name in limited}
    return {"rate": len(sentences) * (len(ends) - 1) / (ends[-1] - ends[0]), **limits}


def tag(system: ModuleType, texts: list[str], **job: Any) -> dict[str, float]:
    tagger, singles = system.tagger(**job), []
    tagger(texts[:32])
    for text in texts[-21:]:
        started = time.perf_counter()
        tagger([text])
        singles.append(time.perf_counter() - started)
    started = time.perf_counter()
    tagger(texts)
    return {"rate": len(texts) / (time.perf_counter() - started), "one": statistics.median(singles)}


def whole(system: ModuleType, **job: Any) -> dict[str, float]:
    system.train_and_save(**job)
    return {}


if __name__ == "__main__":
    name, task, jobs = json.loads(Path(sys.argv[1]).read_text(encoding="utf-8"))
    module, measure = (
        import_module(f"benchmarks.systems.{name}"),
        {"train": train, "tag": tag, "whole": whole}[task],
    )
    Path(sys.argv[2]).write_text(json.dumps([measure(module, **job) for job in jobs]))
