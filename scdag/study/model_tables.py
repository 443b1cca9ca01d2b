"""The tables of notebooks 03 and 04."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import pairwise
from statistics import fmean, stdev

from .experiments import READINGS
from .outcomes import Outcome
from .paper import TABLE_4, figure
from .presenting import Table, percent
from .profiles import TRACKS, XLM_R_BASE
from .scoring import INTERVALS, Difference, paired_bootstrap
from .study import METHODS, Cell, Study

NAMES = {
    "base": "Base", "integration": "Integration", "scdag": "SCDAG", "plus": "plus",
    "crf": "CRF", "softmax": "Softmax", "span": "Span",
}  # fmt: skip


def difference(
    split: str, ours: Sequence[Outcome], theirs: Sequence[Outcome], measure: str = "macro_f1"
) -> Difference:
    first, second = ([run.counts[split] for run in runs] for runs in (ours, theirs))
    return paired_bootstrap(first, second, measure)


def mixed_hardware(runs: Mapping[str, Outcome]) -> str:
    """Says where each run was trained, unless all were trained alike."""
    trained = defaultdict[str, list[str]](list)
    for name, run in runs.items():
        trained[run.hardware].append(name)
    places = [f"On `{hardware}`: {', '.join(names)}." for hardware, names in trained.items()]
    return " ".join(places) if len(places) > 1 else ""


def table_4(study: Study, runs: dict[Cell, Outcome], name: str = "table_4", budget: str = "") -> Table:
    rows = []
    for (method, head), run in runs.items():
        scores = run.scores()
        rows.append(
            {
                "Method": NAMES[method],
                "Head": NAMES[head],
                "Macro-F1": percent(scores["macro_f1"]),
                "Paper (XLM-R large, 20 epochs)": figure(TABLE_4.get((method, head), {}), study.lang),
                "Micro-F1": percent(scores["micro_f1"]),
                "Coarse macro-F1": percent(scores["coarse_macro_f1"]),
                "Unseen macro-F1": percent(scores["unseen_macro_f1"]),
                "Unseen micro-F1": percent(scores["unseen_micro_f1"]),
            }
        )
    note = f"Trained with {budget or study.budget}. Unseen: mentions that are never a training mention."
    mixed = mixed_hardware({f"{NAMES[method]} {NAMES[head]}": run for (method, head), run in runs.items()})
    return study.table(name, "Table 4: scores on dev", rows, f"{note} {mixed}".strip())


def larger_table(study: Study, runs: dict[Cell, Outcome]) -> Table | None:
    return table_4(study, runs, "larger", f"`{XLM_R_BASE}`, otherwise as above") if runs else None


def gains(study: Study, runs: dict[Cell, Outcome], name: str = "gains") -> Table:
    """What each method adds to the one before it, for each head and their mean; and the CRF to Softmax."""
    methods, heads, rows = [*dict.fromkeys(method for method, _ in runs)], study.heads, []

    def compare(step: str, over: str, after: list[Cell], before: list[Cell], claim: str = "") -> None:
        gain = difference("dev", [runs[cell] for cell in after], [runs[cell] for cell in before])
        known = study.lang in TABLE_4[after[0]]
        claimed = (
            fmean(TABLE_4[a][study.lang] - TABLE_4[b][study.lang] for a, b in zip(after, before))
            if known
            else None
        )
        paper = "" if claimed is None else f"{claimed:+.1f}"
        rows.append({"Step": step, "With": over, "Gain": str(gain), "Verdict": gain.verdict, "Paper": paper})
        if claim:
            study.finding(claim, gain, claimed)

    for before, after in pairwise(methods):
        step = f"{NAMES[before]} to {NAMES[after]}"
        for head in heads * (len(heads) > 1):
            compare(step, NAMES[head], [(after, head)], [(before, head)])
        over = "all heads" if len(heads) > 1 else NAMES[heads[0]]
        compare(step, over, [(after, h) for h in heads], [(before, h) for h in heads], after)
    if methods == METHODS and "crf" in heads:
        compare(
            "Softmax to CRF",
            "all methods",
            [(m, "crf") for m in methods],
            [(m, "softmax") for m in methods],
            "crf",
        )
    return study.table(name, "Gains in dev macro-F1", rows, f"Trained with {study.budget}. {INTERVALS}")


def seeds_table(study: Study, runs: Mapping[tuple[str, int], Outcome]) -> Table | None:
    rows = []
    for method in METHODS * bool(runs):
        scores = {seed: run.scores()["macro_f1"] for (m, seed), run in runs.items() if m == method}
        each = {f"Seed {seed}": percent(score) for seed, score in scores.items()}
        spread = {"Mean": percent(fmean(scores.values())), "Deviation": percent(stdev(scores.values()))}
        rows.append({"Method": NAMES[method], **each, **spread})
    note = mixed_hardware({f"{NAMES[method]} {seed}": run for (method, seed), run in runs.items()})
    return study.table("seeds", "Dev macro-F1 of the Softmax rows, by seed", rows, note) if rows else None


def by_language(study: Study, runs: dict[Cell, Outcome]) -> Table | None:
    """For `multi`, each language's own dev set."""
    rows = []
    for part in study.data.parts:
        row = {"Language": TRACKS[part.lang] + " (zero-shot)" * (not part.train)}
        for (method, head), run in runs.items():
            row[f"{NAMES[method]}, {NAMES[head]}"] = percent(run.scores(part.lang)["macro_f1"])
        rows.append(row)
    note = (
        f"One model for all, trained with {study.budget}. Zero-shot: it has seen no sentence of the language."
    )
    return study.table("by_language", "Dev macro-F1 by language", rows, note) if rows else None


def variants_table(
    study: Study, name: str, title: str, runs: Mapping[str, Outcome | None], split: str
) -> Table:
    """The first run is what the others are compared with."""
    rows, (first, baseline) = [], next(iter(runs.items()))
    for variant, run in runs.items():
        row = {"Run": variant, "Macro-F1": "not run"}
        if run is not None and baseline is not None:
            scores = run.scores(split)
            row["Macro-F1"] = percent(scores["macro_f1"])
            row[f"Against {first}"] = "" if run is baseline else str(difference(split, [run], [baseline]))
            row["Micro-F1"], row["Unseen micro-F1"] = (
                percent(scores["micro_f1"]),
                percent(scores["unseen_micro_f1"]),
            )
        rows.append(row)
    return study.table(name, title, rows, f"Softmax head, {study.budget}. {INTERVALS}")


def readings_table(study: Study, runs: dict[Cell, Outcome], readings: dict[str, Outcome]) -> Table:
    compared = {
        "Integration": runs["integration", "softmax"],
        "SCDAG as in Table 4": runs["scdag", "softmax"],
    }
    others = {f"SCDAG, {name}": readings.get(name) for name in READINGS}
    return variants_table(
        study,
        "readings",
        "Other readings of the paper, on held-out train",
        {**compared, **others},
        "held_out",
    )
