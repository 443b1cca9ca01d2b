"""Ensembles of cached runs, and the tables of notebooks 06 and 07."""

import zipfile
from collections.abc import Mapping, Sequence
from statistics import fmean

import torch

from ..ensemble import vote
from ..files import atomic
from ..heads import HEADS
from ..metrics import COARSE, score_spans
from ..tags import to_tags
from .counting import Predicted, Views, coarse, views
from .model_tables import NAMES
from .outcomes import is_reused
from .paper import TABLE_3, TABLE_6, figure
from .presenting import Table, percent
from .runs import Run
from .scoring import INTERVALS, paired_bootstrap, summarize
from .study import Cell, Study

System = Mapping[str, Predicted]  # its entities in each split
MEAN, VOTE, LOGITS = TABLE_6
_WEIGHTS = (0.0, 0.5, 1.0, 2.0)


def _lengths(study: Study, split: str) -> list[int]:
    return [len(s.words) for s in (study.data.test if split == "test" else study.data.scored[split])]


def _counts(study: Study, system: System, split: str = "dev") -> Views:
    return views(study.data.scored[split], system[split], study.seen)


def _scores(study: Study, system: System, split: str = "dev") -> dict[str, float]:
    return summarize(_counts(study, system, split))


def voted(
    study: Study, systems: Sequence[System], split: str, weights: Sequence[float] | None = None
) -> Predicted:
    predictions = [system[split] for system in systems]
    labels = sorted({span.label for predicted in predictions for spans in predicted for span in spans})
    return [*map(list, vote(predictions, _lengths(study, split), labels, weights))]


def averaged(study: Study, head: str, runs: Sequence[Run], split: str) -> Predicted:
    logits, lengths = sum(run.logits[split].float() for run in runs) / len(runs), _lengths(study, split)
    found = HEADS[head](1, len(runs[0].labels)).decode(torch.as_tensor(logits), lengths)
    return [*map(list, found.by_sentence(lengths, runs[0].labels))]


def fold_ensembles(study: Study, runs: Mapping[tuple[str, int], Run]) -> dict[str, dict[str, System]]:
    """For each head, its ensembles by strategy. The last is the one that the paper takes."""
    ensembles: dict[str, dict[str, System]] = {}
    for head in study.heads:
        members = [run for (its, _), run in runs.items() if its == head]
        splits = members[0].logits
        ensembles[head] = {
            VOTE: {split: voted(study, [run.predicted for run in members], split) for split in splits}
        }
        if head != "crf":
            ensembles[head][LOGITS] = {split: averaged(study, head, members, split) for split in splits}
        for strategy, system in ensembles[head].items():
            study.record(study.job("scdag", head), f"five folds, {strategy.lower()}", study.count(system))
    return ensembles


def scores_by_strategy(
    study: Study, runs: Mapping[tuple[str, int], Run], ensembles: dict[str, dict[str, System]]
) -> dict[str, dict[str, float]]:
    def score(system: System) -> float:
        return 100 * _scores(study, system)["macro_f1"]

    means = {
        NAMES[head]: fmean(score(run.predicted) for (its, _), run in runs.items() if its == head)
        for head in ensembles
    }
    return {MEAN: means} | {
        strategy: {NAMES[head]: score(some[strategy]) for head, some in ensembles.items() if strategy in some}
        for strategy in (VOTE, LOGITS)
    }


def table_6(
    study: Study, runs: Mapping[tuple[str, int], Run], ensembles: dict[str, dict[str, System]]
) -> Table:
    rows = []
    members = [_counts(study, run.predicted) for (head, _), run in runs.items() if head == "softmax"]
    softmax = {MEAN: members} | {
        strategy: [_counts(study, system)] for strategy, system in ensembles["softmax"].items()
    }
    steps = {VOTE: ("vote", MEAN), LOGITS: ("logits", VOTE)}
    for strategy, scores in scores_by_strategy(study, runs, ensembles).items():
        row = {"Strategy": strategy, **{head: f"{score:.1f}" for head, score in scores.items()}}
        if strategy in steps:
            claim, before = steps[strategy]
            gain, paper = (
                paired_bootstrap(softmax[strategy], softmax[before]),
                TABLE_6[strategy].get(study.lang),
            )
            study.finding(claim, gain, paper and paper - TABLE_6[before][study.lang])
            row["Softmax, against the row above"] = str(gain)
        rows.append(row | {"Paper (Base, Softmax)": figure(TABLE_6[strategy], study.lang)})
    note = f"Five folds of SCDAG with data-wiki and data-query, {study.budget}. {INTERVALS}"
    return study.table("table_6", "Table 6: dev macro-F1 of ensembles", rows, note)


