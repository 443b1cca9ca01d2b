"""Does a study's tasks through submitit: in processes on this machine, or as a Slurm job array."""

import os
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from typing import Any

import submitit
import torch
from tqdm import tqdm

from ..files import InputError
from .cache import Task
from .places import cache_folder
from .profiles import XLM_R_LARGE
from .runs import Trunk

Plan = Callable[[], list[Task[Any]]]  # picklable, and gives the same tasks in every process

_GB_A_WORKER, _GB_WITH_XLM_R_LARGE = 6, 15
_SLURM = {"time": 12 * 60, "gpus_per_node": 1, "cpus_per_task": 4, "mem": "32G", "array_parallelism": 32}


def in_order(tasks: Iterable[Task[Any]]) -> list[Task[Any]]:
    """Each task once, with all that they need. One that others wait for comes as early as it can."""
    found, needed = dict[str, Task[Any]](), set[str]()

    def depth(task: Task[Any]) -> int:
        found.setdefault(task.path.name, task)
        needed.update(other.path.name for other in task.needs)
        return 1 + max(map(depth, task.needs), default=0)

    for task in tasks:
        depth(task)
    return sorted(found.values(), key=lambda task: (depth(task), task.path.name not in needed))


class Worker(submitit.helpers.Checkpointable):
    """After a pre-emption or a time-out, submitit calls it again, and a run resumes from its checkpoint."""

    def __call__(self, plan: Plan, names: Sequence[str], threads: int | None = None) -> None:
        torch.set_num_threads(threads or int(os.environ.get("SLURM_CPUS_PER_TASK", 1)))
        tasks = {task.path.name: task for task in plan()}
        if not tasks.keys() >= set(names):
            raise InputError(
                "this node's hardware, data or code differ; set the device and precision for all"
            )
        left = [tasks[name] for name in names]
        while left := [task for task in left if not task.path.exists()]:
            if not any(map(_try, left)):  # all are taken, or wait for others
                for task in left[0].needs:
                    task.ensure()
                left[0].ensure()


def _try(task: Task[Any]) -> bool:
    if all(other.path.exists() for other in task.needs):
        with suppress(TimeoutError):
            task.ensure(wait=False)
            return True
    return False


def usual_workers(gb_each: int = _GB_A_WORKER) -> int:
    """A run on each core gets more done than all cores on one run, if the memory holds them."""
    memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") / 2**30
    on_cpu = 1 if torch.backends.mps.is_available() else min(torch.get_num_threads(), int(memory / gb_each))
    return torch.cuda.device_count() or max(on_cpu, 1)


def in_waves(tasks: Iterable[Task[Any]], workers: int | None) -> list[tuple[list[Task[Any]], int]]:
    """Tasks that go side by side, and on how many workers: a large run must not hold small ones back.

    The narrowest wave is first, so that none of its runs is drawn into a wider one by a task that needs it.
    """
    waves = defaultdict[int, list[Task[Any]]](list)
    for task in tasks:
        gb = _GB_WITH_XLM_R_LARGE if task.work()[0] == XLM_R_LARGE else _GB_A_WORKER
        waves[0 if isinstance(task, Trunk) else workers or usual_workers(gb)].append(task)
    return [(some, min(width, len(some)) or 1) for width, some in sorted(waves.items())]


def threads_each(workers: int) -> int:
    return max(torch.get_num_threads() // workers, 1)


def run_here(plan: Plan, tasks: Sequence[Task[Any]], workers: int) -> None:
    names, jobs = [task.path.name for task in tasks], []
    visible = os.environ.get("CUDA_VISIBLE_DEVICES", ",".join(map(str, range(torch.cuda.device_count()))))
    gpus = [int(number) for number in visible.split(",") if number.isdigit()]
    for number in range(workers):
        executor = submitit.LocalExecutor(cache_folder() / "logs")
        executor.update_parameters(timeout_min=10**6)
        if gpus:
            executor.update_parameters(gpus_per_node=1, visible_gpus=[gpus[number % len(gpus)]])
        jobs.append(executor.submit(Worker(), plan, names, threads_each(workers)))
    _follow(jobs, tasks)


def run_on_slurm(plan: Plan, tasks: Sequence[Task[Any]], options: dict[str, Any]) -> None:
    """`options` are those of submitit's SlurmExecutor, which are sbatch's. A 0 leaves one out."""
    options = _SLURM | {name: int(value) if value.isdigit() else value for name, value in options.items()}
    try:
        executor = submitit.SlurmExecutor(cache_folder() / "logs", max_num_timeout=20)
        executor.update_parameters(
            job_name="scdag", **{name: value for name, value in options.items() if value}
        )
        jobs = executor.map_array(Worker(), [plan] * len(tasks), [[task.path.name] for task in tasks])
    except (RuntimeError, ValueError) as error:
        raise InputError(f"Slurm did not take the jobs: {error}") from None
    _follow(jobs, tasks)


def _follow(jobs: Sequence[submitit.Job[None]], tasks: Sequence[Task[Any]]) -> None:
    """Until all tasks are done. A failure or an interruption ends the jobs; their checkpoints stay."""
    waiting = list(jobs)
    try:
        with tqdm(total=len(tasks), unit="run", desc="Training", smoothing=0) as bar:
            while bar.n < len(tasks) and waiting:
                time.sleep(0.5)
                for job in [job for job in waiting if job.done()]:
                    waiting.remove(job)
                    if error := job.exception():
                        raise InputError(f"a run failed; its log is {job.paths.stderr}\n{error}")
                bar.update(sum(task.path.exists() for task in tasks) - bar.n)
    finally:
        for job in waiting * any(not task.path.exists() for task in tasks):
            job.cancel(check=False)
