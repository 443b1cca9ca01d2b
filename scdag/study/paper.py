"""The figures that the SCDAG paper (Ma et al., 2023) reports, to set beside ours."""

_COLUMNS = ["en", "zh", "hi", "bn", "es", "de", "fa", "fr", "it", "pt", "sv", "uk"]


def _row(figures: str) -> dict[str, float]:
    return dict(zip(_COLUMNS, map(float, figures.split()), strict=True))


# Entries in the gazetteer, and per cent of train and dev mentions covered.
TABLE_1 = {
    "entries": _row("3035896 940614 80588 115759 1334659 1686065 460283 785379 243768 124532 79137 101986"),
    "manual": _row("32.52 27.83 43.86 43.20 40.94 30.44 40.81 27.66 33.49 19.78 17.67 30.34"),
    "statistical": _row("36.76 32.59 46.55 45.91 42.34 32.27 43.61 30.71 35.86 20.99 21.53 35.38"),
}

# Fine-grained macro-F1 on dev, in per cent, with XLM-R large.
TABLE_4 = {
    ("base", "crf"): _row("68.2 73.3 83.6 84.9 71.0 73.7 68.1 69.2 73.2 71.2 71.3 70.4"),
    ("base", "softmax"): _row("67.1 72.5 82.8 83.4 70.2 73.3 67.2 68.7 72.9 70.1 71.6 70.9"),
    ("base", "span"): _row("69.1 74.9 84.0 86.6 72.5 75.8 68.3 70.7 76.1 73.8 74.9 72.9"),
    ("integration", "crf"): _row("70.8 75.3 84.5 87.6 74.3 77.1 68.7 71.2 77.3 74.7 76.6 74.2"),
    ("integration", "softmax"): _row("70.2 74.6 83.9 86.2 73.8 76.3 68.1 70.4 76.1 73.4 75.3 73.1"),
    ("integration", "span"): _row("71.9 76.1 85.1 88.0 74.9 77.8 69.3 71.8 77.6 75.1 76.2 74.0"),
    ("scdag", "crf"): _row("73.8 75.9 87.1 88.2 79.3 81.5 73.2 74.0 80.3 77.1 77.3 76.9"),
    ("scdag", "softmax"): _row("73.2 73.9 86.2 87.5 79.0 80.8 72.4 72.6 79.3 76.5 76.1 75.9"),
    ("scdag", "span"): _row("74.5 75.4 87.6 88.5 80.2 81.9 73.7 73.7 80.1 77.6 77.8 76.3"),
}
