"""Train, apply and score a lexical normalizer."""

import json
from argparse import ArgumentParser, Namespace
from itertools import chain, islice, tee
from pathlib import Path
from typing import get_args

from ..files import InputError, content_suffix, read_lines
from ..folders import NORMALIZER
from ..lexnorm.corpus import Post, format_norm, parse_norm, read_norm
from ..lexnorm.scoring import score
from ..settings import Device, Settings
lazy from ..lexnorm.normalizer import Normalizer


def declare(parser: ArgumentParser) -> None:
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    add = {}
    for action in (train, predict, evaluate):
        command = commands.add_parser(action.__name__, help=action.__doc__, description=action.__doc__)
        command.set_defaults(action=action)
        add[action.__name__] = command.add_argument
    add["train"]("train", metavar="TRAIN", help="rows of a token, a tab and its normal form")
    add["train"](
        "--out", required=True, type=Path, metavar="DIR", help="the folder to save the normalizer as"
    )
    add["train"]("--lang", metavar="L", help="a code such as de; it brings word frequencies and casing rules")
    add["train"](
        "--clean-text", action="append", default=[], metavar="F", help="standard text, a sentence a line"
    )
    add["train"]("--method", choices=["plus", "hel-lju"], default="plus", help="default: plus")
    add["train"]("--no-tagger", action="store_true", help="use no neural encoder: faster, and less accurate")
    add["train"]("--encoder", metavar="E", help=f"the tagger's (default: {Settings.encoder})")
    add["train"](
        "--set", action="append", default=[], metavar="NAME=VALUE", help="a tagger's setting, as epochs=5"
    )
    add["train"]("--overwrite", action="store_true", help="replace the normalizer that DIR holds")
    add["predict"]("model", metavar="MODEL", help="a saved normalizer's folder or Hub name")
    add["predict"]("file", nargs="?", default="-", metavar="FILE", help="default: standard input")
    add["predict"](
        "--input", choices=["text", "norm"], help="default: told from the file's name and first lines"
    )
    add["predict"]("--device", choices=get_args(Device), default="auto")
    add["evaluate"]("gold", metavar="GOLD", help="rows of a token, a tab and its normal form")
    add["evaluate"]("predicted", metavar="PRED", help="the same tokens with predicted forms")
    add["evaluate"]("--json", action="store_true", help="print JSON, with scores from 0 to 1")


def run(options: Namespace) -> None:
    options.action(options)


def train(options: Namespace) -> None:
    """Train a normalizer on tokens with their normal forms."""
    settings = dict(pair.partition("=")[::2] for pair in options.set)
    settings |= {"encoder": options.encoder} if options.encoder else {}
    Settings.of(**settings)
    posts = read_norm(options.train)
    NORMALIZER.check_destination(options.out, options.overwrite)

    lines = chain.from_iterable(map(read_lines, options.clean_text))
    chosen = {"lang": options.lang, "method": options.method, "tagger": not options.no_tagger}
    Normalizer.train(posts, clean_text=lines, **settings | chosen).save(options.out, options.overwrite)
    print(f"Saved as {options.out}")


def predict(options: Namespace) -> None:
    """Normalize raw text (one post a line) or a token a line."""
    lines = read_lines(options.file)
    opening = list(islice(lines, 400))
    kind, lines = options.input or _input_kind(options.file, opening), chain(opening, lines)

    normalizer = Normalizer.load(options.model, options.device)
    if kind == "text":
        for text in normalizer.stream(line.rstrip("\n") for line in lines):
            print(text)
        return
    ours, theirs = tee(post.raw for post in parse_norm(lines, options.file))
    for raw, normal in zip(ours, normalizer.stream(theirs)):
        print(format_norm(Post(raw, normal)), end="")


def _input_kind(path: str, opening: list[str]) -> str:
    """Rows of tokens have no space before their first tab, and show a tab or a blank line."""
    rows = not any(" " in line.partition("\t")[0].strip() for line in opening)
    marked = any("\t" in line or not line.strip() for line in opening)
    return "norm" if content_suffix(path) == ".norm" or (rows and marked) else "text"


def evaluate(options: Namespace) -> None:
    """Score predicted normal forms against gold ones."""
    gold, predicted = read_norm(options.gold), read_norm(options.predicted)
    for truth, guess in zip(gold, predicted):
        if truth.raw != guess.raw:
            place = next(n for n, (a, b) in enumerate(zip([*truth.raw, None], [*guess.raw, None])) if a != b)
            there = f"{options.gold}:{truth.line + place}"
            raise InputError(
                f"{options.predicted}:{guess.line + place}: this row's token is not that of {there}"
            )
    if len(gold) != len(predicted):
        path, longer = (options.gold, gold) if len(gold) > len(predicted) else (options.predicted, predicted)
        raise InputError(
            f"{path}:{longer[min(len(gold), len(predicted))].line}: this post has no partner: "
            f"{options.gold} has {len(gold)} posts and {options.predicted} has {len(predicted)}"
        )
    scores = score(gold, [post.gold for post in predicted])
    print(json.dumps(scores.as_dict()) if options.json else scores)
