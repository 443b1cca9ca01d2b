"""How long a study still has to train, from a few timed steps on this machine."""

import time
from collections.abc import Sequence

from .study import HEADS, METHODS, Study

_STAGE_1_SHARE = 0.12  # of a stage 2 epoch, roughly; the one pass of the frozen encoder adds a third


def seconds_left(studies: Sequence[Study]) -> tuple[int, float]:
    """The number of runs that are not cached, and the time that they will take."""
    count, seconds = 0, 0.0
    for study in studies:
        jobs = [study.job(method, head) for method in METHODS for head in HEADS]
        jobs += [study.job("scdag", "softmax", **changes) for changes in study.reading_changes.values()]
        pending = [job for job in jobs if not job.path.exists()]
        if not pending:
            continue
        started = time.monotonic()
        trainer = pending[len(pending) // 2].trainer()
        setting_up, batches, times = time.monotonic() - started, trainer.shuffled(0)[:5], []
        for windows in batches:
            started = time.monotonic()
            trainer.stage_two_step(windows, done=0.5)
            times.append((time.monotonic() - started) / sum(len(window.ids) for window in windows))
        an_epoch = sorted(times)[len(times) // 2] * sum(len(window.ids) for window in trainer.inputs.windows)
        for job in pending:
            stage_1 = (job.settings.method == "scdag") * (1 / 3 + _STAGE_1_SHARE * job.settings.adapt_epochs)
            seconds += setting_up + an_epoch * (trainer.epochs + stage_1)
        count += len(pending)
    return count, seconds
