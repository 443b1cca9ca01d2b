"""One data set of MultiLexNorm with clean text in its language, or else the bundled sample."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from ...files import read_lines
from ...folders import checksum
from ...lexnorm.casing import Casing
from ...lexnorm.corpus import Post, read_norm, split
from ...sources.multilexnorm import WITHOUT_DEV, clean_files, norm_file
from ...sources.sample import SAMPLE_CLEAN_TEXT, sample_posts
from ..cache import digest
from ..places import data_folder


@dataclass
class NormData:
    lang: str
    train: list[Post]
    dev: list[Post]  # the official one, or else a tenth of the official train
    test: list[Post]
    clean_files: list[Path]  # the main language first
    own_dev: bool = False

    @property
    def casing(self) -> Casing:
        return Casing.of(self.lang)

    @property
    def official_train(self) -> list[Post]:
        return self.train + self.dev * self.own_dev

    @property
    def tokens(self) -> int:
        return sum(len(post.raw) for post in self.train)

    def clean_lines(self, languages: int = 2) -> list[str]:
        return [
            line.strip() for path in self.clean_files[:languages] for line in read_lines(path) if line.strip()
        ]

    @cached_property
    def digest(self) -> str:
        return digest(self.lang, self.train, self.dev, self.test, [*map(checksum, self.clean_files)])


def real_data(lang: str, offline: bool) -> NormData:
    folder = data_folder()

    def read(name: str) -> list[Post]:
        return read_norm(norm_file(folder, lang, name, offline))

    train, dev = split(read("train")) if lang in WITHOUT_DEV else (read("train"), read("dev"))
    return NormData(lang, train, dev, read("test"), clean_files(folder, lang, offline), lang in WITHOUT_DEV)


def sample_data() -> NormData:
    rest, test = split(sample_posts(), 6)
    return NormData("en", *split(rest, 6), test, [SAMPLE_CLEAN_TEXT], own_dev=True)
