"""Train a tagger on a CoNLL or JSON Lines corpus."""

import sys
from argparse import ArgumentParser, Namespace
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import get_args

from ..corpus import Sentence, read_corpus
from ..files import InputError
from ..folders import TAGGER
from ..names import read_names
from ..settings import Device, HeadName, Method, Precision, Settings
lazy from ..construction import coverage
lazy from ..recipe import train

_SETTINGS = ("method", "head", "encoder", "epochs", "seed", "device", "precision")


def declare(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("train", metavar="TRAIN", help="the labelled corpus")
    add("--out", required=True, type=Path, metavar="DIR", help="the folder to save the model as")
    add("--dev", metavar="F", help="labelled sentences that choose the best epoch (default: 5%% of TRAIN)")
    add(
        "--names",
        action="append",
        metavar="TABLE",
        help="rows of name and type, with any types; may be repeated",
    )
    add("--gazetteer", metavar="F", help="rows of name and label, or a folder of LABEL.txt lists")
    add("--method", choices=get_args(Method), help="default: plus")
    add("--head", choices=get_args(HeadName), help=f"default: {Settings.head}")
    add("--encoder", metavar="E", help=f"a Hugging Face name or a folder (default: {Settings.encoder})")
    add("--epochs", metavar="N", help="default: 4, or more for a small corpus")
    add("--augment", default=0, metavar="N", help="add N copies of each sentence with other names in them")
    add("--folds", default=1, metavar="K", help="train an ensemble of K models, each without one fold")
    add("--seed", metavar="N")
    add("--device", choices=get_args(Device))
    add("--precision", choices=get_args(Precision))
    add(
        "--set", action="append", default=[], metavar="NAME=VALUE", help="any other setting, as batch_size=16"
    )
    add("--overwrite", action="store_true", help="replace the model that DIR holds")


def run(options: Namespace) -> None:
    settings = dict(pair.partition("=")[::2] for pair in options.set)
    settings |= {name: getattr(options, name) for name in _SETTINGS if getattr(options, name) is not None}
    Settings.of(**settings)
    sentences, dev = read_labelled(options.train), options.dev and read_labelled(options.dev)

    TAGGER.check_destination(options.out, options.overwrite)
    checkpoints = Path(f"{options.out.resolve()}.checkpoints")
    if any(checkpoints.glob("member-*.pt")):
        print(f"Resuming from {checkpoints}, if it has the same data and settings.", file=sys.stderr)
    checkpoints.mkdir(parents=True, exist_ok=True)  # a place that cannot be written fails now, not at the end
    recipe = {name: getattr(options, name) for name in ("gazetteer", "augment", "folds")}
    recipe["names"] = options.names and chain.from_iterable(map(read_names, options.names))
    try:
        tagger = train(sentences, dev=dev, checkpoints=checkpoints, progress=True, **recipe, **settings)
        tagger.save(options.out, options.overwrite)
        for checkpoint in checkpoints.glob("member-*.pt"):
            checkpoint.unlink()
    finally:
        with suppress(OSError):
            checkpoints.rmdir()
    if tagger.held_out:
        print(f"On the {len(tagger.held_out):,} sentences that chose the epoch:")
        print(tagger.evaluate(tagger.held_out))
    else:
        print("The corpus is too small to hold sentences out; give --dev to get a score.")
    if tagger.gazetteer is not None:
        rates = coverage(tagger.gazetteer, tagger.held_out or sentences)
        print(
            f"Gazetteer: {len(tagger.gazetteer):,} names. It has {rates.present:.1%} of the mentions, "
            f"{rates.labelled:.1%} with the right label; {rates.precision:.1%} of its matches are right."
        )
    print(f"Saved as {options.out}")


def read_labelled(path: str) -> list[Sentence]:
    sentences = read_corpus(path)
    if not sentences:
        raise InputError(f"{path}: no sentences in this file")
    if bare := next((sentence for sentence in sentences if sentence.tags is None), None):
        raise InputError(f"{path}:{bare.line}: no tags; expected a word, then a space or a tab, then its tag")
    return sentences
