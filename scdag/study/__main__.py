"""Runs the notebooks with papermill. `run_all.sh` calls this once it has an environment."""

import argparse
import logging
import os
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, get_args

import nbformat
import papermill
from traitlets.config import Config

from ..files import InputError, atomic
from .places import ROOT, cache_folder, data_folder, results_folder
from .profiles import PROFILES, DataChoice


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="./run_all.sh", description="Runs every notebook.")
    add = parser.add_argument
    add("--profile", choices=PROFILES, default="quick", help="default: quick")
    add("--lang", nargs="+", action="extend", metavar="L", help="default: the profile's languages")
    add("--data", choices=get_args(DataChoice), help="`real` fails rather than fall back on the sample")
    add("--offline", action="store_true", help="download no data")
    add("--set", action="append", default=[], metavar="NAME=VALUE", help="override a setting, as epochs=2")
    return parser.parse_args()


def render(notebook: Path, output: Path, parameters: dict[str, Any]) -> None:
    """A failed or interrupted run leaves the last good rendering in place."""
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
        )
        del result.metadata.papermill["input_path"], result.metadata.papermill["output_path"]
        nbformat.write(result, draft)


def main(options: argparse.Namespace) -> None:
    from .estimate import seconds_left
    from .study import Study

    # The kernels start in another folder, and must be this Python.
    places = {"SCDAG_DATA": data_folder(), "SCDAG_CACHE": cache_folder(), "SCDAG_RESULTS": results_folder()}
    os.environ.update({name: str(place) for name, place in places.items()}, JUPYTER_PREFER_ENV_PATH="1")
    logging.getLogger("papermill").setLevel(logging.ERROR)
    shared = {"profile": options.profile, "offline": options.offline}
    shared |= dict(pair.partition("=")[::2] for pair in options.set)
    languages = options.lang or PROFILES[options.profile].languages
    studies = [Study(lang, data=options.data, **shared) for lang in languages]
    for study in studies:
        print(study.data.notice or f"Data: {study.subject}, {len(study.data.train):,} training sentences.")
    runs, seconds = seconds_left(studies)
    print(f"Runs to train: {runs}. This will take about {seconds / 60 + len(studies):.0f} min.", flush=True)
    for study in studies:
        parameters = {"lang": study.lang, "data": "sample" if study.data.is_sample else "real", **shared}
        for notebook in sorted((ROOT / "notebooks").glob("[0-9][0-9]_*.ipynb")):
            print(f"{study.lang}: {notebook.name}", flush=True)
            started = time.monotonic()
            render(notebook, study.folder / notebook.name, parameters)
            print(f"{study.lang}: {notebook.name} took {time.monotonic() - started:.0f} s", flush=True)
    for study in studies:
        print(f"Notebooks, tables and figures: {study.folder}\nAll scores: {study.root / 'scores.csv'}")


if __name__ == "__main__":
    try:
        main(parse())
    except (InputError, papermill.PapermillExecutionError) as error:
        sys.exit(f"run_all.sh: {error}")
    except KeyboardInterrupt:
        sys.exit("Stopped. The same command picks up where this left off.")
