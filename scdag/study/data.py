"""One track's data for a study: MultiCoNER II with names tables, or else the bundled sample."""

import os
import sys
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from ..construction import NamesTable
from ..corpus import Sentence, hold_out, keeping_labels, read_conll
from ..files import InputError, MissingData
from ..folders import checksum
from ..gazetteer import Gazetteer
from ..noise import with_typos
from ..segment import Conventions
from ..sources.download import present
from ..sources.multiconer import LANGUAGES, split_file, split_path
from ..sources.queries import NAMES, SOURCES, query_file, read_queries
from ..sources.sample import SAMPLE_LANGUAGES, sample_names, sample_queries, sample_sentences
from ..sources.sparql import URL, Service, query_names
from ..sources.wikidata import write_tables
from .cache import digest
from .places import cache_folder, data_folder
from .profiles import DataChoice

FOLDS = 5
TYPO_RATE = 0.3  # of the words of the kind that gets them
_LATIN = {"de", "es", "fr", "it", "pt", "sv"}


@dataclass
class Data:
    lang: str
    train: list[Sentence]
    held_out: list[Sentence]  # a slice of the official train: every choice is made on it
    dev: list[Sentence]  # only reported, as is test
    name_files: list[Path]
    test: list[Sentence] = field(default_factory=list)  # perhaps unlabelled
    is_sample: bool = False
    offline: bool = False
    notice: str = ""  # what is missing, and what stands in for it
    parts: list[Data] = field(default_factory=list)  # of `multi`; a zero-shot language has no train

    def __post_init__(self) -> None:
        self._gazetteers: dict[tuple[int | None, int], Gazetteer] = {}

    @cached_property
    def names(self) -> NamesTable:
        return NamesTable(*self.name_files)

    @cached_property
    def english_names(self) -> list[Path]:
        """Many names are written alike in all languages of the Latin script."""
        return _tables("en") if self.lang in _LATIN else []

    @property
    def gazetteer(self) -> Gazetteer:
        return self.gazetteer_for(None, 2)

    def gazetteer_for(self, fold: int | None, top: int) -> Gazetteer:
        if (fold, top) not in self._gazetteers:
            self._gazetteers[fold, top] = self.names.gazetteer(self.names.fit(self.train_without(fold), top))
        return self._gazetteers[fold, top]

    def train_without(self, fold: int | None) -> list[Sentence]:
        return self.train if fold is None else keeping_labels(*hold_out(self.train, 1 / FOLDS, fold))[0]

    @cached_property
    def scored(self) -> dict[str, list[Sentence]]:
        """The labelled splits that every run is scored on."""
        splits = {"held_out": self.held_out, "dev": self.dev}
        splits["dev_entity_typos"] = with_typos(self.dev, TYPO_RATE, 0, seed=0)
        splits["dev_context_typos"] = with_typos(self.dev, 0, TYPO_RATE, seed=0)
        return splits | ({"test": self.test} if self.test and self.test[0].tags else {})

    @cached_property
    def digest(self) -> str:
        splits = [
            [(s.words, s.tags) for s in split] for split in (self.train, self.test, *self.scored.values())
        ]
        return digest(splits, [*map(checksum, self.name_files)])

    @cached_property
    def queries(self) -> dict[str, list[Sentence]]:
        """By source. A source that cannot be had is left out."""
        if self.parts:
            return {
                f"{part.lang}: {name}": some for part in self.parts for name, some in part.queries.items()
            }
        files = {"the sample": sample_queries(self.lang)} if self.is_sample else {}
        for source in SOURCES.get(self.lang, []) * (not self.is_sample):
            with suppress(MissingData):
                files[NAMES[source]] = query_file(data_folder(), self.lang, source, self.offline)
        split = Conventions.of(self.train or self.dev).split
        return {
            name: [Sentence(split(q)) for q in dict.fromkeys(read_queries(path))]
            for name, path in files.items()
        }


def load_data(lang: str, choice: DataChoice, offline: bool, with_test: bool = False) -> Data:
    """A test set is used if it is there, and is downloaded only `with_test`."""
    notice, languages = "", [*SAMPLE_LANGUAGES, "multi"]
    if choice != "sample":
        try:
            return _all_languages(offline, with_test) if lang == "multi" else _real(lang, offline, with_test)
        except MissingData as error:
            if choice == "real" or lang not in languages:
                raise
            notice = f"Using the bundled sample, because there is no real data: {error}"
    if lang not in languages:
        raise InputError(f"the sample has no {lang!r}; accepted: {', '.join(languages)}")
    data = _joined([*map(_sample, SAMPLE_LANGUAGES)]) if lang == "multi" else _sample(lang)
    data.notice = notice
    return data


def _sample(lang: str) -> Data:
    train, held_out = hold_out(sample_sentences(lang, "train"), share=0.1)
    return Data(lang, train, held_out, sample_sentences(lang, "dev"), [sample_names(lang)], is_sample=True)


def _real(lang: str, offline: bool, with_test: bool) -> Data:
    folder = data_folder()
    official, dev = (read_conll(split_file(folder, lang, split, offline)) for split in ("train", "dev"))
    train, held_out = hold_out(official)
    if not _tables(lang):
        _fetch_table(folder / "names" / f"{lang}.tsv.gz", lang, train, offline)
    test = present(split_path(folder, lang, "test").parent, f"{lang}_test*.conll")
    test = test or (split_file(folder, lang, "test", offline) if with_test else None)
    return Data(
        lang, train, held_out, dev, _tables(lang, "mul"), read_conll(test) if test else [], offline=offline
    )


def _all_languages(offline: bool, with_test: bool) -> Data:
    parts, problems = [], []
    for lang in LANGUAGES:
        try:
            parts.append(_real(lang, offline, with_test))
        except MissingData as error:
            problems.append(error)
            dev = read_conll(split_file(data_folder(), lang, "dev", offline))
            parts.append(Data(lang, [], [], dev, _tables(lang, "mul"), offline=offline))
    if len(problems) == len(parts):
        raise problems[0]
    data = _joined(parts)
    if problems:
        data.notice = f"No training set, so zero-shot: {', '.join(p.lang for p in parts if not p.train)}."
    return data


def _joined(parts: list[Data]) -> Data:
    train, held_out, dev, files = (
        [item for part in parts for item in getattr(part, name)]
        for name in ("train", "held_out", "dev", "name_files")
    )
    test = [s for part in parts for s in part.test] if all("test" in part.scored for part in parts) else []
    return Data("multi", train, held_out, dev, [*dict.fromkeys(files)], test, parts[0].is_sample, parts=parts)


def _tables(*languages: str) -> list[Path]:
    return [path for lang in languages if (path := present(data_folder() / "names", f"{lang}.tsv*"))]


def _fetch_table(path: Path, lang: str, train: list[Sentence], offline: bool) -> None:
    remedy = f"Build it from a dump with `scdag names --dump FILE --lang {lang} --out {path}`."
    if offline:
        raise MissingData(f"{path} is missing and downloads are off. {remedy}")
    print("Asking Wikidata for a names table, once. This takes a few hundred queries.", file=sys.stderr)
    service = Service(os.environ.get("SCDAG_SPARQL_URL", URL), cache_folder() / "sparql")
    try:
        write_tables(query_names(service, lang, train), {lang: path})
    except InputError as error:
        raise MissingData(f"{path} is missing, and {error}. {remedy}") from None