def voters(ensembles: dict[str, dict[str, System]], cells: Mapping[Cell, Run]) -> dict[str, System]:
    """Each head's ensemble of folds, and its single model on the official data."""
    systems = {f"{NAMES[head]}, five folds": [*some.values()][-1] for head, some in ensembles.items()}
    return systems | {f"{NAMES[head]}, Table 4": run.predicted for (_, head), run in cells.items()}


def fit_weights(study: Study, systems: Sequence[System]) -> list[float]:
    """Coordinate ascent on held-out train. It takes micro-F1, which one rare mention cannot sway."""
    gold = [sentence.spans for sentence in study.data.held_out]

    def merit(weights: list[float]) -> float:
        return score_spans(gold, voted(study, systems, "held_out", weights)).micro_f1

    weights = [1.0] * len(systems)
    for place in [*range(len(systems))] * 2:
        trials = ([*weights[:place], weight, *weights[place + 1 :]] for weight in _WEIGHTS)
        weights = max([weights, *filter(any, trials)], key=merit)
    return weights


def final_system(study: Study, systems: Mapping[str, System], weights: Sequence[float]) -> System:
    members = [*systems.values()]
    final = {split: voted(study, members, split, weights) for split in members[0]}
    study.record(study.job("scdag", "softmax"), "final system", study.count(final))
    return final


def weights_table(
    study: Study, systems: Mapping[str, System], weights: Sequence[float], final: System
) -> Table:
    def row(name: str, weight: str, system: System) -> dict[str, str]:
        return {
            "Voter": name,
            "Weight": weight,
            "Held-out micro-F1": percent(_scores(study, system, "held_out")["micro_f1"]),
            "Dev macro-F1": percent(_scores(study, system)["macro_f1"]),
        }

    joint = [_counts(study, final)]
    rows = [
        row(name, str(weight), system)
        | {"The vote's lead on dev": str(paired_bootstrap(joint, [_counts(study, system)]))}
        for (name, system), weight in zip(systems.items(), weights)
    ]
    rows.append(row("Weighted vote", "", final))
    note = f"The weights are fitted on the held-out sentences, which flatters the vote there. {INTERVALS}"
    if any(is_reused(study.job("scdag", head)) for head in study.heads):
        note += " Table 4 has reused runs. They were trained again to vote, so their scores may differ here."
    return study.table("weights", "The final vote", rows, note)


def reported(study: Study) -> tuple[str, Predicted]:
    """The split that Table 3 scores, and its entities."""
    split = "test" if "test" in study.data.scored else "dev"
    return split, [sentence.spans for sentence in study.data.scored[split]]


def table_3(study: Study, final: System) -> Table:
    (split, gold), rows = reported(study), []
    for grain, merge in (("fine", list), ("coarse", coarse)):
        scores = score_spans(merge(gold), merge(final[split]))
        for measure in ("precision", "recall", "f1"):
            paper = figure(TABLE_3.get((grain, measure), {}), study.lang)
            rows.append(
                {
                    "Macro": f"{grain} {measure}".replace("f1", "F1"),
                    "Ours": percent(scores.macro(measure)),
                    "Paper (test)": paper,
                }
            )
    note = f"On the {len(gold):,} sentences of {split}. The members use {study.budget}."
    return study.table("table_3", "Table 3: the final system", rows, note)


def per_class(study: Study, final: System) -> Table:
    (split, gold), rows = reported(study), []
    fine = score_spans(gold, final[split]).per_class
    for group, counts in score_spans(coarse(gold), coarse(final[split])).per_class.items():
        members = {label: some for label, some in fine.items() if COARSE.get(label) == group}
        for label, some in {"": counts, **members}.items():
            figures = {"Precision": some.precision, "Recall": some.recall, "F1": some.f1}
            cells = {name: percent(share) for name, share in figures.items()}
            rows.append(
                {"Coarse": "" if label else group, "Fine": label, **cells, "Mentions": f"{some.gold:,}"}
            )
    return study.table("per_class", f"Table 3 by class, on {split}", rows)


def write_submission(study: Study, final: System) -> str:
    """A zipped `<lang>.pred.conll`: a tag a line. It is for test if there is one, and else for dev."""
    split = "test" if study.data.test else "dev"
    tags = map(to_tags, final[split], _lengths(study, split))
    with (
        atomic(study.folder / f"{study.lang}_{split}.zip") as draft,
        zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED) as archive,
    ):
        archive.writestr(f"{study.lang}.pred.conll", "".join("\n".join([*some, "\n"]) for some in tags))
    return draft.name
