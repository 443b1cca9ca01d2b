"""A record of each scored run, and the `scores.csv` gathered from the records."""

import csv
import hashlib
import json
from pathlib import Path
from typing import Any

from filelock import FileLock

from ..files import write_text
from .places import cache_folder


def write_record(folder: Path, run: dict[str, Any], facts: dict[str, Any], scores: dict[str, Any]) -> str:
    """`run` tells the run from all others, so training it again replaces its record. Returns its name."""
    digest = hashlib.sha256(json.dumps(run).encode()).hexdigest()[:8]
    name = f"{run['lang']}-{run['method']}-{run['head']}-{digest}"
    with write_text(folder / "runs" / f"{name}.json") as file:
        file.write(json.dumps({**run, **facts, "scores": scores}, indent=1) + "\n")
    with FileLock(cache_folder() / "scores.lock"):
        gather(folder)
    return name


def gather(folder: Path) -> None:
    rows = []
    for path in sorted((folder / "runs").glob("*.json")):
        record = json.loads(path.read_text(encoding="utf-8"))
        scores = record.pop("scores")
        rows += [{**record, "split": split, **figures} for split, figures in scores.items()]
    leading = ["lang", "encoder", "method", "head", "variant", "split", "seed", "macro_f1"]
    columns = list(dict.fromkeys([*leading, *(column for row in rows for column in row)]))
    with write_text(folder / "scores.csv") as file:
        writer = csv.DictWriter(file, columns, lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)
