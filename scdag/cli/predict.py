"""Tag raw text (one text a line) or a tokenized corpus."""

import json
from argparse import ArgumentParser, Namespace
from bisect import bisect_left
from collections.abc import Iterator
from itertools import chain, islice
from typing import get_args

from ..corpus import JSON_SUFFIXES, Sentence, format_conll, looks_like_conll, parse_conll, parse_jsonl
from ..display import Tagged, highlight
from ..files import content_suffix, read_lines
from ..settings import Device, Precision
from ..tags import Span, to_tags
lazy from ..tagger import Tagger


def declare(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("model", metavar="MODEL", help="a saved model's folder or Hub name")
    add("file", nargs="?", default="-", metavar="FILE", help="default: standard input")
    add("--format", choices=["jsonl", "conll", "submission", "html"], default="jsonl", help="of the output")
    add(
        "--input",
        choices=["text", "conll", "jsonl"],
        help="default: told from the file's name and first lines",
    )
    add("--gazetteer", metavar="F", help="names to use in place of the model's own")
    add("--add-names", metavar="F", help="names to use beside the model's own")
    add("--device", choices=get_args(Device), default="auto")
    add("--precision", choices=get_args(Precision), default="auto")


def run(options: Namespace) -> None:
    lines = read_lines(options.file)
    opening = list(islice(lines, 50))
    kind, lines = options.input or _input_kind(options.file, opening), chain(opening, lines)

    tagger = Tagger.load(options.model, options.device, options.precision)
    if options.gazetteer:
        tagger.gazetteer = options.gazetteer
    if options.add_names:
        tagger.add_names(options.add_names)
    texts = (line.rstrip("\n") for line in lines)
    parse = {"text": None, "conll": parse_conll, "jsonl": parse_jsonl}[kind]
    if options.format in ("conll", "submission"):
        tagged = tagger.tag(parse(lines, options.file)) if parse else _as_words(tagger, texts)
        for sentence in tagged:
            column = "\n".join([*(sentence.tags or ()), "\n"])
            print(format_conll(sentence) if options.format == "conll" else column, end="")
        return
    if options.format == "html":
        print('<!doctype html>\n<meta charset="utf-8">\n<title>Entities</title>')
    for result in tagger.stream(parse(lines, options.file) if parse else texts):
        print(highlight(result.text, result) if options.format == "html" else _as_json(result))


def _input_kind(path: str, opening: list[str]) -> str:
    if content_suffix(path) in JSON_SUFFIXES:
        return "jsonl"
    return "conll" if content_suffix(path) == ".conll" or looks_like_conll(opening) else "text"


def _as_json(result: Tagged) -> str:
    entities = [{**entity._asdict(), "score": round(entity.score, 4)} for entity in result]
    return json.dumps({"text": result.text, "entities": entities}, ensure_ascii=False)


def _as_words(tagger: Tagger, texts: Iterator[str]) -> Iterator[Sentence]:
    """The entities that the other formats give, as a tag for each word."""
    for result in tagger.stream(texts):
        places = list(tagger.conventions.words(result.text))
        starts = [start for start, _ in places]
        spans = [Span(bisect_left(starts, e.start), bisect_left(starts, e.end), e.label) for e in result]
        yield Sentence([result.text[start:end] for start, end in places], to_tags(spans, len(places)))
