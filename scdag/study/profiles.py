"""How much a study trains, on what, and with which encoder."""

from collections.abc import Mapping
from typing import Any, Literal, NamedTuple

from ..settings import MINILM
from ..sources.multiconer import LANGUAGES
from ..sources.multilexnorm import LANGUAGES as NORMALIZATION_SETS

TINY = "tiny"  # a random encoder that is made on the spot
XLM_R_BASE, XLM_R_LARGE = "FacebookAI/xlm-roberta-base", "FacebookAI/xlm-roberta-large"
TRACKS = {**LANGUAGES, "multi": "Multilingual"}

DataChoice = Literal["auto", "real", "sample"]  # auto: real data if it can be had, else the sample


class Profile(NamedTuple):
    languages: list[str]
    data: DataChoice
    settings: dict[str, Any]
    normalization: list[str]  # the data sets of notebook 09
    extras: Mapping[str, list[str]]  # the languages that get each experiment that can be left out
    notebooks: Mapping[str, list[str]] = {}  # where `run_all.sh` runs only some of a language's notebooks
    trunk: dict[str, Any] | None = None  # the settings of an encoder that all runs start from
    outside_taggers: Mapping[str, str] = {}  # they have the last word on a language's query templates
    translators: Mapping[str, tuple[str, str]] = {}  # from English: a model, and what its input begins with


EXTRAS = (
    "heads", "readings", "seeds", "larger", "largest", "components", "ingredients", "neural", "downstream",
)  # fmt: skip

_SIX, _ALL = ["hi", "en", "zh", "bn", "de", "sv"], list(TRACKS)
_OUTSIDE = {"en": "dslim/bert-base-NER-uncased"}
_TRANSLATORS = {"de": ("google-t5/t5-small", "translate English to German: ")}
_TRANSLATORS |= {lang: (f"Helsinki-NLP/opus-mt-en-{lang}", "") for lang in ("it", "sv", "uk")}
_TRANSLATORS |= {"pt": ("Helsinki-NLP/opus-mt-en-ROMANCE", ">>pt<< ")}

PROFILES = {
    "smoke": Profile(
        ["hi"],
        "sample",
        {"encoder": TINY, "adapt_epochs": 1, "lr_encoder": 3e-3, "lr_gazetteer": 2e-2},
        ["en"],
        dict.fromkeys(["heads", "readings", "components", "ingredients", "neural", "downstream"], _ALL),
    ),
    "quick": Profile(
        ["hi"],
        "auto",
        {
            "encoder": MINILM,
            "epochs": 1,
            "epoch_size": 2560,
            "adapt_epochs": 1,
            "lr_gazetteer": 1e-2,
            "lr_classifier": 1e-2,
        },
        ["tr"],
        dict.fromkeys(["heads", "components", "ingredients"], _ALL),
        trunk={"epochs": 2, "epoch_size": None, "lr_classifier": 2e-3},
        outside_taggers=_OUTSIDE,
        translators=_TRANSLATORS,
    ),
    "cpu": Profile(
        [*_SIX, "multi"],
        "real",
        {"encoder": MINILM, "epochs": 4},
        list(NORMALIZATION_SETS),
        {extra: ["hi"] for extra in ("readings", "components", "ingredients", "seeds", "larger")}
        | {"heads": list(LANGUAGES), "largest": ["hi", "bn", "en"]}
        | {"neural": ["de", "nl", "tr"], "downstream": ["en"]},
        notebooks={lang: ["01", "03", "04", "08"] for lang in ("bn", "de", "sv")} | {"multi": ["01", "04"]},
        outside_taggers=_OUTSIDE,
        translators=_TRANSLATORS,
    ),
    "paper": Profile(
        _ALL,
        "real",
        {
            "encoder": XLM_R_LARGE,
            "epochs": 20,
            "lr_encoder": 2e-5,
            "lr_gazetteer": 2e-4,
            "lr_classifier": 2e-5,
            "fast": False,
        },
        list(NORMALIZATION_SETS),
        dict.fromkeys(["heads", "readings", "components", "ingredients", "seeds", "downstream"], _ALL)
        | {"neural": list(NORMALIZATION_SETS)},
        outside_taggers=_OUTSIDE,
        translators=_TRANSLATORS,
    ),
}
# The sample is only two of the usual batches long.
ON_THE_SAMPLE: dict[str, Any] = {"epochs": 6, "epoch_size": None, "batch_size": 8, "lr_classifier": 1e-2}
