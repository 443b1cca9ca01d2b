"""Tag schemes: the one place where tags turn into spans and back."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple


class Span(NamedTuple):
    """The words from `start` up to, but not including, `end`."""

    start: int
    end: int
    label: str


def is_tag(text: str) -> bool:
    return text == "O" or (len(text) > 2 and text[1] == "-" and text[0] in "BIESLU")


def to_spans(tags: Sequence[str]) -> list[Span]:
    """Reads IOB1, IOB2, BIOES and BILOU. As in conlleval, a stray `I-` opens an entity."""
    spans: list[Span] = []
    open_label = None
    for position, tag in enumerate(tags):
        if tag == "O":
            open_label = None
            continue
        prefix, label = tag[0], tag[2:]
        start = spans.pop().start if prefix in "IEL" and label == open_label else position
        spans.append(Span(start, position + 1, label))
        open_label = label if prefix in "BI" else None
    return spans


def to_tags(spans: Iterable[Span], length: int) -> list[str]:
    """IOB2 tags for spans that do not overlap."""
    tags = ["O"] * length
    for start, end, label in spans:
        tags[start:end] = [f"B-{label}"] + [f"I-{label}"] * (end - start - 1)
    return tags


def tag_names(labels: Iterable[str]) -> list[str]:
    """The order of tags in every tensor: `O` is 0; label i has `B-` at 2i + 1 and `I-` at 2i + 2."""
    return ["O", *(f"{prefix}-{label}" for label in labels for prefix in "BI")]
