"""The notebooks' plots. Each returns a figure, which `Study.figure` gives a title and saves."""

from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm, PowerNorm
from matplotlib.figure import Figure

from ..corpus import Sentence
from ..gazetteer import Gazetteer
from ..metrics import COARSE
from .counting import Predicted
from .model_tables import NAMES
from .outcomes import Outcome
from .scoring import Difference
from .study import Cell

GREY, BLUE, ORANGE, GREEN = "#8a8f98", "#2a6fbb", "#e07b1a", "#2e9466"
COLOURS = {
    "base": GREY,
    "integration": BLUE,
    "scdag": ORANGE,
    "plus": GREEN,
    "L1": BLUE,
    "L2": GREEN,
    "L3": ORANGE,
}


def _panels(count: int, width: float, height: float, share_y: bool = False) -> tuple[Figure, list[Axes]]:
    figure = Figure((width, height), layout="constrained")
    panels = list(figure.subplots(1, count, sharey=share_y, squeeze=False)[0])
    for axes in panels:
        axes.spines[["top", "right"]].set_visible(False)
    return figure, panels


def coverage_by_label(gazetteer: Gazetteer, sentences: Sequence[Sentence]) -> Figure:
    mentions, matches, right = Counter[str](), Counter[str](), Counter[str]()
    for sentence in sentences:
        found = gazetteer.match(sentence.words)
        mentions.update(span.label for span in sentence.spans)
        matches.update(span.label for span in found)
        right.update(span.label for span in sentence.spans if span in found)
    labels = sorted(mentions, key=lambda label: right[label] / mentions[label])
    figure, panels = _panels(2, 9, 1.2 + 0.2 * len(labels), share_y=True)
    titles = "% of mentions matched with their label", "% of matches that are right"
    for axes, totals, colour, title in zip(panels, (mentions, matches), (BLUE, ORANGE), titles):
        axes.barh(labels, [100 * right[label] / (totals[label] or 1) for label in labels], color=colour)
        axes.set(xlabel=title, xlim=(0, 100), ylim=(-1, len(labels)))
    return figure


def learning_curves(runs: dict[Cell, Outcome]) -> Figure:
    heads = [*dict.fromkeys(head for _, head in runs)]
    figure, panels = _panels(len(heads), 9, 3.2, share_y=True)
    for (method, head), run in runs.items():
        points = [(epoch, 100 * score) for epoch, score in run.curve.items()]
        axes = panels[heads.index(head)]
        axes.plot(*zip(*points), "o-", color=COLOURS[method], label=NAMES[method])
        axes.set(title=NAMES[head], xlabel="epoch")
        axes.locator_params("x", integer=True, min_n_ticks=1)
    panels[0].set_ylabel("held-out micro-F1")
    panels[-1].legend(frameon=False)
    return figure


def loss_curves(run: Outcome) -> Figure:
    figure, panels = _panels(2, 9, 3.4)
    meanings = {"L1": "$L_1$, sentence level", "L2": "$L_2$, entity level", "L3": "$L_3$, classifier"}
    for stage, axes in enumerate(panels, 1):
        for term, meaning in meanings.items():
            points = np.array(
                [(r["epoch"], r[term]) for r in run.log if r.get("stage") == stage and term in r]
            )
            if len(points):
                means = [part.mean(0) for part in np.array_split(points, min(len(points), 80))]
                axes.semilogy(*zip(*means), color=COLOURS[term], label=meaning)
        axes.set(title=["Stage 1: encoder frozen", "Stage 2: everything trained"][stage - 1], xlabel="epoch")
    panels[0].set_ylabel("loss")
    figure.legend(*panels[1].get_legend_handles_labels(), loc="outside lower center", ncols=3, frameon=False)
    return figure


