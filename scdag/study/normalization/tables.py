"""The tables of notebook 09. Most have a column for each data set, and the paper's mean beside ours."""

import csv
from collections import Counter
from collections.abc import Mapping, Sequence
from copy import copy
from statistics import fmean

import numpy as np

from ...files import write_text
from ...lexnorm.backtranslation import SAMPLE_FACTOR
from ...lexnorm.corpus import Post
from ...lexnorm.scoring import score
from ..augmentation_tables import SPLITS
from ..counting import views
from ..presenting import Table, percent
from ..report import clear_progress
from ..scoring import INTERVALS, Difference, interval, paired_bootstrap, resamples, summarize
from . import paper
from .study import NormalizationStudy, Outputs
from .tasks import PLAIN, SETUPS

Figures = Mapping[str, float]  # by data set


def _row(name: str, figures: Figures, theirs: Figures | None = None, form: str = ".2f") -> dict[str, str]:
    row = {"": name, **{lang: format(figure, form) for lang, figure in figures.items()}}
    row |= {"Mean": format(fmean(figures.values()), form)} if len(figures) > 1 else {}
    shared = [theirs[lang] for lang in figures if lang in theirs] if theirs else []
    return row | ({"Paper": format(fmean(shared), form)} if shared else {})


def measured(study: NormalizationStudy, split: str, outputs: Mapping[str, list[list[str]]]) -> Figures:
    """Accuracy on dev and error reduction on test, as the paper has them, in per cent."""
    scores = {data.lang: score(getattr(data, split), outputs[data.lang]) for data in study.sets}
    return {lang: 100 * (one.accuracy if split == "dev" else one.err or 0) for lang, one in scores.items()}


def gain(study: NormalizationStudy, split: str, outputs: Outputs, ours: str, theirs: str) -> Difference:
    """In the mean of `measured`, with each data set's posts resampled."""
    drawn = []
    for data in study.sets:
        posts: list[Post] = getattr(data, split)
        first, second = (
            [score([p], [forms]) for p, forms in zip(posts, outputs[name][data.lang])]
            for name in (ours, theirs)
        )
        (tokens, correct, as_is), weights = np.array(first).T, resamples(len(posts))
        whole = weights @ (tokens if split == "dev" else tokens - as_is)
        drawn.append(weights @ (correct - np.array(second)[:, 1]) / whole.clip(1))
    return interval(np.mean(drawn, axis=0))


def _compared(
    study: NormalizationStudy, dev: Outputs, names: Sequence[str], claims: Mapping[str, str]
) -> list[dict[str, str]]:
    """The rows of these systems, each against the first. Some are the evidence for a claim."""
    rows = []
    for name in names:
        if name not in dev:
            rows.append({"": name, study.sets[0].lang: "not run"})
            continue
        rows.append(_row(name, measured(study, "dev", dev[name]), paper.DEV.get(name)))
        if name != names[0]:
            rows[-1]["Against the first row"] = str(lead := gain(study, "dev", dev, name, names[0]))
            if name in claims:
                claimed = fmean(
                    paper.DEV[name][data.lang] - paper.DEV[names[0]][data.lang] for data in study.sets
                )
                study.finding(claims[name], lead, claimed)
    return rows


def _as_is(study: NormalizationStudy) -> dict[str, str]:
    return _row(
        "Leave as is", measured(study, "dev", {data.lang: [p.raw for p in data.dev] for data in study.sets})
    )


def table_1(study: NormalizationStudy) -> Table:
    rows = []
    for data in study.sets:
        official = data.official_train
        train, dev = (score(posts, [post.gold for post in posts]) for posts in (official, data.dev))
        forms = [form for post in official for form in post.gold]
        rows.append(
            {
                "Data set": data.lang,
                "Posts": f"{len(official):,}",
                "Tokens": f"{train.tokens:,}",
                "Changed in train, %": f"{100 - 100 * train.leave_as_is:.2f}",
                "Changed in dev, %": f"{100 - 100 * dev.leave_as_is:.2f}" * (not data.own_dev),
                "Paper: changed": f"{paper.CHANGED[data.lang]:.2f}",
                "Splits": f"{sum(' ' in form for form in forms):,}",
                "Merges": f"{forms.count(''):,}",
            }
        )
    return study.table(
        "table_1",
        "Table 1: the training sets",
        rows,
        "Where there is no dev set, a fixed tenth of train serves.",
    )


def architectures(study: NormalizationStudy, dev: Outputs) -> Table:
    first, everywhere, study = "CSMT, per language", len(study.sets), copy(study)
    study.sets = study.neural_sets or study.sets
    dev = dev | {first: dev[PLAIN], "CSMT, single tokens": dev["Single tokens"]}
    neural = [
        f"{model}, {way}" for model in ("C-RNN", "C-TRF") for way in ("per language", "pooled", "full BT")
    ]
    rows = _compared(study, dev, [first, "CSMT, single tokens", "CSMT, pooled", *neural], {})
    if ran := [name for name in neural if name in dev]:
        best = max(ran, key=lambda name: fmean(measured(study, "dev", dev[name]).values()))
        claimed = min(
            fmean(paper.DEV[first][data.lang] - paper.DEV[name][data.lang] for data in study.sets)
            for name in neural
            if "BT" not in name  # the paper has none for Danish
        )
        study.finding("smt", gain(study, "dev", dev, first, best), claimed)
    size = study.size
    note = "The neural models have the paper's sizes." if study.full_size else (
        f"**The neural models are much smaller than the paper's**: {size.width} wide, on {size.span} tokens "
        f"at a time, for {size.steps:,} steps (more when pooled). They show what such a budget gives, not "
        "what the architectures can do."
    )  # fmt: skip
    return study.table(
        "architectures",
        "Tables 2, 8 and 10: dev accuracy by architecture",
        [*rows, _as_is(study)],
        note * bool(ran) + f" Pooled models learn from all {everywhere} data sets." * (everywhere > 1),
    )


