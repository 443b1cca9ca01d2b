"""Where a study reads and writes. Each place can be moved with an environment variable."""

import os
from pathlib import Path

_CHECKOUT = Path(__file__).resolve().parents[2]
ROOT = _CHECKOUT if (_CHECKOUT / "run_all.sh").exists() else Path.cwd()


def data_folder() -> Path:
    return _folder("SCDAG_DATA", "data")


def cache_folder() -> Path:
    return _folder("SCDAG_CACHE", ".cache")


def results_folder() -> Path:
    return _folder("SCDAG_RESULTS", "results")


def _folder(variable: str, default: str) -> Path:
    """A relative path that does not exist here counts from the project: notebooks run one folder down."""
    setting = Path(os.environ.get(variable) or ROOT / default).expanduser()
    return (setting if setting.exists() else ROOT / setting).resolve()