def distributions(run: Outcome) -> Figure:
    """For each true tag (a row), the mean distribution that each network gives its words."""
    moments = [row for row in run.log if "moment" in row]
    figure = Figure((9.5, 6.4), layout="constrained")
    grid = figure.subplots(2, len(moments), sharex=True, sharey=True)
    networks = {"semantic": "Encoder, $s^t$", "gazetteer": "Gazetteer network, $g_r^t$"}
    tables = np.array([moment[network].numpy() for moment in moments for network in networks])
    ticks = np.geomspace(max(np.nanmin(tables), 1e-4), np.nanmax(tables), 5)
    scale = LogNorm(ticks[0], ticks[-1])
    for panels, (network, name) in zip(grid, networks.items()):
        for axes, moment in zip(panels, moments):
            table = moment[network].numpy()
            table = table[~np.isnan(table[:, 0])]
            image = axes.imshow(table, norm=scale, cmap="magma", aspect="auto")
        panels[0].set_ylabel(f"{name}\ntrue tag")
    for top, bottom, moment in zip(*grid, moments):
        top.set_title(moment["moment"])
        bottom.set_xlabel("output of the projection")
    figure.colorbar(
        image, ax=grid, label="mean probability", ticks=ticks, format="%.2g", shrink=0.7
    ).minorticks_off()
    return figure


def grouped_bars(series: Mapping[str, Mapping[str, float]], measure: str) -> Figure:
    """A group for each key of the series, with a bar for each series."""
    groups = [*dict.fromkeys(group for values in series.values() for group in values)]
    figure, [axes] = _panels(1, 9, 3.6)
    width = 0.8 / len(series)
    for number, ((name, values), colour) in enumerate(
        zip(series.items(), (GREY, BLUE, ORANGE, GREEN, "#8e5bb5"))
    ):
        places = [groups.index(group) + (number + 0.5) * width - 0.4 for group in values]
        bars = axes.bar(
            places, [*values.values()], width, color=COLOURS.get(name.lower(), colour), label=name
        )
        if len(groups) * len(series) <= 20:
            axes.bar_label(bars, fmt="%.1f", fontsize=8)
    axes.set(xticks=range(len(groups)), xticklabels=groups, ylabel=measure, xlim=(-0.6, len(groups) - 0.4))
    figure.legend(loc="outside lower center", ncols=len(series), frameon=False)
    return figure


def intervals(
    differences: Mapping[str, Difference], measure: str, claimed: Mapping[str, float] | None = None
) -> Figure:
    """Each difference with its interval, and the paper's figure in points where it has one."""
    figure, [axes] = _panels(1, 9, 1.4 + 0.32 * len(differences))
    names, (values, lows, highs) = [*differences], 100 * np.array([*differences.values()]).reshape(-1, 3).T
    axes.axvline(0, color=GREY, linewidth=1)
    axes.hlines(range(len(names)), lows, highs, BLUE)
    axes.plot(values, range(len(names)), "o", color=BLUE, label="measured, with its 95% interval")
    if claimed:
        axes.plot([*claimed.values()], [*map(names.index, claimed)], "D", color=ORANGE, label="the paper")
        figure.legend(loc="outside lower center", ncols=2, frameon=False)
    axes.set(yticks=range(len(names)), yticklabels=names, xlabel=measure, ylim=(len(names) - 0.4, -0.6))
    return figure


def confusion(gold: Predicted, predicted: Predicted) -> Figure:
    """For each true label, what its mentions were tagged as. A mention with other edges counts as missed."""
    found = {span.label for spans in (*gold, *predicted) for span in spans}
    labels = [label for label in COARSE if label in found] + sorted(found - COARSE.keys())
    counts = np.zeros((len(labels), len(labels) + 1))
    for truth, guess in zip(gold, predicted):
        at = {span[:2]: labels.index(span.label) for span in guess}
        for span in truth:
            counts[labels.index(span.label), at.get(span[:2], -1)] += 1
    figure = Figure((5 + 0.14 * len(labels), 4 + 0.14 * len(labels)), layout="constrained")
    axes = figure.subplots()
    image = axes.imshow(
        100 * counts / counts.sum(1, keepdims=True).clip(1), cmap="Blues", norm=PowerNorm(0.6, 0, 100)
    )
    axes.set_xticks(range(len(labels) + 1), [*labels, "missed"], rotation=90, fontsize=8)
    axes.set_yticks(range(len(labels)), labels, fontsize=8)
    axes.set(xlabel="tagged as", ylabel="true label")
    for edge in range(1, len(labels) + 1):
        if edge == len(labels) or COARSE.get(labels[edge]) != COARSE.get(labels[edge - 1]):
            axes.axvline(edge - 0.5, color=GREY, linewidth=0.5)
            axes.axhline(edge - 0.5, color=GREY, linewidth=0.5)
    figure.colorbar(image, label="% of the label's mentions", shrink=0.7)
    return figure
