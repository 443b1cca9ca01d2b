"""Trains the runs, then renders the notebooks with papermill.

`run_all.sh` calls this once it has an environment.
"""

import argparse
import logging
import os
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, get_args

import nbformat
import papermill
from traitlets.config import Config

from ..files import InputError, atomic
from ..settings import Settings
from .places import cache_folder, data_folder, results_folder
from .profiles import EXTRAS, PROFILES, DataChoice
lazy from .estimate import seconds_for
lazy from .outcomes import reuse
lazy from .plan import SUMMARY, Plan
lazy from .runs import Trunk
lazy from .scheduling import in_waves, run_here, run_on_slurm, threads_each, usual_workers


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="./run_all.sh", description="Trains the runs, and renders every notebook."
    )
    add = parser.add_argument
    add("--profile", choices=PROFILES, default="quick", help="default: quick")
    add("--lang", nargs="+", action="extend", metavar="L", help="default: the profile's languages")
    add("--data", choices=get_args(DataChoice), help="`real` fails rather than fall back on the sample")
    add("--offline", action="store_true", help="download no data")
    add("--set", action="append", default=[], metavar="NAME=VALUE", help="override a setting, as epochs=2")
    add("--notebook", nargs="+", action="extend", default=[], metavar="NN", help="default: all")
    add("--skip", nargs="+", action="extend", default=[], choices=EXTRAS, help="leave these experiments out")
    add("--reuse", action="store_true", help="take the runs that results/ has, and train only the others")
    add("--dry-run", action="store_true", help="list the runs with their estimated cost, and train nothing")
    add(
        "--workers", type=int, metavar="N", help="runs at a time; default: one for each GPU, or for each core"
    )
    add(
        "--slurm",
        nargs="*",
        metavar="NAME=VALUE",
        help="train as a job array, with sbatch options as partition=gpu",
    )
    options = parser.parse_args()
    if options.workers is not None and options.workers < 1:
        parser.error("--workers must be at least 1")
    return options


def render(notebook: Path, output: Path, parameters: dict[str, Any]) -> None:
    """A failed or interrupted run leaves the last good rendering in place."""
    started = time.monotonic()
    with atomic(output) as draft, TemporaryDirectory() as private:
        sockets = Config(KernelManager={"transport": "ipc", "ip": f"{private}/kernel"})  # opens no port
        result = papermill.execute_notebook(
            notebook,
            draft,
            parameters,
            cwd=notebook.parent,
            progress_bar=False,
            stderr_file=sys.stderr,
            config=sockets,
            extra_arguments=["--log-level=CRITICAL"],  # or the signal that ends a kernel may show as an error
        )
        del result.metadata.papermill["input_path"], result.metadata.papermill["output_path"]
        nbformat.write(result, draft)
    print(f"{output.parent.name}/{output.name} took {time.monotonic() - started:.0f} s", flush=True)


def train(plan: Plan, options: argparse.Namespace) -> None:
    tasks, like = plan(), Settings.of(**PROFILES[options.profile].settings | pairs(options.set))
    left = [task for task in tasks if not task.path.exists()]
    waves, minutes, total = in_waves(left, options.workers), dict[Any, float](), 0.0
    for some, workers in waves:
        costs = {task: seconds_for(task, like, threads_each(workers)) / 60 for task in some}
        minutes |= costs
        total += max(sum(costs.values()) / workers, *costs.values())
    for task in tasks * options.dry_run:
        print(f"{f'{minutes[task]:,.1f} min' if task in minutes else 'cached':>12}  {task.name}")
    print(
        f"Runs to train: {len(left)} of {len(tasks)}. Training takes about {total:,.0f} min here.", flush=True
    )
    if options.dry_run or not left:
        return
    if options.slurm is not None:
        return run_on_slurm(plan, left, pairs(options.slurm))
    for some, workers in waves:
        if isinstance(some[0], Trunk):  # all others wait for it, so it gets the whole machine
            for trunk in some:
                trunk.ensure()
        else:
            run_here(plan, some, workers)


def pairs(texts: list[str]) -> dict[str, str]:
    return dict(text.partition("=")[::2] for text in texts)


def main(options: argparse.Namespace) -> None:
    os.environ.setdefault("GOMP_SPINCOUNT", "3000")  # before torch loads, as in `scdag.cli`
    # The workers and kernels start in another folder, and must be this Python.
    places = {"SCDAG_DATA": data_folder(), "SCDAG_CACHE": cache_folder(), "SCDAG_RESULTS": results_folder()}
    os.environ.update({name: str(place) for name, place in places.items()}, JUPYTER_PREFER_ENV_PATH="1")
    logging.getLogger("papermill").setLevel(logging.ERROR)
    shared = {
        "profile": options.profile,
        "data": options.data,
        "offline": options.offline,
        "skip": " ".join(options.skip),
        **pairs(options.set),
    }
    plan = Plan(options.lang or PROFILES[options.profile].languages, options.notebook, shared)
    for study in plan.studies:
        if options.reuse:
            reuse(study.root)
        print(f"{study.title('Data')}: {len(study.data.train):,} training sentences. {study.data.notice}")
    if plan.normalization and plan.normalization.notice:
        print(plan.normalization.notice)
    train(plan, options)
    if options.dry_run:
        return
    renderings = [(notebook, folder / notebook.name, some) for notebook, folder, some in plan.renderings()]
    os.environ["OMP_NUM_THREADS"] = "1"  # the notebooks only read the cache
    with ThreadPoolExecutor(options.workers or usual_workers()) as pool:
        for last in (False, True):  # the summary reads what the others leave
            list(
                pool.map(
                    lambda one: render(*one),
                    [one for one in renderings if one[0].name.startswith(SUMMARY) == last],
                )
            )
    print(
        "Notebooks, tables and figures:",
        *dict.fromkeys(output.parent for _, output, _ in renderings),
        sep="\n  ",
    )


if __name__ == "__main__":
    try:
        main(parse())
    except (InputError, papermill.PapermillExecutionError) as error:
        sys.exit(f"run_all.sh: {error}")
    except KeyboardInterrupt:
        sys.exit("Stopped. The same command picks up where this left off.")
