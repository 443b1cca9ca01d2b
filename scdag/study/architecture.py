"""A drawing of the system, after the paper's Figure 1."""

from matplotlib.figure import Figure

_ENCODER, _GAZETTEER, _LOSS, _DATA = "#d6e6f7", "#fbe3c8", "#d7efe2", "#eeeeee"
_BOXES = {
    "gold": (1.4, 0.4, "true tags\n(training only)", _DATA),
    "words": (5, 0.4, "sentence", _DATA),
    "matched": (8.6, 0.4, "matched tags\n(Table 2)", _DATA),
    "g_r": (1.4, 1.9, "gazetteer network\ndense + BiLSTM", _GAZETTEER),
    "s": (5, 1.9, "encoder\n(frozen in stage 1)", _ENCODER),
    "g": (8.6, 1.9, "the same\ngazetteer network", _GAZETTEER),
    "g_t": (1.4, 3.4, "linear to tags", _GAZETTEER),
    "s_t": (4.1, 3.4, "linear to tags", _ENCODER),
    "fusion": (7.4, 3.4, "fusion: concatenation\nor weighted sum", _DATA),
    "kl": (2.75, 4.9, "$L_1$: KL over the sentence\n$L_2$: KL over its entities", _LOSS),
    "head": (7.4, 4.9, "$L_3$: Softmax, CRF\nor Span", _LOSS),
}
_ARROWS = [
    ("words", "matched", "matcher"), ("gold", "g_r", ""), ("words", "s", ""), ("matched", "g", ""),
    ("g_r", "g_t", "$g_r$"), ("s", "s_t", "$s$"), ("s", "fusion", "$s$"), ("g", "fusion", "$g$"),
    ("g_t", "kl", "$g_r^t$"), ("s_t", "kl", "$s^t$"), ("fusion", "head", "$f(g, s)$"),
]  # fmt: skip


def architecture() -> Figure:
    figure = Figure((9, 4.8), layout="constrained")
    axes = figure.subplots()
    axes.set(xlim=(0, 10), ylim=(-0.2, 6))
    axes.set_axis_off()
    boxes = {}
    for name, (x, y, text, colour) in _BOXES.items():
        style = {"boxstyle": "round,pad=0.5", "facecolor": colour, "edgecolor": "#555555"}
        boxes[name] = axes.text(x, y, text, ha="center", va="center", bbox=style).get_bbox_patch()
    for start, end, text in _ARROWS:
        (x, y), (to_x, to_y) = _BOXES[start][:2], _BOXES[end][:2]
        arrow = {"arrowstyle": "-|>", "color": "#333333", "patchA": boxes[start], "patchB": boxes[end]}
        axes.annotate("", (to_x, to_y), (x, y), arrowprops=arrow)
        backing = {"facecolor": "white", "edgecolor": "none", "pad": 1}
        axes.text((x + to_x) / 2, (y + to_y) / 2, text, ha="center", va="center", bbox=backing, zorder=4)
    axes.text(2.75, 5.7, "adaptation: stages 1 and 2", ha="center", style="italic")
    axes.text(7.4, 5.7, "classification: stage 2 and tagging", ha="center", style="italic")
    return figure
