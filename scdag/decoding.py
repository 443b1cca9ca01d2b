"""From scores to entities, for many sentences at once. Words stand end to end; `lengths` parts them."""

from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from .tags import Span

_GROUP = 64  # sentences a step, so that their [K, K] score tables stay in the cache


class Found(NamedTuple):
    """Entities in order, as parallel arrays. Positions count words from the first sentence on."""

    starts: np.ndarray
    ends: np.ndarray
    labels: np.ndarray
    scores: np.ndarray

    def by_sentence(self, lengths: Sequence[int], labels: Sequence[str]) -> list[dict[Span, float]]:
        """For each sentence, its entities in order, with their scores."""
        offsets = [0, *accumulate(lengths)]
        owners = np.searchsorted(offsets, self.starts, side="right") - 1
        entities: list[dict[Span, float]] = [{} for _ in lengths]
        for owner, start, end, label, score in zip(owners.tolist(), *(column.tolist() for column in self)):
            entities[owner][Span(start - offsets[owner], end - offsets[owner], labels[label])] = score
        return entities


def bio_penalties(tag_count: int) -> tuple[np.ndarray, np.ndarray]:
    """0 or -inf, for a first tag [K] and for a step [K, K]: `I-X` only follows `B-X` or `I-X`."""
    tags = np.arange(tag_count)
    inside, label = (tags > 0) & (tags % 2 == 0), (tags + 1) // 2
    allowed = ~inside | (label[:, None] == label)
    return np.where(inside, -np.inf, 0).astype(np.float32), np.where(allowed, 0, -np.inf).astype(np.float32)


def viterbi(
    emissions: np.ndarray,
    lengths: Sequence[int],
    first: np.ndarray | float = 0.0,
    step: np.ndarray | float = 0.0,
    last: np.ndarray | float = 0.0,
) -> np.ndarray:
    """The best valid BIO tags [W] under emissions [W, K] and the transition scores of a CRF, if any."""
    no_start, no_step = bio_penalties(emissions.shape[1])
    step = step + no_step
    sizes = np.array([length for length in lengths if length], int)
    offsets, longest_first = sizes.cumsum() - sizes, np.argsort(-sizes)
    best, tags = emissions.astype(np.float32), np.zeros(len(emissions), int)
    best[offsets] += first + no_start
    for group in range(0, len(sizes), _GROUP):
        chosen = longest_first[group : group + _GROUP]
        starts, ends = offsets[chosen], offsets[chosen] + sizes[chosen] - 1
        # For each step, the words of the sentences that are still going on.
        steps = [starts[sizes[chosen] > time] + time for time in range(1, sizes[chosen[0]])]
        for words in steps:
            before = best[words - 1]
            before -= before.max(1, keepdims=True)  # or fp32 would lose the differences in a long text
            best[words] += (before.T[:, :, None] + step[:, None]).max(0)
        tags[ends] = (best[ends] + last).argmax(1)
        for words in reversed(steps):
            tags[words - 1] = (best[words - 1] + step.T[tags[words]]).argmax(1)
    return tags


def tagged_entities(tags: np.ndarray, log_probs: np.ndarray) -> Found:
    """The entities of valid BIO tags, each scored by the geometric mean of its tags' probabilities."""
    inside = (tags > 0) & (tags % 2 == 0)
    starts = np.flatnonzero(tags % 2)
    ends = np.flatnonzero((tags > 0) & ~np.append(inside[1:], False)) + 1
    totals = np.append(0, log_probs[np.arange(len(tags)), tags].cumsum(dtype=np.float64))
    return Found(starts, ends, tags[starts] // 2, np.exp((totals[ends] - totals[starts]) / (ends - starts)))


def paired_entities(log_probs: np.ndarray, lengths: Sequence[int]) -> Found:
    """Pairs each start with the nearest end of its label; of two that overlap, the better scored stays.

    `log_probs` is [W, 2, 1 + labels]: for each word as a start and as an end, none or a label.
    """
    count = len(log_probs)
    (start_class, end_class), confidence = log_probs.argmax(2).T, log_probs.max(2)
    starts, lasts = np.flatnonzero(start_class), np.flatnonzero(end_class)
    # With the ends sorted by label and then place, one binary search finds each start's partner.
    end_keys = np.append(np.sort(end_class[lasts] * count + lasts), np.iinfo(np.int64).max)
    label_keys = start_class[starts] * count
    lasts = end_keys[np.searchsorted(end_keys, label_keys + starts)] - label_keys
    in_sentence = lasts < np.repeat(np.cumsum(lengths, dtype=int), lengths)[starts]
    starts, ends = starts[in_sentence], lasts[in_sentence] + 1
    scores = np.exp((confidence[starts, 0] + confidence[ends - 1, 1]) / 2)
    taken, kept = np.zeros(count, bool), np.zeros(len(starts), bool)
    for index in np.argsort(-scores, kind="stable"):
        words = taken[starts[index] : ends[index]]
        if not words.any():
            words[:] = kept[index] = True
    return Found(starts[kept], ends[kept], start_class[starts[kept]] - 1, scores[kept])
