"""`scdag.train`: from a user's corpus and name lists to a tagger."""

import warnings
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from .construction import build_gazetteer
from .corpus import Sentence, hold_out, labels_of
from .files import InputError, PathLike
from .gazetteer import Gazetteer
from .names import Names
from .segment import Conventions
from .settings import Settings
from .tagger import Tagger, checked_gazetteer
from .training import Trainer

_FEWEST_HELD_OUT = 20  # sentences; a score on fewer would choose the epoch by chance


def train(
    sentences: Iterable[Sentence],
    *,
    dev: Iterable[Sentence] | None = None,
    names: Names | None = None,
    gazetteer: Gazetteer | Names | None = None,
    checkpoint: PathLike | None = None,
    progress: bool = True,
    **settings: Any,
) -> Tagger:
    """Trains SCDAG if there are names or a gazetteer, and Base otherwise. `settings` are those of `Settings`.

    `names` has (name, type) pairs with any types; `gazetteer` has (name, label) pairs with the corpus's own
    labels. The best epoch is chosen on `dev`, or else on 5% of the sentences. With a `checkpoint` file, the
    same call picks up an interrupted run.
    """
    has_names = names is not None or gazetteer is not None
    chosen = Settings.of(**{"method": "scdag" if has_names else "base", **settings})
    if has_names == (chosen.method == "base"):
        need = "uses no names table or gazetteer" if has_names else "needs a names table or a gazetteer"
        raise InputError(f"method {chosen.method!r} {need}")
    kept, held_out = _split(_labelled(sentences, "training"), None if dev is None else _labelled(dev, "dev"))
    known = None if gazetteer is None else checked_gazetteer(gazetteer, labels_of(kept))
    if names is not None:
        built = build_gazetteer(names, kept)
        if not built:
            raise InputError(
                "no type of the names table has two training mentions of one label among its names"
            )
        known = built if known is None else known | built
    conventions = Conventions.of(kept)
    kept, held_out = (
        [Sentence(list(conventions.spell(s.words)), s.tags, s.id) for s in part] for part in (kept, held_out)
    )
    labeller = Trainer(chosen, kept, held_out, known, progress).fit(
        None if checkpoint is None else Path(checkpoint)
    )
    tagger = Tagger(labeller, conventions, chosen.precision)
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
    if not labels_of(listed):
        raise InputError(f"the {role} set has no entities")
    return listed


def _split(sentences: list[Sentence], dev: list[Sentence] | None) -> tuple[list[Sentence], list[Sentence]]:
    if dev is not None:
        if unknown := sorted(set(labels_of(dev)) - set(labels_of(sentences))):
            warnings.warn(f"dev labels that the training set lacks: {', '.join(unknown)}", stacklevel=3)
        return sentences, dev
    kept, held_out = hold_out(sentences)
    # Holding out must not cost the model one of its labels.
    labels = set(labels_of(kept))
    needed = [sentence for sentence in held_out if not labels.issuperset(labels_of([sentence]))]
    held_out = [sentence for sentence in held_out if labels.issuperset(labels_of([sentence]))]
    return (kept + needed, held_out) if len(held_out) >= _FEWEST_HELD_OUT else (sentences, [])
