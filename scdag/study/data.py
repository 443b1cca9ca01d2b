"""One language's data for a study: MultiCoNER II with a names table, or else the bundled sample."""

import os
import sys
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from ..construction import NamesTable
from ..corpus import Sentence, hold_out, read_conll
from ..files import InputError, MissingData
from ..gazetteer import Gazetteer
from ..sources.multiconer import split_file
from ..sources.sample import SAMPLE_LANGUAGES, sample_names, sample_sentences
from ..sources.sparql import URL, Service, query_names
from ..sources.wikidata import write_tables
from .places import cache_folder, data_folder
from .profiles import DataChoice


@dataclass
class Data:
    train: list[Sentence]
    held_out: list[Sentence]  # a slice of the official train: every choice is made on it
    dev: list[Sentence]  # only reported
    name_files: list[Path]
    is_sample: bool
    notice: str = ""  # why the sample stands in for real data

    @cached_property
    def names(self) -> NamesTable:
        return NamesTable(*self.name_files)

    @cached_property
    def gazetteer(self) -> Gazetteer:
        return self.names.gazetteer(self.names.fit(self.train))


def load_data(lang: str, choice: DataChoice, offline: bool) -> Data:
    notice = ""
    if choice != "sample":
        try:
            return _real_data(lang, offline)
        except MissingData as error:
            if choice == "real" or lang not in SAMPLE_LANGUAGES:
                raise
            notice = f"Using the bundled sample, because there is no real data: {error}"
    if lang not in SAMPLE_LANGUAGES:
        raise InputError(f"the sample has no {lang!r}; accepted: {', '.join(SAMPLE_LANGUAGES)}")
    train, held_out = hold_out(sample_sentences(lang, "train"), share=0.1)
    return Data(train, held_out, sample_sentences(lang, "dev"), [sample_names(lang)], True, notice)


def _real_data(lang: str, offline: bool) -> Data:
    folder = data_folder()
    official, dev = (read_conll(split_file(folder, lang, split, offline)) for split in ("train", "dev"))
    train, held_out = hold_out(official)
    table = _table(folder, lang) or _fetch_table(folder / "names" / f"{lang}.tsv.gz", lang, train, offline)
    return Data(train, held_out, dev, [path for path in (table, _table(folder, "mul")) if path], False)


def _table(folder: Path, lang: str) -> Path | None:
    return min((folder / "names").glob(f"{lang}.tsv*"), default=None)


def _fetch_table(path: Path, lang: str, train: list[Sentence], offline: bool) -> Path:
    remedy = f"Build it from a dump with `scdag names --dump FILE --lang {lang} --out {path}`."
    if offline:
        raise MissingData(f"{path} is missing and downloads are off. {remedy}")
    print("Asking Wikidata for a names table, once. This takes a few hundred queries.", file=sys.stderr)
    service = Service(os.environ.get("SCDAG_SPARQL_URL", URL), cache_folder() / "sparql")
    try:
        write_tables(query_names(service, lang, train), {lang: path})
    except InputError as error:
        raise MissingData(f"{path} is missing, and {error}. {remedy}") from None
    return path
