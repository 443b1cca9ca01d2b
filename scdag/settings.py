"""Everything that decides how a model is built and trained."""

import math
from dataclasses import dataclass, fields
from typing import Any, Literal, get_args, get_origin

from .files import InputError

MINILM = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"

Method = Literal["base", "integration", "scdag", "plus"]
HeadName = Literal["softmax", "crf", "span"]
Device = Literal["auto", "cpu", "cuda", "mps"]
Precision = Literal["auto", "int8", "fp32", "bf16", "fp16"]


@dataclass(frozen=True)
class Settings:
    """Numbers and flags may be given as text, as a command line and papermill deliver them."""

    method: Method = "base"
    head: HeadName = "softmax"
    encoder: str = MINILM
    fusion: Literal["concat", "weighted"] = "concat"
    epochs: int | None = None  # passes that update the encoder; None: 4, or more for a small corpus
    epoch_size: int | None = None  # sentences that an epoch draws; None: all
    adapt_epochs: int = 5  # stage 1
    tuned_epochs: int = 0  # how many of `epochs` train the encoder alone, before stage 1
    alpha: float | None = None  # None: the paper's 100 for the CRF and 5 otherwise
    sentence_kl: bool = True  # L1
    entity_kl: bool = True  # L2
    batch_size: int = 32
    accumulate: int = 1  # passes that a batch is split into, to save memory
    lr_encoder: float | None = None  # None: by the encoder's width
    lr_gazetteer: float = 2e-3
    lr_classifier: float = 2e-3
    warmup: float = 0.08
    dropout: float = 0.1
    fast: bool = True  # False: the stock forward pass, with every piece kept, and no int8
    hide: float = 0.25  # plus: how often a training sentence goes without one kind of evidence
    typos: float = 0.04  # plus: the share of training words that get a typing error, anew in each epoch
    seed: int = 0
    device: Device = "auto"
    precision: Precision = "auto"

    def __post_init__(self) -> None:
        for field in fields(self):
            object.__setattr__(self, field.name, convert(field.name, getattr(self, field.name), field.type))
        for name in ("epochs", "epoch_size", "batch_size", "accumulate"):
            if getattr(self, name) == 0:
                raise InputError(f"{name} must be at least 1")
        for name in ("warmup", "dropout", "hide", "typos"):
            if getattr(self, name) >= 1:
                raise InputError(f"{name} must be below 1")
        if self.tuned_epochs >= (self.epochs or 4):
            raise InputError("tuned_epochs count among the epochs, so they must be fewer")

    @classmethod
    def of(cls, **values: Any) -> Settings:
        accepted = [field.name for field in fields(cls)]
        if unknown := sorted(values.keys() - set(accepted)):
            raise InputError(f"unknown setting {unknown[0]!r}; accepted: {', '.join(accepted)}")
        return cls(**values)

    @property
    def kl_weight(self) -> float:
        return self.alpha if self.alpha is not None else 100.0 if self.head == "crf" else 5.0


def convert(name: str, value: Any, kind: Any) -> Any:
    """`value` as the type `kind`: a choice, text, a flag, or a number that is not negative."""
    if get_origin(kind) is Literal:
        if value not in get_args(kind):
            raise InputError(f"unknown {name} {value!r}; accepted: {', '.join(get_args(kind))}")
        return value
    if optional := get_args(kind):
        return None if value is None else convert(name, value, optional[0])
    if kind is str:
        return str(value)
    if kind is bool:
        if str(value).lower() not in ("true", "false"):
            raise InputError(f"{name} must be true or false, not {value!r}")
        return str(value).lower() == "true"
    try:
        number = kind(str(value))
    except ValueError:
        number = -1
    if not 0 <= number < math.inf:
        raise InputError(f"{name} must be a {'whole ' * (kind is int)}number, 0 or more, not {value!r}")
    return number
