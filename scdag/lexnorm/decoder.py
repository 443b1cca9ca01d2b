"""Monotone beam search. It builds a lattice left to right, and reads the best distinct outputs off it."""

import heapq

import numpy as np
from numba import njit

from .ngram import END, START, LanguageModel, advance
from .phrases import FEATURES as PHRASE_FEATURES
from .phrases import LONGEST, OPTIONS, PhraseTable
from .trie import child

FEATURES = (*PHRASE_FEATURES, "language model", "second language model")
BOUNDARY = 10  # the end of a token
SPACE = 32  # within a normal form; to the language models it is a boundary
COPY = (-7.0, -7.0, 0.0, 0.0, 1.0, 1.0)  # the features of keeping a character that no phrase keeps
_LM = len(PHRASE_FEATURES)

Node = tuple[float, int, int, int]  # the best score, each model's state, and the last arc that ends here
# The node it leaves, the arc before it into the same node, its option (or the copied symbol, complemented),
# its score, and each model's share of that.
Arc = tuple[int, int, int, float, float, float]


@njit(cache=True, nogil=True)
def decode(
    source: np.ndarray,
    fixed: np.ndarray,
    table: PhraseTable,
    models: tuple[LanguageModel, LanguageModel],
    weights: np.ndarray,
    beam: int,
    margin: float,
    count: int,
) -> list[tuple[np.ndarray, np.ndarray]]:
    """The `count` best outputs, each with its features. No `fixed` character is changed.

    After each character, the search keeps the `beam` best nodes that are within `margin` of the best.
    """
    nodes, arcs = _lattice(source, fixed, table, models, weights, beam, margin)
    return _best_paths(nodes, arcs, table, count)


@njit(cache=True, nogil=True)
def _lattice(
    source: np.ndarray,
    fixed: np.ndarray,
    table: PhraseTable,
    models: tuple[LanguageModel, LanguageModel],
    weights: np.ndarray,
    beam: int,
    margin: float,
) -> tuple[list[Node], list[Arc]]:
    (rows, options, features, targets), ((rows_a, logs_a), (rows_b, logs_b)) = table, models
    weight_a, weight_b = weights[_LM], weights[_LM + 1]
    a, b = advance(rows_a, logs_a, 0, START)[1], advance(rows_b, logs_b, 0, START)[1]
    nodes, arcs = [(0.0, a, b, 0)], [(0, 0, 0, 0.0, 0.0, 0.0)]  # arc 0 ends each chain
    stacks = np.zeros(len(source) + 2, np.int64)  # where the nodes after each character begin
    stacks[1] = 1
    phrases = np.zeros(LONGEST + 1, np.int64)  # by length, the source phrase that ends here
    locked = np.zeros(LONGEST + 1, np.int64)  # and a bit for each of its fixed characters
    for end in range(1, len(source) + 1):
        for length in range(min(end, LONGEST), 0, -1):
            known = length == 1 or phrases[length - 1] > 0
            phrases[length] = child(rows, phrases[length - 1], source[end - 1]) if known else 0
            locked[length] = locked[length - 1] | np.int64(fixed[end - 1]) << length - 1
        first, floor = len(nodes), -np.inf
        for length in range(1, min(end, LONGEST) + 1):
            low, high = rows[phrases[length], OPTIONS], rows[phrases[length] + 1, OPTIONS]
            copies = length == 1
            for option in range(low, high + 1):
                if option < high:
                    copies &= options[option, 2] > 0
                if not (copies if option == high else options[option, 2] & locked[length] == 0):
                    continue
                own = 0.0
                for feature in range(_LM):
                    own += weights[feature] * (features[option, feature] if option < high else COPY[feature])
                start, stop = (options[option, 0], options[option, 1]) if option < high else (0, 1)
                for before in range(stacks[end - length], stacks[end - length + 1]):
                    so_far, a, b, _ = nodes[before]
                    score, sum_a, sum_b = so_far + own, 0.0, 0.0
                    if score < floor:  # the models only lower it, and the nodes are sorted
                        break
                    for place in range(start, stop):
                        symbol = targets[place] if option < high else source[end - 1]
                        symbol = BOUNDARY if symbol == SPACE else symbol
                        log_a, a = advance(rows_a, logs_a, a, symbol)
                        log_b, b = advance(rows_b, logs_b, b, symbol)
                        score += weight_a * log_a + weight_b * log_b
                        sum_a, sum_b = sum_a + log_a, sum_b + log_b
                        if score < floor:
                            break
                    if score < floor:
                        continue
                    floor, same = max(floor, score - margin), first
                    while same < len(nodes) and (nodes[same][1] != a or nodes[same][2] != b):
                        same += 1
                    if same == len(nodes):
                        nodes.append((score, a, b, 0))
                    written = option if option < high else ~int(source[end - 1])
                    arcs.append((before, nodes[same][3], written, score - so_far, sum_a, sum_b))
                    nodes[same] = max(score, nodes[same][0]), a, b, len(arcs) - 1
        for place in range(first + 1, len(nodes)):
            while place > first and nodes[place][0] > nodes[place - 1][0]:
                nodes[place], nodes[place - 1] = nodes[place - 1], nodes[place]
                place -= 1
        while len(nodes) > first + beam or nodes[-1][0] < floor:
            nodes.pop()
        stacks[end + 1] = len(nodes)
    best, last = -np.inf, 0
    for before in range(stacks[-2], stacks[-1]):
        so_far, a, b, _ = nodes[before]
        sum_a, sum_b = advance(rows_a, logs_a, a, END)[0], advance(rows_b, logs_b, b, END)[0]
        arcs.append((before, last, ~END, weight_a * sum_a + weight_b * sum_b, sum_a, sum_b))
        best, last = max(best, so_far + arcs[-1][3]), len(arcs) - 1
    nodes.append((best, 0, 0, last))
    return nodes, arcs


