"""Words to sub-word pieces, long sentences to windows, and windows to batches."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, chain
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from .text import is_unspaced

MAX_WINDOW = 256  # pieces
MAX_WORD = 32  # pieces; the rest of a longer word, such as a URL, tells a tagger nothing more


class Window(NamedTuple):
    """What the encoder reads at once. Words are numbered through the whole corpus."""

    ids: list[int]
    firsts: list[int]  # for each word of `words`, the place of the piece that stands for it
    words: range
    own: range  # the words that this window tags; the others are context


class Splitter:
    def __init__(self, tokenizer: Any, max_length: int, keep_markers: bool) -> None:
        self.tokenizer, self.keep_markers = tokenizer, keep_markers
        probe = tokenizer("a", return_special_tokens_mask=True)
        text = [place for place, special in enumerate(probe["special_tokens_mask"]) if not special]
        self.prefix, self.suffix = probe["input_ids"][: text[0]], probe["input_ids"][text[-1] + 1 :]
        self.room = min(max_length, MAX_WINDOW) - len(self.prefix) - len(self.suffix)
        self.markers = set(tokenizer.convert_tokens_to_ids(["▁", "Ġ"])) - {tokenizer.unk_token_id}
        self.pad_id = tokenizer.pad_token_id or 0
        self.unknown_id = self.pad_id if tokenizer.unk_token_id is None else tokenizer.unk_token_id
        self.reserved = set(tokenizer.all_special_ids)
        self._known: dict[str, tuple[list[int], int]] = {}

    def windows(self, sentences: Sequence[Sequence[str]]) -> list[Window]:
        """Covers every word exactly once. A long sentence gets several windows with overlapping context."""
        self._learn(set(chain.from_iterable(sentences)))
        windows, base = [], 0
        for words in sentences:
            pieces = [self._known[word] for word in words]
            edges = list(accumulate((len(ids) for ids, _ in pieces), initial=0))
            tagged = 0
            while tagged < len(words):
                start = bisect_left(edges, edges[tagged] - self.room // 8)
                end = bisect_right(edges, edges[start] + self.room) - 1
                stop = end if end == len(words) else bisect_left(edges, edges[end] - self.room // 8)
                ids = [*self.prefix, *chain.from_iterable(ids for ids, _ in pieces[start:end]), *self.suffix]
                shift = len(self.prefix) - edges[start]
                firsts = [edges[word] + pieces[word][1] + shift for word in range(start, end)]
                windows.append(
                    Window(ids, firsts, range(base + start, base + end), range(base + tagged, base + stop))
                )
                tagged = stop
            base += len(words)
        return windows

    def _learn(self, words: set[str]) -> None:
        """Tokenizes each distinct word once."""
        if len(self._known) > 500_000:
            self._known.clear()
        new = [word for word in words if word not in self._known]
        if not new:
            return
        # The space gives byte-level vocabularies the word's usual form; `<s>` in a text is only text.
        encoded = self.tokenizer(
            [" " + word[: 16 * MAX_WORD] for word in new],
            add_special_tokens=False,
            split_special_tokens=True,
            return_attention_mask=False,
            return_token_type_ids=False,
            verbose=False,
        )
        longest = min(MAX_WORD, self.room // 2)
        for word, ids in zip(new, encoded["input_ids"]):
            ids = [self.unknown_id if piece in self.reserved else piece for piece in ids[:longest]]
            first = next((place for place, piece in enumerate(ids) if piece not in self.markers), None)
            if first is None:
                ids, first = [self.unknown_id], 0
            elif first and not self.keep_markers and is_unspaced(word):
                ids, first = ids[first:], 0  # Chinese has no spaces to mark, and they double its length
            self._known[word] = ids, first


@dataclass
class Batch:
    ids: Tensor  # [B, T]
    mask: Tensor  # [B, T], False on padding
    features: Tensor | None  # [B, T, K], each word's gazetteer row on the piece that stands for it
    firsts: Tensor  # [W], places in the flattened [B * T] of the words to tag
    words: np.ndarray  # [W], their numbers in the corpus
    lengths: list[int]  # [B], how many of them each window has


def make_batch(
    windows: Sequence[Window], features: np.ndarray | None, pad_id: int, device: torch.device
) -> Batch:
    sizes = np.array([len(window.ids) for window in windows])
    width = sizes.max()
    mask = np.arange(width) < sizes[:, None]
    ids = np.full(mask.shape, pad_id)
    ids[mask] = list(chain.from_iterable(window.ids for window in windows))
    places = np.array([row * width + first for row, window in enumerate(windows) for first in window.firsts])
    words = np.array([word for window in windows for word in window.words])
    own = np.array([word in window.own for window in windows for word in window.words])
    rows = None
    if features is not None:
        spread = np.zeros((ids.size, features.shape[1]), np.float32)
        spread[places] = features[words]
        rows = torch.as_tensor(spread, device=device).view(*ids.shape, -1)
    return Batch(
        torch.as_tensor(ids, device=device),
        torch.as_tensor(mask, device=device),
        rows,
        torch.as_tensor(places[own], device=device),
        words[own],
        [len(window.own) for window in windows],
    )
