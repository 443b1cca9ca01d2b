"""Measures this project beside its peers, and prints the tables of docs/speed.md."""

import argparse
from importlib import import_module

from scdag.settings import MINILM

from .peers import versions

PARTS = {
    "loops": "training", "processes": "training", "tagging": "tagging", "int8": "tagging",
    "everyday": "everyday", "matching": "matching", "scaling": "scaling", "dump": "dump",
    "accuracy": "accuracy",
}  # fmt: skip

if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="benchmarks/run.sh", description=__doc__)
    parser.add_argument(
        "--part", nargs="+", choices=PARTS, help="default: all but accuracy, which takes hours"
    )
    parser.add_argument("--encoder", nargs="+", default=[MINILM, "FacebookAI/xlm-roberta-base"])
    parser.add_argument("--lang", nargs="+", default=["hi", "en", "zh"])
    options = parser.parse_args()
    for part in options.part or list(PARTS)[:-1]:
        for table in getattr(import_module(f"benchmarks.{PARTS[part]}"), part)(options.encoder, options.lang):
            print(table._repr_markdown_(), flush=True)
    print(f"Peers: {versions()}")