@njit(cache=True, nogil=True)
def _best_paths(
    nodes: list[Node], arcs: list[Arc], table: PhraseTable, count: int
) -> list[tuple[np.ndarray, np.ndarray]]:
    """A* from the end, where each node's best score is exact. Of paths with one output, the first stands."""
    options, targets = table.options, table.targets
    paths = [(len(nodes) - 1, 0.0, 0, 0, 0)]  # its node, score, output's hash, first arc and remaining path
    queue, seen = [(0.0, 0)], {(-1, 0)}
    found: list[tuple[np.ndarray, np.ndarray]] = []
    while queue and len(found) < count:
        path = heapq.heappop(queue)[1]
        node, score, code, _, _ = paths[path]
        if (node, code) in seen:
            continue
        seen.add((node, code))
        if not node:
            found.append(_follow(paths, path, arcs, table))
        arc = nodes[node][3]
        while arc:
            before, previous, option, gain, _, _ = arcs[arc]
            longer = code if option >= 0 else code * 1_000_003 - option
            if option >= 0:
                for place in range(options[option, 1] - 1, options[option, 0] - 1, -1):
                    longer = longer * 1_000_003 + targets[place] + 1
            paths.append((before, score + gain, longer, arc, path))
            heapq.heappush(queue, (-(nodes[before][0] + score + gain), len(paths) - 1))
            arc = previous
    return found


@njit(cache=True, nogil=True)
def _follow(
    paths: list[tuple[int, float, int, int, int]], path: int, arcs: list[Arc], table: PhraseTable
) -> tuple[np.ndarray, np.ndarray]:
    (_, options, features, targets), output, sums = table, [], np.zeros(len(FEATURES))
    while path:
        _, _, option, _, sum_a, sum_b = arcs[paths[path][3]]
        sums[_LM] += sum_a
        sums[_LM + 1] += sum_b
        if option >= 0:
            for place in range(options[option, 0], options[option, 1]):
                output.append(targets[place])
        elif option != ~END:
            output.append(np.int32(~option))
        for feature in range(_LM * (option != ~END)):
            sums[feature] += features[option, feature] if option >= 0 else COPY[feature]
        path = paths[path][4]
    return np.array(output), sums
