"""The bundled sample: model-written sentences with MultiCoNER's labels, to show the code at work."""

import re
from pathlib import Path

from ...corpus import Sentence
from ...files import read_lines
from ...lexnorm.corpus import Post
from ...tags import Span, to_tags
from ...text import split_units

FOLDER = Path(__file__).parent
SAMPLE_LANGUAGES = ["hi", "en", "zh"]


def sample_sentences(lang: str, split: str) -> list[Sentence]:
    """`train` or `dev`. The files have a sentence a line, with entities as `[new delhi|HumanSettlement]`."""
    return [parse_marked(line) for line in read_lines(FOLDER / f"{lang}_{split}.txt") if line[0] != "#"]


def parse_marked(line: str) -> Sentence:
    words, spans = list[str](), []
    for name, label, plain in re.findall(r"\[([^|]+)\|([^]]+)\]|([^[]+)", line):
        units = split_units(name or plain)[0]
        if label:
            spans.append(Span(len(words), len(words) + len(units), label))
        words += units
    return Sentence(words, to_tags(spans, len(words)))


def sample_names(lang: str) -> Path:
    return FOLDER / f"{lang}_names.tsv"


def sample_queries(lang: str) -> Path:
    return FOLDER / f"{lang}_queries.tsv"


def sample_posts() -> list[Post]:
    """English, a post a line, with changes as `u>you`."""
    lines = [line.split() for line in read_lines(FOLDER / "en_posts.txt") if line[0] != "#"]
    pairs = [
        [(token.partition(">")[0], token.rpartition(">")[2].replace("_", " ")) for token in line]
        for line in lines
    ]
    return [Post([raw for raw, _ in post], [gold for _, gold in post]) for post in pairs]


SAMPLE_CLEAN_TEXT = FOLDER / "en_clean.txt"
