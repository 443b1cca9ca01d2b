"""How much a study trains, on what, and with which encoder."""

from typing import Any, Literal, NamedTuple

from ..settings import MINILM
from ..sources.multiconer import LANGUAGES

TINY = "tiny"  # a random encoder that is made on the spot

DataChoice = Literal["auto", "real", "sample"]  # auto: real data if it can be had, else the sample


class Profile(NamedTuple):
    languages: list[str]
    data: DataChoice
    settings: dict[str, Any]
    readings: bool = False  # whether to train the other readings of stage 1 and alpha as well


PROFILES = {
    "smoke": Profile(
        ["hi"],
        "sample",
        {"encoder": TINY, "adapt_epochs": 1, "lr_encoder": 3e-3, "lr_gazetteer": 2e-2},
        readings=True,
    ),
    "quick": Profile(["hi"], "auto", {"encoder": MINILM, "epochs": 1, "adapt_epochs": 1}),
    "cpu": Profile(
        ["hi", "en", "zh", "bn", "de", "sv"], "real", {"encoder": MINILM, "epochs": 4}, readings=True
    ),
    "paper": Profile(
        list(LANGUAGES),
        "real",
        {
            "encoder": "FacebookAI/xlm-roberta-large",
            "epochs": 20,
            "lr_encoder": 2e-5,
            "lr_gazetteer": 2e-4,
            "lr_classifier": 2e-5,
            "fast": False,
        },
        readings=True,
    ),
}
# The sample is only two of the usual batches long.
ON_THE_SAMPLE: dict[str, Any] = {"epochs": 6, "batch_size": 8, "lr_classifier": 1e-2}

# Where the paper is silent on stage 1 and on the scale of the KL terms.
READINGS: dict[str, dict[str, Any]] = {
    "stage 1 after one epoch of NER": {"tuned_epochs": 1},
    "KL summed over tags": {"alpha": 5.0 * 67},
}
