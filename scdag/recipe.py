"""`scdag.train`: from a user's corpus and name lists to a tagger."""

import warnings
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

from .augment import Slots
from .construction import NamesTable
from .corpus import Sentence, hold_out, keeping_labels, labels_of
from .evidence import Evidence
from .files import InputError, PathLike
from .gazetteer import Gazetteer
from .names import Names
from .plus_training import PlusTrainer
from .segment import Conventions
from .settings import Settings, convert
from .tagger import Tagger, checked_gazetteer
from .training import Trainer

MAX_LABELS = 500  # decoding takes the square of their number
MAX_FOLDS = MAX_COPIES = 20
_FEWEST_HELD_OUT = 20  # sentences; a score on fewer would choose the epoch by chance


def train(
    sentences: Iterable[Sentence],
    *,
    dev: Iterable[Sentence] | None = None,
    names: Names | None = None,
    gazetteer: Gazetteer | Names | None = None,
    augment: int = 0,
    folds: int = 1,
    checkpoints: PathLike | None = None,
    progress: bool = True,
    **settings: Any,
) -> Tagger:
    """Trains a tagger, by default with the method `plus`. `settings` are those of `Settings`.

    `names` has (name, type) pairs with any types; `gazetteer` has (name, label) pairs with the corpus's own
    labels. The best epoch is chosen on `dev`, or else on 5% of the sentences. `augment` adds that many copies
    of each sentence with other names. `folds` trains an ensemble whose members each leave one fold out. With
    a `checkpoints` folder, the same call picks up an interrupted run.
    """
    has_names = names is not None or gazetteer is not None
    chosen = Settings.of(**{"method": "plus", **settings})
    augment, folds = convert("augment", augment, int), convert("folds", folds, int)
    if not 1 <= folds <= MAX_FOLDS or augment > MAX_COPIES:
        raise InputError(f"folds must be from 1 to {MAX_FOLDS}, and augment at most {MAX_COPIES}")
    if not has_names and (augment or chosen.method in ("integration", "scdag")):
        raise InputError(f"{'augment' if augment else chosen.method} needs a names table or a gazetteer")
    if has_names and chosen.method == "base" and not augment:
        raise InputError("method 'base' uses no names table or gazetteer")

    kept, held_out = _split(_labelled(sentences, "training"), None if dev is None else _labelled(dev, "dev"))
    conventions, members, plus = Conventions.of(kept), [], chosen.method == "plus"
    kept, held_out = (
        [Sentence(list(conventions.spell(s.words)), s.tags, s.id) for s in part] for part in (kept, held_out)
    )
    table = None if names is None else NamesTable(names)
    given = None if gazetteer is None else checked_gazetteer(gazetteer, labels_of(kept))
    known = _gazetteer(table, given, kept) if augment or not plus else None
    knowledge = Evidence.fit(kept, table.names_of if table else {}, given) if plus else known
    for fold in range(folds):
        own = kept if folds == 1 else keeping_labels(*hold_out(kept, 1 / folds, fold))[0]
        seeded = replace(chosen, seed=chosen.seed + fold)
        if augment and known is not None:
            own = own + Slots(own, known).fill(own * augment, seeded.seed)
        trainer = (PlusTrainer if plus else Trainer)(
            seeded, own, held_out, None if chosen.method == "base" else knowledge, progress
        )
        members.append(
            trainer.fit(None if checkpoints is None else Path(checkpoints, f"member-{fold + 1}.pt"))
        )
    tagger = Tagger(members, conventions, chosen.precision)
    tagger.held_out = held_out
    return tagger


def _labelled(sentences: Iterable[Sentence], role: str) -> list[Sentence]:
    listed = list(sentences)
    for number, sentence in enumerate(listed, 1):
        if not isinstance(sentence, Sentence):
            raise InputError(f"the {role} set must be a list of Sentences, as scdag.read_conll gives")
        if sentence.tags is None:
            where = f" (line {sentence.line})" if sentence.line else ""
            raise InputError(f"{role} sentence {number}{where} has no tags")
    if not 0 < (count := len(labels_of(listed))) <= MAX_LABELS:
        raise InputError(f"the {role} set has {count} entity labels; it needs from 1 to {MAX_LABELS}")
    return listed


def _split(sentences: list[Sentence], dev: list[Sentence] | None) -> tuple[list[Sentence], list[Sentence]]:
    if dev is None:
        kept, held_out = keeping_labels(*hold_out(sentences))
        return (kept, held_out) if len(held_out) >= _FEWEST_HELD_OUT else (sentences, [])
    if unknown := sorted(set(labels_of(dev)) - set(labels_of(sentences))):
        warnings.warn(f"dev labels that the training set lacks: {', '.join(unknown)}", stacklevel=3)
    return sentences, dev


def _gazetteer(table: NamesTable | None, given: Gazetteer | None, kept: list[Sentence]) -> Gazetteer | None:
    if table is None:
        return given
    built = table.gazetteer(table.fit(kept))
    if not built:
        raise InputError("no type of the names table has two training mentions of one label among its names")
    return built if given is None else given | built
