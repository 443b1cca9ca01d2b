"""The tables of notebook 08."""

import numpy as np

from ..evidence import BLOCKS, Evidence
from ..settings import Settings
from ..tags import tag_names
from .augmentation_tables import SPLITS
from .data import load_data
from .experiments import INGREDIENTS
from .model_tables import NAMES, difference, mixed_hardware, variants_table
from .outcomes import Outcome
from .paper import TABLE_3, TABLE_4
from .presenting import Table, percent
from .scoring import INTERVALS, macro_f1_interval
from .study import Study

_BLOCKS = ["Type and shape", "Type alone", "Part of a name", "Known mention", "Known words"]


def evidence_of(text: str) -> Table:
    """The likeliest tag in each block, for a sentence read with the English sample's evidence."""
    data, words = load_data("en", "sample", offline=True), text.split()
    evidence = Evidence.fit(data.train, data.names.names_of)
    tags = tag_names(evidence.labels)
    shares = (evidence.features([words], evidence.labels).reshape(len(words), len(BLOCKS), -1) / 255) ** 2
    rows = [
        {
            "Word": word,
            **{name: f"{tags[np.argmax(p)]} {p.max():.2f}" * bool(p.any()) for name, p in zip(_BLOCKS, row)},
        }
        for word, row in zip(words, shares)
    ]
    return Table("Evidence from the model-written sample", rows)


def comparison(study: Study, runs: dict[str, Outcome]) -> Table:
    rows = []
    for method, run in runs.items():
        dev = run.scores()
        row = {"Method": NAMES[method]}
        row |= {
            name: percent(run.scores(split)["macro_f1"])
            for split, name in SPLITS.items()
            if split in study.data.scored
        }
        row |= {"Dev sentences not in train": percent(dev["new_sentences_macro_f1"])}
        row |= {
            "Unseen mentions": percent(dev["unseen_macro_f1"]),
            "Unseen mentions, micro-F1": percent(dev["unseen_micro_f1"]),
        }
        rows.append(row)
    rows += [{"Method": "Paper's best, with XLM-R large", **best} for best in _papers_best(study)]
    return study.table(
        "plus", "Macro-F1 with the same encoder and updates", rows, f"Softmax head, {study.budget}."
    )


def _papers_best(study: Study) -> list[dict[str, str]]:
    """Its best cell of Table 4 and its final ensemble, as a row; for `multi` it reports neither."""
    if study.lang not in TABLE_4["scdag", "span"]:
        return []
    test = {"Test": f"{TABLE_3['fine', 'f1'][study.lang]:.1f}"} if "test" in study.data.scored else {}
    return [{"Dev": f"{max(row[study.lang] for row in TABLE_4.values()):.1f}", **test}]


def leads(study: Study, runs: dict[str, Outcome]) -> Table:
    rows = []
    measures = {
        "plus": ("Dev macro-F1", "macro_f1"),
        "plus-new-sentences": ("Dev sentences not in train, macro-F1", "new_sentences_macro_f1"),
        "plus-unseen": ("Unseen mentions, micro-F1", "unseen_micro_f1"),
    }
    for claim, (name, measure) in measures.items():
        lead = difference("dev", [runs["plus"]], [runs["scdag"]], measure)
        study.finding(claim, lead, None)
        rows.append({"On": name, "Over": "SCDAG", "Lead": str(lead), "Verdict": lead.verdict})
    for method in ("scdag", "base") * ("test" in study.data.scored):
        lead = difference("test", [runs["plus"]], [runs[method]])
        rows.append(
            {"On": "Test macro-F1", "Over": NAMES[method], "Lead": str(lead), "Verdict": lead.verdict}
        )
    return study.table("plus_leads", "The lead of plus", rows, INTERVALS)


def costs(study: Study, runs: dict[str, Outcome]) -> Table:
    rows, goal = [], max(runs["scdag"].curve.values())
    for method, run in runs.items():
        row = {"Method": NAMES[method]}
        for split in ("dev_entity_typos", "dev_context_typos"):
            row[SPLITS[split]] = f"{100 * (run.scores(split)['macro_f1'] - run.scores()['macro_f1']):+.1f}"
        epoch = min((epoch for epoch, score in run.curve.items() if score >= goal), default=None)
        row["Reaches SCDAG's best in epoch"] = f"{epoch:.0f}" if epoch else "never"
        if run.seconds:
            row["By then, s"] = f"{run.seconds * epoch / max(run.curve):,.0f}" if epoch else ""
            row["Training, s"] = f"{run.seconds:,.0f}"
        rows.append(row)
    note = (
        "The typo columns give the change in dev macro-F1. SCDAG's best is its held-out micro-F1. Seconds "
        "are wall time beside other runs, shared evenly among the epochs. "
        + mixed_hardware({NAMES[method]: run for method, run in runs.items()})
    )
    return study.table("plus_costs", "What typing errors cost, and what training does", rows, note.strip())


def ingredients_table(study: Study, runs: dict[str, Outcome], variants: dict[str, Outcome]) -> Table:
    compared = {"plus": runs["plus"], **dict.fromkeys(INGREDIENTS), **variants, "SCDAG": runs["scdag"]}
    return variants_table(
        study, "ingredients", "The ingredients of plus, on held-out train", compared, "held_out"
    )


def encoders(study: Study, runs: dict[Settings, Outcome]) -> Table | None:
    """None if the profile has only one encoder."""
    rows = []
    for settings, run in runs.items():
        dev, (low, high) = run.scores(), macro_f1_interval(run.counts["dev"])
        rows.append(
            {
                "Encoder": settings.encoder.rpartition("/")[2],
                "Head": NAMES[settings.head],
                "Epochs": str(settings.epochs),
                "Dev": f"{percent(dev['macro_f1'])} [{percent(low)}, {percent(high)}]",
                "Test": percent(run.scores("test")["macro_f1"]) if "test" in run.counts else "",
                "Dev sentences not in train": percent(dev["new_sentences_macro_f1"]),
                "Unseen mentions, micro-F1": percent(dev["unseen_micro_f1"]),
                "Held-out micro-F1": percent(run.scores("held_out")["micro_f1"]),
                "Training, min": f"{run.seconds / 60:,.0f}" if run.seconds else "",
            }
        )
    rows += [{"Encoder": "Paper's best, with XLM-R large", **best} for best in _papers_best(study)]
    note = "One model a row. The 95% intervals are over sentences. Minutes are wall time beside other runs."
    return study.table("plus_larger", "Macro-F1 of plus by encoder", rows, note) if len(runs) > 1 else None
