"""Whether the fast path costs accuracy: Base with Softmax over three seeds, fast and stock. Resumable."""

from collections.abc import Iterator
from statistics import fmean, stdev

from scdag.study.presenting import Table, percent
from scdag.study.scoring import summarize
from scdag.study.study import Study

COLUMNS = {
    "Dev macro-F1": ("dev", "macro_f1"),
    "Dev micro-F1": ("dev", "micro_f1"),
    "Held-out micro-F1": ("held_out", "micro_f1"),
}


def accuracy(encoders: list[str], languages: list[str]) -> Iterator[Table]:
    rows = []
    for encoder in encoders:
        for lang in languages:
            study = Study(lang, "cpu", encoder=encoder)
            for path, fast in (("fast", True), ("stock", False)):
                runs = [study.job("base", "softmax", seed=seed, fast=fast).run() for seed in range(3)]
                row = {"Encoder": encoder, "Language": lang, "Path": path}
                for name, (split, measure) in COLUMNS.items():
                    scores = [summarize(study.count(run.predicted)[split])[measure] for run in runs]
                    each = ", ".join(map(percent, scores))
                    row[name] = f"{percent(fmean(scores))} ± {percent(stdev(scores))} ({each})"
                rows.append(row)
    yield Table("Fast and stock training: mean and standard deviation of three seeds", rows)
