"""Gives each peer an environment of its own, and runs jobs in it."""

import json
import subprocess
import sys
import tempfile
from importlib.metadata import version
from pathlib import Path
from typing import Any

from scdag.study.places import ROOT, cache_folder

from .systems import GPU

FOLDER = cache_folder() / "benchmarks"
PACKAGES = {
    "transformers_peer": [f"transformers=={version('transformers')}", "accelerate"],
    "flair_peer": ["flair"],
    "span_marker_peer": ["span-marker"],
}


class Failed(Exception):
    """A peer did not install or did not run. The tables say so."""


def python_for(system: str) -> Path:
    if system not in PACKAGES:
        return Path(sys.executable)
    folder = FOLDER / system
    python, done = folder / "bin" / "python", folder / "installed"
    if not done.exists():
        _call([sys.executable, "-m", "venv", folder], "did not install")
        same_torch = f"torch=={version('torch')}"
        _call([python, "-m", "pip", "install", "--quiet", same_torch, *PACKAGES[system]], "did not install")
        done.touch()
    return python


def runnable[T](systems: dict[str, tuple[str, T]]) -> dict[str, tuple[str, T]]:
    """Of the others, only transformers has been set up for a GPU."""
    return {name: entry for name, entry in systems.items() if not GPU or entry[0] == "transformers_peer"}


def measure(system: str, task: str, jobs: list[dict[str, Any]]) -> list[dict[str, float]]:
    print(f"{task}: {system}, {jobs[0]['encoder']}", file=sys.stderr, flush=True)
    with tempfile.TemporaryDirectory() as folder:
        job, result = Path(folder, "job.json"), Path(folder, "result.json")
        job.write_text(json.dumps([system, task, jobs]))
        _call([python_for(system), "-m", "benchmarks.worker", job, result], "did not run")
        return json.loads(result.read_text())


def versions() -> str:
    """Of the peers that are installed."""
    found = []
    for system, (package, *_) in PACKAGES.items():
        if (FOLDER / system / "installed").exists():
            name = package.partition("=")[0]
            code = f"from importlib.metadata import version; print(version({name!r}))"
            found.append(f"{name} {_call([python_for(system), '-c', code], 'has no version').strip()}")
    return ", ".join(found)


def _call(command: list[Any], problem: str) -> str:
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    if done.returncode:
        print(done.stderr[-2000:], file=sys.stderr)
        raise Failed(problem)
    return done.stdout
