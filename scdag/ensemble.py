"""Several models as one (section 5.2): averaged logits for Softmax and Span, word votes for CRF."""

from collections.abc import Iterable, Sequence
from itertools import accumulate

import numpy as np
import torch

from .decoding import viterbi
from .labeller import Labeller, Words
from .tags import Span, tag_names, to_spans, to_tags


def joint_entities(members: Sequence[Labeller], sentences: Sequence[Words]) -> list[dict[Span, float]]:
    first, lengths = members[0], [len(words) for words in sentences]
    if len(members) > 1 and first.settings.head == "crf":
        return vote([member.entities(sentences) for member in members], lengths, first.labels)
    return first.decode(torch.stack([member.logits(sentences) for member in members]).mean(0), lengths)


def vote(
    predictions: Sequence[Sequence[Iterable[Span]]],
    lengths: Sequence[int],
    labels: Sequence[str],
    weights: Sequence[float] | None = None,
) -> list[dict[Span, float]]:
    """The valid tags with the most votes. An entity's score is its words' mean share of the votes."""
    names = tag_names(labels)
    number, words = {tag: place for place, tag in enumerate(names)}, np.arange(sum(lengths))
    shares = np.zeros((len(words), len(names)), np.float32)
    weights = weights or [1] * len(predictions)
    for predicted, weight in zip(predictions, weights):
        tags = [number[tag] for spans, length in zip(predicted, lengths) for tag in to_tags(spans, length)]
        shares[words, tags] += weight / sum(weights)
    winners = viterbi(shares, lengths)
    won, entities = shares[words, winners], []
    for offset, length in zip(accumulate(lengths, initial=0), lengths):
        spans = to_spans([names[tag] for tag in winners[offset : offset + length]])
        entities.append({span: float(won[offset + span.start : offset + span.end].mean()) for span in spans})
    return entities
