"""MultiCoNER II (Fetahu, Chen, Kar, Rokhlenko and Malmasi, 2023; CC BY 4.0), from its official repository."""

from pathlib import Path

from ..corpus import read_conll
from .download import download

LANGUAGES = {
    "en": "English", "zh": "Chinese", "hi": "Hindi", "bn": "Bangla", "es": "Spanish", "de": "German",
    "fa": "Farsi", "fr": "French", "it": "Italian", "pt": "Portuguese", "sv": "Swedish", "uk": "Ukrainian",
}  # fmt: skip
URL = "https://huggingface.co/datasets/MultiCoNER/multiconer_v2/resolve/4be2d62c912977ee26ed14d2553a4fe17ca3d980"


def split_path(data: Path, lang: str, split: str) -> Path:
    return data / "multiconer2" / f"{lang.upper()}-{LANGUAGES[lang]}" / f"{lang}_{split}.conll"


def split_file(data: Path, lang: str, split: str, offline: bool) -> Path:
    """The file of one split under the data folder, downloaded first if it is not there."""
    path = split_path(data, lang, split)
    url = f"{URL}/{path.parent.name}/{path.name}"
    return download(url, path, offline, lambda draft: any(sentence.spans for sentence in read_conll(draft)))
