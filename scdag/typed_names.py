"""A names table made ready for matching, with every type kept, and the same for the parts of its names."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from typing import NamedTuple, Self

import numpy as np

from .arrays import Arrays, runs_of
from .gazetteer import MAX_NAME_UNITS
from .matcher import Matcher
from .text import is_unspaced


class Matches(NamedTuple):
    """Parallel arrays."""

    starts: np.ndarray
    ends: np.ndarray
    values: np.ndarray

    @classmethod
    def of(cls, triples: Sequence[tuple[int, int, int]]) -> Self:
        return cls(*np.array(triples, np.int64).reshape(-1, 3).T)

    def where(self, chosen: np.ndarray) -> Matches:
        return Matches(*(column[chosen] for column in self))

    def outermost(self) -> np.ndarray:
        """Whether each lies in no longer match."""
        reach = np.zeros(self.ends.max(initial=0) + 1, np.int64)  # of the matches that start at each word
        np.maximum.at(reach, self.starts, self.ends)
        earlier = np.append(0, np.maximum.accumulate(reach))
        return (reach[self.starts] == self.ends) & (earlier[self.starts] < self.ends)


class _SetMatcher(Matcher):
    merge = staticmethod(max)  # its values number sets of types, and are no masks


class TypedNames:
    def __init__(self, matcher: Matcher, sizes: np.ndarray, types: np.ndarray) -> None:
        """Set n, counted from 1, has the next `sizes[n]` of `types`."""
        self.matcher, self.sizes, self.types = matcher, sizes, types
        self.offsets = np.cumsum(sizes) - sizes

    @classmethod
    def build(cls, names_of: Mapping[str, Iterable[str]]) -> TypedNames:
        """From the `name_key`s of each type."""
        types_of: dict[str, tuple[int, ...]] = {}
        for number, kind in enumerate(sorted(names_of)):
            for key in dict.fromkeys(names_of[kind]):
                if 0 < key.count(" ") <= MAX_NAME_UNITS:
                    types_of[key] = (*types_of.get(key, ()), number)
        sets = {types: number for number, types in enumerate([(), *sorted(set(types_of.values()))])}
        matcher = _SetMatcher.build({key: sets[types] for key, types in types_of.items()})
        return cls(matcher, np.array([*map(len, sets)]), np.array([*chain.from_iterable(sets)], np.int32))

    def arrays(self) -> Arrays:
        return {**self.matcher.arrays(), "sizes": self.sizes, "types": self.types}

    @classmethod
    def of(cls, arrays: Arrays) -> TypedNames:
        return cls(
            _SetMatcher.of([*range(1, len(arrays["sizes"]))], arrays), arrays["sizes"], arrays["types"]
        )

    def __len__(self) -> int:
        return len(self.matcher)

    def match(self, words: Sequence[str]) -> Matches:
        """Every name among the words, once for each of its types."""
        alone, longer = self.matcher.scan(words)
        found = Matches.of([(place, place + 1, value) for place, value in enumerate(alone) if value] + longer)
        owners, places = runs_of(self.sizes[found.values])
        found = found.where(owners)
        return found._replace(values=self.types[self.offsets[found.values] + places])


def parts_of(names_of: Mapping[str, Iterable[str]]) -> dict[str, list[str]]:
    """First and last words as names of their own: *station* ends stations, and *maria* begins people.

    A part takes the two commonest types of the names that have it, marked by whether they are the majority.
    """
    counts: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    for kind, keys in names_of.items():
        longer = [units for key in keys if len(units := key.split()) > 1]
        for side, parts in (
            ("first", Counter(_part(units[0], units[:2]) for units in longer)),
            ("last", Counter(_part(units[-1], units[-2:]) for units in longer)),
        ):
            for part, count in parts.items():
                counts[side, part][kind] = count
    names: dict[str, list[str]] = defaultdict(list)
    for (side, part), kinds in counts.items():
        total = kinds.total()
        for kind, count in kinds.most_common(2):
            names[f"{side} {kind} {2 * count > total} {count > 2}"].append(f"{part} ")
    return names


def _part(unit: str, two_units: list[str]) -> str:
    """One Chinese character says little."""
    return unit if unit.isascii() or not is_unspaced(unit) else " ".join(two_units)
