"""A gazetteer: names with the corpus's own labels, and the features that its matches give."""

import gc
import os
import warnings
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np

from .arrays import load_arrays, save_arrays
from .files import PathLike
from .matcher import Matcher, Memo
from .names import Names, read_names
from .tags import Span
from .text import Entity, name_key, split_units

FORMAT = 1
MAX_NAME_UNITS = 128
_LONG_TEXT = 100_000


class Gazetteer:
    def __init__(self, labels: Sequence[str], matcher: Matcher) -> None:
        self.labels = list(labels)  # bit i of a name's mask stands for labels[i]
        self._matcher = matcher
        self._labels_in = Memo[int, list[str]](
            lambda mask: sorted(label for bit, label in enumerate(self.labels) if mask >> bit & 1)
        )

    @classmethod
    def from_entries(cls, entries: Names) -> Gazetteer:
        """From (name, label) pairs, or from the file or folder that holds them."""
        return cls.from_keys((name_key(name), [label]) for name, label in read_names(entries))

    @classmethod
    def from_keys(cls, entries: Iterable[tuple[str, Iterable[str]]]) -> Gazetteer:
        bits: dict[str, int] = {}
        masks: dict[str, int] = {}
        overlong = set()
        for key, labels in entries:
            if key.count(" ") > MAX_NAME_UNITS:
                overlong.add(key)
            elif key:
                for label in labels:
                    masks[key] = masks.get(key, 0) | bits.setdefault(label, 1 << len(bits))
        if overlong:
            limit = f"over {MAX_NAME_UNITS} words and symbols"
            warnings.warn(f"{len(overlong)} names are left out for having {limit}", stacklevel=3)
        return cls(list(bits), Matcher.build(masks))

    @classmethod
    def of(cls, source: Gazetteer | Names) -> Gazetteer:
        """Whatever a user may give: a gazetteer, the file that it was saved to, or its entries."""
        if isinstance(source, Gazetteer):
            return source
        saved = (
            isinstance(source, str | os.PathLike) and Path(source).is_file() and zipfile.is_zipfile(source)
        )
        return cls.load(str(source)) if saved else cls.from_entries(source)

    def __or__(self, other: Gazetteer) -> Gazetteer:
        return self.from_keys(
            (key, part._labels_in[mask]) for part in (self, other) for key, mask in part._matcher.items()
        )

    def __len__(self) -> int:
        """The number of distinct names."""
        return len(self._matcher)

    def __repr__(self) -> str:
        return f"<Gazetteer of {len(self):,} names with {len(self.labels)} labels>"

    def __iter__(self) -> Iterator[tuple[str, str]]:
        """(name, label) pairs, with the names in the folded form that they are matched in."""
        return ((key[:-1], label) for key, mask in self._matcher.items() for label in self._labels_in[mask])

    def find(self, text: str) -> list[Entity]:
        """Every name in raw text, once for each of its labels, ordered by start, end and label."""
        if len(text) > _LONG_TEXT and gc.isenabled():
            gc.disable()  # it would spend half of the time on searching the growing result for cycles
            try:
                return self.find(text)
            finally:
                gc.enable()
        units, edges = split_units(text)
        entities, labels_in, new = [], self._labels_in, tuple.__new__  # twice as fast as calling Entity
        for first, stop, mask in self._found(units):
            start, end = edges[2 * first], edges[2 * stop - 1]
            for label in labels_in[mask]:
                entities.append(new(Entity, (text[start:end], label, start, end, 1.0, ())))
        return entities

    def match(self, words: Sequence[str]) -> list[Span]:
        """Every name among the words of a tokenized sentence."""
        found = self._found(words)
        return sorted(
            {Span(start, end, label) for start, end, mask in found for label in self._labels_in[mask]}
        )

    def _found(self, words: Sequence[str]) -> list[tuple[int, int, int]]:
        alone, longer = self._matcher.scan(words)
        return sorted([(place, place + 1, mask) for place, mask in enumerate(alone) if mask] + longer)

    def features(self, sentences: Iterable[Sequence[str]], labels: Sequence[str]) -> np.ndarray:
        """Table 2's multi-hot rows for all the words, end to end, in the column order of `tag_names`."""
        shift = len(self.labels)
        words, breaks = [], []
        for sentence in sentences:  # an empty word matches nothing, so it keeps the sentences apart
            words += [*sentence, ""]
            breaks.append(len(words) - 1)
        masks, longer = self._matcher.scan(words)
        # Low bits: a name begins at a word. High bits: one goes on through it.
        for start, end, mask in longer:
            masks[start] |= mask
            for inside in range(start + 1, end):
                masks[inside] |= mask << shift
        # Few of the rows differ, so each distinct one is worked out once.
        distinct, width = {mask: row for row, mask in enumerate(set(masks))}, shift // 4 + 1
        packed = np.frombuffer(b"".join([mask.to_bytes(width, "little") for mask in distinct]), np.uint8)
        bits = np.unpackbits(packed.reshape(-1, width), axis=1, bitorder="little")
        place = {label: bit for bit, label in enumerate(self.labels)}
        never = 2 * shift  # a bit that no mask has
        hot = bits[:, [place[x] + half if x in place else never for x in labels for half in (0, shift)]]
        rows = np.column_stack([~hot.any(1), hot]).astype(np.uint8, order="C")
        return rows.take(np.delete(np.fromiter(map(distinct.__getitem__, masks), int), breaks), axis=0)

    def save(self, path: PathLike) -> None:
        """As one `.npz` file."""
        header = {"format": FORMAT, "labels": self.labels, "masks": self._matcher.masks}
        save_arrays(path, header, self._matcher.arrays())

    @classmethod
    def load(cls, path: PathLike) -> Gazetteer:
        """Opens what `save` wrote."""
        header, arrays = load_arrays(path, "gazetteer", FORMAT)
        return cls(header["labels"], Matcher.of(header["masks"], arrays))
