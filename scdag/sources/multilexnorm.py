"""MultiLexNorm (van der Goot et al., 2021), and clean text in its languages."""

from pathlib import Path

from ..files import read_lines
from ..lexnorm.corpus import read_norm
from .download import download, present

LANGUAGES = {
    "da": "dan", "de": "deu", "en": "eng", "es": "spa", "hr": "hrv", "iden": "ind_eng",
    "it": "ita", "nl": "nld", "sl": "slv", "sr": "srp", "tr": "tur", "trde": "tur_deu",
}  # fmt: skip
WITHOUT_DEV = {"da", "es", "it", "tr", "trde"}
CLEAN_LINES = 100_000
_TASK = "https://bitbucket.org/robvanderg/multilexnorm/raw/e58e946375299a04355fa2d7fa9e1c769234e68a/data/{}/{}.norm"
_SUBTITLES = "https://object.pouta.csc.fi/OPUS-OpenSubtitles/v2018/mono/{}.txt.gz"


def norm_file(data: Path, lang: str, split: str, offline: bool) -> Path:
    path = data / "multilexnorm" / lang / f"{split}.norm"
    return download(_TASK.format(LANGUAGES[lang], split), path, offline, read_norm)


def clean_files(data: Path, lang: str, offline: bool) -> list[Path]:
    """One for each language of the data set, the main one first."""
    folder = data / "clean_text"
    return [
        present(folder, f"{code}.txt*")
        or download(
            _SUBTITLES.format(code),
            folder / f"{code}.txt",
            offline,
            lambda p: any(read_lines(p)),
            CLEAN_LINES,
        )
        for code in dict.fromkeys([lang[:2], lang[-2:]])
    ]
