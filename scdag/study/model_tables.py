"""The tables of notebooks 03 and 04."""

from itertools import pairwise

from .paper import TABLE_4
from .presenting import Table, percent
from .profiles import READINGS
from .runs import Run
from .scoring import Difference, paired_bootstrap
from .study import HEADS, Cell, Study

NAMES = {
    "base": "Base", "integration": "Integration", "scdag": "SCDAG",
    "crf": "CRF", "softmax": "Softmax", "span": "Span",
}  # fmt: skip
_INTERVALS = "Intervals are 95% paired bootstraps over sentences; they leave out the variance between seeds."


def table_4(study: Study, runs: dict[Cell, Run], name: str = "table_4") -> Table:
    rows = []
    for (method, head), run in runs.items():
        scores = study.scores(run)
        rows.append(
            {
                "Method": NAMES[method],
                "Head": NAMES[head],
                "Macro-F1": percent(scores["macro_f1"]),
                "Paper (XLM-R large, 20 epochs)": f"{TABLE_4[method, head][study.lang]:.1f}",
                "Micro-F1": percent(scores["micro_f1"]),
                "Coarse macro-F1": percent(scores["coarse_macro_f1"]),
                "Unseen macro-F1": percent(scores["unseen_macro_f1"]),
                "Unseen micro-F1": percent(scores["unseen_micro_f1"]),
            }
        )
    note = f"Trained with {study.budget}. Unseen: only mentions whose words are never a training mention."
    return study.table(name, "Table 4: scores on dev", rows, note)


def gains(study: Study, runs: dict[Cell, Run], name: str = "gains") -> Table:
    """What each method adds to the one before it, for each head and for their mean."""
    rows = []
    for before, after in pairwise(dict.fromkeys(method for method, _ in runs)):
        for heads in [*([head] for head in HEADS), HEADS]:
            ours, theirs = ([runs[method, head] for head in heads] for method in (after, before))
            gain = _difference(study, "dev", ours, theirs)
            claimed = sum(TABLE_4[after, h][study.lang] - TABLE_4[before, h][study.lang] for h in heads)
            rows.append(
                {
                    "Step": f"{NAMES[before]} to {NAMES[after]}",
                    "Head": NAMES[heads[0]] if len(heads) == 1 else "mean of the three",
                    "Gain": str(gain),
                    "Verdict": gain.verdict,
                    "Paper": f"{claimed / len(heads):+.1f}",
                }
            )
    return study.table(name, "Gains in dev macro-F1", rows, f"Trained with {study.budget}. {_INTERVALS}")


def readings_table(study: Study, runs: dict[Cell, Run], readings: dict[str, Run]) -> Table:
    baseline = runs["integration", "softmax"]
    compared = {"Integration": baseline, "SCDAG as in Table 4": runs["scdag", "softmax"]}
    rows = []
    for name, run in (compared | {f"SCDAG, {name}": readings.get(name) for name in READINGS}).items():
        row = {"Reading": name, "Held-out macro-F1": "not run"}
        if run is not None:
            scores = study.scores(run, "held_out")
            row["Held-out macro-F1"] = percent(scores["macro_f1"])
            row["Against Integration"] = (
                "" if run is baseline else str(_difference(study, "held_out", [run], [baseline]))
            )
            row["Held-out micro-F1"] = percent(scores["micro_f1"])
        rows.append(row)
    note = f"Softmax head, {study.budget}. {_INTERVALS}"
    return study.table("readings", "Other readings of the paper, on held-out train", rows, note)


def _difference(study: Study, split: str, ours: list[Run], theirs: list[Run]) -> Difference:
    first, second = ([run.predicted[split] for run in runs] for runs in (ours, theirs))
    return paired_bootstrap(getattr(study.data, split), first, second)
