"""Minimum error rate training (Och, 2003): exact line searches over lists of candidates."""

from typing import NamedTuple

import numpy as np
from numba import njit

_PASSES = 4
_REACH = 0.3  # of one step, on weights whose sizes sum to 1; the lists say little about weights farther off


class Lists(NamedTuple):
    features: np.ndarray  # [candidates, features], with the posts end to end
    errors: np.ndarray
    edges: np.ndarray  # where each post's candidates begin, and where the last one's end


def optimize(lists: Lists, weights: np.ndarray, positive: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Weights under which the best candidates have fewer errors. Those marked `positive` stay so."""
    used = np.ptp(lists.features, axis=0) > 0
    weights = weights / np.abs(weights).sum()
    for _ in range(_PASSES):
        before = weights
        for direction in np.vstack([np.eye(len(used))[used], rng.normal(size=(4, len(used))) * used / 2]):
            rising, falling = positive & (direction > 0), positive & (direction < 0)
            low = (-weights[rising] / direction[rising]).max(initial=-_REACH)
            high = (-weights[falling] / direction[falling]).min(initial=_REACH)
            if step := line_search(
                lists.features @ weights, lists.features @ direction, *lists[1:], low, high
            ):
                weights = weights + step * direction
                weights /= np.abs(weights).sum()
        if weights is before:
            break
    return weights


@njit(cache=True)
def line_search(
    scores: np.ndarray, slopes: np.ndarray, errors: np.ndarray, edges: np.ndarray, low: float, high: float
) -> float:
    """The step between `low` and `high` with the fewest errors, or 0 if none has fewer than that."""
    changes = [(high, 0.0)]  # at which step the sum of errors changes, and by how much
    for post in range(len(edges) - 1):
        first, stop = edges[post], edges[post + 1]
        leader = first + np.argmax(scores[first:stop] + low * slopes[first:stop])
        while True:  # along the upper envelope
            step, rival = high, -1
            for other in range(first, stop):
                if slopes[other] > slopes[leader] + 1e-9:
                    crossing = (scores[leader] - scores[other]) / (slopes[other] - slopes[leader])
                    if crossing < step:
                        step, rival = crossing, other
            if rival < 0:
                break
            changes.append((step, float(errors[rival] - errors[leader])))
            leader = rival
    changes.sort()
    total, start, at_zero, fewest, best = 0.0, low, np.inf, np.inf, 0.0
    for step, change in changes:
        if start <= 0 < step:
            at_zero = total
        middle = (start + step) / 2
        if step - start > 1e-6 and (total, abs(middle)) < (fewest, abs(best)):
            fewest, best = total, middle
        total, start = total + change, step
    return best if fewest < at_zero else 0.0
