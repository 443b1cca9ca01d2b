"""The figures that the SCDAG paper (Ma et al., 2023) reports, to set beside ours."""

_COLUMNS = ["en", "zh", "hi", "bn", "es", "de", "fa", "fr", "it", "pt", "sv", "uk", "multi"]


def _row(figures: str) -> dict[str, float]:
    return dict(zip(_COLUMNS, map(float, figures.split())))


# Entries in the gazetteer, and per cent of train and dev mentions covered.
TABLE_1 = {
    "entries": _row(
        "3035896 940614 80588 115759 1334659 1686065 460283 785379 243768 124532 79137 101986 6269437"
    ),
    "manual": _row("32.52 27.83 43.86 43.20 40.94 30.44 40.81 27.66 33.49 19.78 17.67 30.34 31.29"),
    "statistical": _row("36.76 32.59 46.55 45.91 42.34 32.27 43.61 30.71 35.86 20.99 21.53 35.38 35.73"),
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

# The final system on test. The coarse figure for Spanish repeats another cell in our copy, and is left out.
TABLE_3 = {
    ("fine", "f1"): _row("72.15 66.57 82.14 80.59 74.44 78.71 68.85 74.25 75.70 71.26 75.47 74.37"),
    ("fine", "precision"): _row("74.64 66.95 83.06 81.40 75.81 77.73 68.27 75.73 76.08 70.76 74.44 73.84"),
    ("fine", "recall"): _row("69.96 66.86 83.19 81.32 73.55 80.26 70.93 73.02 76.47 74.02 78.11 76.88"),
    ("coarse", "f1"): _row("82.03 79.48 90.25 90.02 nan 88.98 77.96 83.06 85.68 84.68 86.66 85.50"),
}

# Fine-grained macro-F1 on test.
TABLE_5 = {
    "Full": _row("72.1 66.5 82.1 80.5 74.4 78.7 68.8 74.2 75.6 71.2 75.4 74.3"),
    "Without data-wiki": _row("68.2 61.7 80.4 78.7 70.8 77.3 66.5 71.1 72.3 69.1 71.4 72.6"),
    "Without data-query": _row("69.1 63.1 81.2 77.9 70.1 75.6 67.8 73.4 73.2 69.9 75.2 72.9"),
}

# Five folds of Base with Softmax, on dev.
TABLE_6 = {
    "Mean of the models": {"hi": 80.9, "en": 64.9, "zh": 70.5, "fa": 65.8},
    "Token vote": {"hi": 83.3, "en": 68.1, "zh": 73.2, "fa": 67.9},
    "Averaged logits": {"hi": 83.8, "en": 68.7, "zh": 74.0, "fa": 68.5},
}


def figure(row: dict[str, float], lang: str) -> str:
    """As a table's cell, which is empty where the paper has nothing."""
    return f"{row.get(lang, float('nan')):.1f}".replace("nan", "")
