"""The figures that the HEL-LJU paper (Scherrer and Ljubešić, 2021) and the task's overview report."""

from ...sources.multilexnorm import LANGUAGES


def _row(figures: str) -> dict[str, float]:
    return {
        lang: float(figure) for lang, figure in zip(LANGUAGES, figures.split(), strict=True) if figure != "-"
    }


CHANGED = _row("9.25 17.96 6.90 7.69 8.89 12.16 7.32 28.29 15.62 7.65 37.02 24.14")  # Table 1
SYNTHETIC = _row("103559 55453 88742 115713 16332 85785 89295 52413 58848 84162 127150 75848")  # Table 4
TAGGER = _row("95.57 93.99 97.74 96.75 98.02 96.28 95.28 89.05 96.70 98.69 91.33 90.70")  # Table 9

# Accuracy on dev: Tables 3, 5, 8 and 10. Table 8 used another split, and has its own row for SMT.
DEV = {
    "No LM/BT": _row("95.47 88.70 96.80 95.23 95.48 94.82 94.26 80.87 93.52 97.02 76.65 86.26"),
    "Predicted": _row("95.23 91.05 97.03 95.30 96.05 94.78 94.85 82.22 93.93 97.44 80.34 87.14"),
    "Oracle": _row("97.03 94.05 97.38 95.89 96.26 95.55 97.64 84.96 94.58 97.62 83.69 92.03"),
    "Full LM": _row("96.08 90.58 96.70 95.56 95.74 95.13 94.65 82.47 94.21 97.41 79.91 86.94"),
    "Full LM+BT": _row("96.01 89.59 96.74 94.50 95.68 94.74 93.14 81.78 93.93 97.28 79.57 86.80"),
    "Sampled LM": _row("95.88 90.47 96.75 95.43 95.74 94.93 94.36 82.09 94.21 97.41 78.45 86.56"),
    "Sampled LM+BT": _row("95.84 89.96 96.70 94.64 95.68 94.93 93.80 81.78 93.93 97.25 79.23 86.70"),
    "CSMT, per language": _row("97.88 95.70 96.76 94.89 95.69 94.76 94.33 82.12 93.65 97.13 77.56 84.40"),
    "CSMT, pooled": _row("96.15 92.63 95.72 93.36 95.26 92.56 92.39 79.32 92.61 97.03 75.24 82.63"),
    "C-RNN, per language": _row("92.39 91.44 94.09 81.68 92.72 76.29 88.61 73.84 90.96 94.22 67.46 76.33"),
    "C-RNN, pooled": _row("81.70 94.07 95.05 91.76 93.31 79.52 92.39 73.76 87.98 95.68 72.18 79.68"),
    "C-RNN, full BT": _row("- 88.11 94.32 90.73 92.87 47.06 91.63 69.89 90.61 96.54 65.92 79.17"),
    "C-TRF, per language": _row("41.67 90.73 74.48 75.11 92.70 32.42 89.04 28.89 91.64 93.29 28.50 61.95"),
    "C-TRF, pooled": _row("96.63 93.85 95.24 92.29 94.40 92.18 93.51 77.32 91.59 95.44 71.50 78.93"),
    "C-TRF, full BT": _row("- 88.56 82.88 75.56 88.14 57.52 73.43 76.29 77.36 82.54 61.55 67.56"),
}

# Error reduction on test: Table 6, and the overview's baseline.
TEST = {
    "most frequent replacement": _row("49.7 32.1 64.9 25.6 36.5 61.2 16.8 37.7 56.7 42.6 14.5 22.1"),
    "submission 1": _row("56.65 58.00 60.76 33.68 51.83 53.26 35.64 43.99 66.02 60.26 49.49 51.97"),
    "submission 2": _row("56.65 59.80 62.05 35.55 56.24 55.33 35.64 45.88 66.97 66.44 51.18 51.18"),
    "the task's winner": _row("68.67 66.22 75.60 59.25 67.74 67.18 47.52 63.58 80.07 74.59 68.58 68.62"),
}

# Table 7.
ENCODERS = {
    "da": "Maltehb/danish-bert-botxo",
    "de": "dbmdz/bert-base-german-cased",
    "es": "dccuchile/bert-base-spanish-wwm-cased",
    "it": "dbmdz/electra-base-italian-xxl-cased-discriminator",
    "nl": "GroNLP/bert-base-dutch-cased",
    "sl": "EMBEDDIA/crosloengual-bert",
    **dict.fromkeys(["en", "iden"], "google-bert/bert-large-cased"),
    **dict.fromkeys(["hr", "sr"], "classla/bcms-bertic"),
    **dict.fromkeys(["tr", "trde"], "dbmdz/bert-base-turkish-cased"),
}
