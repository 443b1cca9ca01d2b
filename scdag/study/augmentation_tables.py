"""The tables of notebooks 02 and 05."""

from collections import Counter
from collections.abc import Sequence

from ..augment import Slots, listed_labels
from ..corpus import Sentence
from ..sources.sample import SAMPLE_LANGUAGES
from .data import TYPO_RATE, load_data
from .model_tables import difference
from .outcomes import Outcome
from .paper import TABLE_5, figure
from .presenting import Table, percent
from .report import clear_progress
from .runs import QUERY_SHARE, WIKI_SHARE
from .scoring import INTERVALS
from .study import Study

SPLITS = {
    "test": "Test",
    "dev": "Dev",
    "dev_entity_typos": "Typos in entities",
    "dev_context_typos": "Typos in context",
}


def marked(sentence: Sentence) -> str:
    words = list(sentence.words)
    for start, end, label in sentence.spans:
        words[start] = f"[{words[start]}"
        words[end - 1] += f" : {label}]"
    return " ".join(words)


def examples(lang: str, count: int = 4) -> Table:
    """Always from the sample, because a rendered notebook may not pass on the corpus."""
    data = load_data(lang if lang in SAMPLE_LANGUAGES else "en", "sample", offline=True)
    variants = Slots(data.train, data.gazetteer).fill(data.train, seed=0)[:count]
    rows = [
        {"Sentence": marked(variant.origin or variant), "Variant": marked(variant)} for variant in variants
    ]
    return Table("Entity replacement on the model-written sample", rows)


def slot_fit(study: Study) -> tuple[Table, dict[str, dict[str, float]]]:
    """Held-out mentions tell how often a name that is listed under a label has that label."""
    data = study.data
    slots, held_out = Slots(data.train, data.gazetteer), listed_labels(data.held_out, data.gazetteer)
    rows, series = [], {}
    for rule, weighted in (("Any name with the label", False), ("Only groups that fit", True)):
        right, drawn = Counter[str](), Counter[str]()
        for labels, true in held_out.items():
            for label in labels:
                if not weighted or slots.weight(labels, label):
                    right[label] += true[label]
                    drawn[label] += true.total()
        fit = right.total() / (drawn.total() or 1)
        labels_served = {label for label, _ in slots.pools} if weighted else data.gazetteer.labels
        rows.append(
            {
                "Drawn from": rule,
                "Fits": percent(fit),
                "Pairs judged": f"{drawn.total():,}",
                "Labels served": str(len(labels_served)),
            }
        )
        series[rule] = {label: 100 * right[label] / drawn[label] for label in sorted(drawn)}
    common = sorted(series[rule], key=lambda label: -drawn[label])[:6]
    table = study.table(
        "slot_fit", "How often a slotted name fits its label, on held-out train, in per cent", rows
    )
    return table, {rule: {label: fits[label] for label in common} for rule, fits in series.items()}


def templates_table(study: Study) -> Table:
    if study.templates is None:
        row = {"Source": "not run: there are no queries in this language, and no translator for it"}
        return study.table("templates", "Query templates", [row])
    result = study.templates.result()
    clear_progress()
    rows = [
        {"Source": source, **{step: f"{n:,}" for step, n in steps.items()}}
        for source, steps in result["counts"].items()
    ]
    return study.table(
        "templates", "Query templates", rows, f"{len(result['templates']):,} templates, {result['route']}."
    )


def pool_table(study: Study, sentences: Sequence[Sentence]) -> Table:
    official = {id(sentence) for sentence in study.data.train}
    kinds: dict[str, list[Sentence]] = {"Official": [], "data-wiki": [], "data-query": []}
    for s in sentences:
        kinds[
            "Official" if s.origin is None else "data-wiki" if id(s.origin) in official else "data-query"
        ].append(s)
    rows = [
        {
            "Part": kind,
            "Sentences": f"{len(some):,}",
            "Mean words": f"{sum(len(s.words) for s in some) / (len(some) or 1):.1f}",
        }
        for kind, some in kinds.items()
    ]
    note = f"Drawn at {WIKI_SHARE} and {QUERY_SHARE} times the official number, less draws that no name fits."
    return study.table("pool", "The training pool", rows, note)


def scores_by_split(study: Study, runs: dict[str, Outcome]) -> dict[str, dict[str, float]]:
    splits = {split: name for split, name in SPLITS.items() if split in study.data.scored}
    return {
        variant: {name: 100 * run.scores(split)["macro_f1"] for split, name in splits.items()}
        for variant, run in runs.items()
    }


def table_5(study: Study, runs: dict[str, Outcome]) -> Table:
    split, rows = "test" if "test" in study.data.scored else "dev", []
    for variant, scores in scores_by_split(study, runs).items():
        row = {"Training data": variant, **{name: f"{score:.1f}" for name, score in scores.items()}}
        if variant != "Full":
            gain = difference(split, [runs["Full"]], [runs[variant]])
            row[f"Full's lead on {split}"] = str(gain)
            part = variant.removeprefix("Without ")
            if variant in TABLE_5 and (study.templates or part == "data-wiki"):
                claimed = (
                    TABLE_5["Full"][study.lang] - TABLE_5[variant][study.lang]
                    if study.lang in TABLE_5[variant]
                    else None
                )
                study.finding(part, gain, claimed)
        rows.append(row | {"Paper (test)": figure(TABLE_5.get(variant, {}), study.lang)})
    study.finding(
        "robustness", difference("dev_entity_typos", [runs["Full"]], [runs["Without data-wiki"]]), None
    )
    note = (
        f"SCDAG with Softmax, {study.budget}; all rows get as many updates. The typos are seeded, in "
        f"{TYPO_RATE:.0%} of the words of that kind in dev. {INTERVALS}"
    )
    note += " There are no query templates, so data-query is empty." * (study.templates is None)
    return study.table("table_5", "Table 5: macro-F1 by training data", rows, note)
