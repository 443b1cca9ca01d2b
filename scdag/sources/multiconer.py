"""MultiCoNER II (Fetahu, Chen, Kar, Rokhlenko and Malmasi, 2023; CC BY 4.0), from its official repository."""

import os
import shutil
from http.client import HTTPException
from pathlib import Path
from urllib.request import urlopen

from ..corpus import read_conll
from ..files import InputError, MissingData, atomic

LANGUAGES = {
    "en": "English", "zh": "Chinese", "hi": "Hindi", "bn": "Bangla", "es": "Spanish", "de": "German",
    "fa": "Farsi", "fr": "French", "it": "Italian", "pt": "Portuguese", "sv": "Swedish", "uk": "Ukrainian",
}  # fmt: skip
URL = "https://huggingface.co/datasets/MultiCoNER/multiconer_v2/resolve/4be2d62c912977ee26ed14d2553a4fe17ca3d980"


def split_file(data: Path, lang: str, split: str, offline: bool) -> Path:
    """The file of one split under the data folder, downloaded first if it is not there."""
    relative = f"{lang.upper()}-{LANGUAGES[lang]}/{lang}_{split}.conll"
    path, url = data / "multiconer2" / relative, f"{os.environ.get('SCDAG_MULTICONER_URL', URL)}/{relative}"
    if path.exists():
        return path
    remedy = f"Save {url} there, or set SCDAG_DATA to a folder that has multiconer2/{relative}."
    if offline:
        raise MissingData(f"{path} is missing and downloads are off. {remedy}")
    try:
        with urlopen(url, timeout=30) as response, atomic(path) as draft:
            with draft.open("wb") as file:
                shutil.copyfileobj(response, file)
            # A cut-off transfer or a proxy's page must not be kept as the corpus.
            if response.length or not any(sentence.spans for sentence in read_conll(draft)):
                raise HTTPException("the answer is not a whole corpus")
    except (OSError, HTTPException, InputError) as error:
        raise MissingData(f"{path} is missing and its download failed ({error}). {remedy}") from None
    return path