def constraints(study: NormalizationStudy, dev: Outputs) -> Table:
    rows, right = _compared(study, dev, [PLAIN, "Predicted", "Oracle"], {"Predicted": "constraints"}), {}
    rows[0][""] = "Unconstrained"
    for data in study.sets:
        true = [kind for post in data.dev for kind in map(data.casing.kind, post.raw, post.gold)]
        predicted = [kind for kinds in study.taggings[data.lang].kinds("dev") for kind in kinds]
        right[data.lang] = 100 * fmean(map(str.__eq__, true, predicted))
    rows += [_as_is(study), _row("The tagger's own accuracy", right, paper.TAGGER)]
    return study.table(
        "constraints", "Tables 3 and 9: dev accuracy by constraints", rows, f"The tagger is {study.encoder}."
    )


def back_translations(study: NormalizationStudy) -> Table:
    results = {lang: task.result() for lang, task in study.synthetic.items()}
    steps = sum((Counter(result["rejected"]) for result in results.values()), Counter[str]())
    made = {lang: len(result["posts"]) for lang, result in results.items()}
    rows = [_row("Clean lines", {lang: result["lines"] for lang, result in results.items()}, form=",.0f")]
    rows += [
        _row(f"Fail: {step}", {lang: r["rejected"].get(step, 0) for lang, r in results.items()}, form=",.0f")
        for step in steps
    ]
    rows.append(_row("Full BT", made, paper.SYNTHETIC, ",.0f"))
    rows.append(
        _row(
            "Sampled BT",
            {d.lang: min(made[d.lang], SAMPLE_FACTOR * len(d.train)) for d in study.sets},
            form=",.0f",
        )
    )
    return study.table("back_translations", "Table 4: from clean lines to synthetic posts", rows)


def setups(study: NormalizationStudy, dev: Outputs) -> Table:
    rows = _compared(study, dev, SETUPS, {"Full LM": "language-model", "Full LM+BT": "back-translation"})
    rows.append(
        {
            "": "Chosen for the submissions",
            **{lang: task.result()["chosen"] for lang, task in study.faithful.items()},
        }
    )
    return study.table("setups", "Table 5: dev accuracy with back-translations, unconstrained", rows)


def speed(study: NormalizationStudy) -> Table:
    seconds = {lang: task.result()["seconds"] for lang, task in study.synthetic.items()}
    rows = [
        _row("Train and tune, s", {lang: some["train"] for lang, some in seconds.items()}, form=",.0f"),
        _row(
            "Posts decoded a second",
            {d.lang: len(d.dev) / seconds[d.lang]["decode"] for d in study.sets},
            form=",.0f",
        ),
        _row(
            "Filter and back-translate, s",
            {lang: some["back"] for lang, some in seconds.items()},
            form=",.0f",
        ),
    ]
    note = "Processor time on one core. The paper gave Moses 72 hours a language for its back-translations."
    return study.table("speed", "The speed of the SMT part", rows, note)


def table_6(study: NormalizationStudy, test: Outputs) -> Table:
    rows = [_row(name, measured(study, "test", outputs), form=".1f") for name, outputs in test.items()]
    rows += [
        _row(f"Paper: {name}", {d.lang: row[d.lang] for d in study.sets}, form=".1f")
        for name, row in paper.TEST.items()
    ]
    lead = gain(study, "test", test, "plus", "Submission 2")
    note = (
        f"The tagger is {study.encoder}. More tuned: dev chooses among all five set-ups, and how readily "
        f"the tagger says `modify`, which the paper does not. plus leads submission 2 by {lead}."
    )
    return study.table("test", "Table 6: error reduction on test, in per cent", rows, note)


def write_scores(study: NormalizationStudy, **outputs: Outputs) -> None:
    with write_text(study.folder / "scores.csv") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(["lang", "system", "split", "accuracy", "err"])
        for data in study.sets:
            for split, systems in outputs.items():
                for system, by_set in systems.items():
                    if data.lang in by_set:
                        scores = score(getattr(data, split), by_set[data.lang])
                        figures = round(scores.accuracy, 4), scores.err and round(scores.err, 4)
                        writer.writerow([data.lang, system, split, *figures])


def downstream(study: NormalizationStudy) -> Table:
    title, rows = "English NER macro-F1, without and with normalization", [{"Input": "not run"}]
    if study.downstream is None:
        return study.table("downstream", title, rows)
    (ner, job), rows = study.downstream, []
    run, normalized = job.run(), job.normalized.result()
    clear_progress()
    for split, name in SPLITS.items():
        if sentences := ner.data.scored.get(split):
            before, after = (
                views(sentences, run.predicted[n], ner.seen) for n in (split, f"{split}, normalized")
            )
            changed = fmean(
                a != b for s, forms in zip(sentences, normalized[split]) for a, b in zip(s.words, forms)
            )
            scores = [percent(summarize(counts)["macro_f1"]) for counts in (before, after)]
            lead = paired_bootstrap([after], [before])
            rows.append(
                {
                    "Input": name,
                    "Words changed, %": percent(changed),
                    "As it is": scores[0],
                    "Normalized": scores[1],
                    "Gain": str(lead),
                }
            )
    return study.table(
        "downstream",
        title,
        rows,
        f"The normalizer is plus without its tagger. NER is Base with Softmax, {ner.budget}. {INTERVALS}",
    )
