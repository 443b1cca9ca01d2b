"""Score predicted tags against gold tags."""

import json
from argparse import ArgumentParser, Namespace

from ..corpus import Sentence, read_corpus
from ..files import InputError
from ..metrics import COARSE, score
from ..tags import is_tag
from ..text import name_key
from .train import read_labelled


def declare(parser: ArgumentParser) -> None:
    parser.add_argument("gold", metavar="GOLD", help="a labelled corpus")
    parser.add_argument("predicted", metavar="PRED", help="the same words with other tags, or one tag a line")
    parser.add_argument("--coarse", action="store_true", help="merge MultiCoNER's 33 labels into its 6")
    parser.add_argument("--json", action="store_true", help="print JSON, with scores from 0 to 1")


def run(options: Namespace) -> None:
    gold, predicted = read_labelled(options.gold), read_corpus(options.predicted)
    tags = [_tags(truth, guess, options) for truth, guess in zip(gold, predicted)]
    if len(gold) != len(predicted):
        path, longer = (options.gold, gold) if len(gold) > len(predicted) else (options.predicted, predicted)
        raise InputError(
            f"{path}:{longer[len(tags)].line}: this sentence has no partner: "
            f"{options.gold} has {len(gold)} sentences and {options.predicted} has {len(predicted)}"
        )
    scores = score([sentence.tags or [] for sentence in gold], tags, COARSE if options.coarse else None)
    print(json.dumps(scores.as_dict(), ensure_ascii=False) if options.json else scores)


def _tags(gold: Sentence, predicted: Sentence, options: Namespace) -> list[str]:
    here, there = f"{options.predicted}:{predicted.line}", f"{options.gold}:{gold.line}"
    if len(predicted.words) != len(gold.words):
        raise InputError(f"{here}: {len(predicted.words)} words, but {there} has {len(gold.words)}")
    if predicted.tags is None:  # a submission's only column holds the tags
        if wrong := [word for word in predicted.words if not is_tag(word)]:
            raise InputError(f"{here}: {wrong[0]!r} in this sentence is not a tag such as O, B-X or I-X")
        return predicted.words
    for ours, theirs in zip(predicted.words, gold.words):
        if ours != theirs and name_key(ours) != name_key(theirs):
            raise InputError(f"{here}: this sentence has {ours!r} where {there} has {theirs!r}")
    return predicted.tags
