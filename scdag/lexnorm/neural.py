"""The character-level neural models of section 4, C-RNN and C-TRF, which the paper compares with SMT."""

from collections.abc import Sequence
from difflib import SequenceMatcher
from itertools import count, islice
from typing import Literal, NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence, pad_sequence

from ..hardware import choose_hardware
from ..optimizer import AdamW, schedule
from ..training import length_batches
from .corpus import Post
from .smt import masked

Architecture = Literal["C-RNN", "C-TRF"]
PAD, END, REAL, SYNTHETIC, UNKNOWN = range(5)  # a source opens with where it is from, a target with END
_LONGEST = 1000
_CHECKS, _PATIENCE = 25, 5


class Size(NamedTuple):
    width: int
    rnn_layers: int
    transformer_layers: int
    heads: int
    dropout: float
    rate: float
    steps: int
    span: int  # tokens an example; a short span lets a small model learn to copy in few steps


PAPER = Size(512, 2, 6, 8, 0.1, 5e-4, 50_000, _LONGEST)
REDUCED = Size(96, 1, 2, 4, 0.0, 6e-3, 700, 3)


class Rnn(nn.Module):
    """A bidirectional encoder, and a decoder with Luong's attention."""

    def __init__(self, symbols: int, size: Size) -> None:
        super().__init__()
        width, shape = (
            size.width,
            {"num_layers": size.rnn_layers, "batch_first": True, "dropout": size.dropout},
        )
        self.embedding = nn.Embedding(symbols, width)
        self.encoder = nn.LSTM(width, width // 2, bidirectional=True, **shape)
        self.decoder = nn.LSTM(width, width, **shape)
        self.keys = nn.Linear(width, width, bias=False)
        self.output = nn.Sequential(
            nn.Linear(2 * width, width), nn.Tanh(), nn.Dropout(size.dropout), nn.Linear(width, symbols)
        )

    def encode(self, source: Tensor) -> Tensor:
        packed = pack_padded_sequence(self.embedding(source), (source != PAD).sum(1).cpu(), True, False)
        return pad_packed_sequence(self.encoder(packed)[0], True, total_length=source.shape[1])[0]

    def forward(self, memory: Tensor, padding: Tensor, written: Tensor) -> Tensor:
        states = self.decoder(self.embedding(written))[0]
        attention = (states @ self.keys(memory).mT).masked_fill(padding[:, None], -torch.inf).softmax(2)
        return self.output(torch.cat([states, attention @ memory], dim=2))


class Transformer(nn.Module):
    def __init__(self, symbols: int, size: Size) -> None:
        super().__init__()
        width, depth = size.width, size.transformer_layers
        self.embedding, self.places = nn.Embedding(symbols, width), nn.Embedding(2 * _LONGEST + 8, width)
        shape = width, size.heads, width, size.dropout
        encoder = nn.TransformerEncoderLayer(*shape, batch_first=True, norm_first=True)
        decoder = nn.TransformerDecoderLayer(*shape, batch_first=True, norm_first=True)
        self.encoder = nn.TransformerEncoder(encoder, depth, nn.LayerNorm(width), enable_nested_tensor=False)
        self.decoder = nn.TransformerDecoder(decoder, depth, nn.LayerNorm(width))
        self.output = nn.Linear(width, symbols)

    def embed(self, symbols: Tensor) -> Tensor:
        return self.embedding(symbols) + self.places.weight[: symbols.shape[1]]

    def encode(self, source: Tensor) -> Tensor:
        return self.encoder(self.embed(source), src_key_padding_mask=source == PAD)

    def forward(self, memory: Tensor, padding: Tensor, written: Tensor) -> Tensor:
        later = nn.Transformer.generate_square_subsequent_mask(written.shape[1], written.device)
        return self.output(
            self.decoder(
                self.embed(written), memory, later, memory_key_padding_mask=padding, tgt_is_causal=True
            )
        )


class Example(NamedTuple):
    ids: list[int]
    target: list[int]


class NeuralNormalizer:
    def __init__(
        self, architecture: Architecture, size: Size, posts: Sequence[Post], synthetic: Sequence[Post] = ()
    ) -> None:
        torch.manual_seed(0)
        self.size, self.device = size, choose_hardware().device
        letters = sorted(
            {letter for post in (*posts, *synthetic) for letter in "".join(post.raw + post.gold)} | {*"\n\t"}
        )
        self.letters = [""] * (UNKNOWN + 1) + letters
        self.number = {letter: place for place, letter in enumerate(self.letters)}
        self.smoothing = 0.1 * (architecture == "C-TRF")
        self.network = (Rnn if architecture == "C-RNN" else Transformer)(len(self.letters), size).to(
            self.device
        )
        real = self._examples(posts, REAL)
        self.held_out, self.examples = (
            real[::50],
            [e for n, e in enumerate(real) if n % 50] + self._examples(synthetic, SYNTHETIC),
        )

    def _parts(self, tokens: Sequence[str]) -> list[Sequence[str]]:
        return [tokens[start : start + self.size.span] for start in range(0, len(tokens), self.size.span)]

    def _coded(self, opening: int, tokens: Sequence[str]) -> list[int]:
        text = "".join(f"{masked(token)}\n" for token in tokens)[:_LONGEST]
        return [opening, *(self.number.get(letter, UNKNOWN) for letter in text), END]

    def _examples(self, posts: Sequence[Post], origin: int) -> list[Example]:
        pairs = (pair for post in posts for pair in zip(self._parts(post.raw), self._parts(post.gold)))
        return [Example(self._coded(origin, raw), self._coded(END, gold)) for raw, gold in pairs]

    def _padded(self, rows: Sequence[list[int]]) -> Tensor:
        return pad_sequence([*map(torch.tensor, rows)], batch_first=True).to(self.device)

    def _loss(self, examples: Sequence[Example]) -> Tensor:
        source, target = map(self._padded, zip(*examples))
        logits = self.network(self.network.encode(source), source == PAD, target[:, :-1])
        return F.cross_entropy(
            logits.flatten(0, 1), target[:, 1:].flatten(), ignore_index=PAD, label_smoothing=self.smoothing
        )

    def fit(self) -> NeuralNormalizer:
        """Stops early if the loss on a fiftieth of the examples stops falling, and keeps the best weights."""
        steps, rng, losses, best = self.size.steps, np.random.default_rng(0), [], {}
        optimizer = AdamW(dict.fromkeys(self.network.parameters(), self.size.rate))
        batches = (batch for _ in count() for batch in length_batches(self.examples, 32, rng))
        for step, batch in enumerate(islice(batches, steps), 1):
            self.network.train()
            self._loss(batch).backward()
            optimizer.factor = schedule(step / (steps + 1), warmup=0.08)
            optimizer.step()
            optimizer.zero_grad()
            if step % max(steps // _CHECKS, 200) == 0 or step == steps:
                self.network.eval()
                with torch.no_grad():
                    losses.append(
                        sum(
                            self._loss(some).item()
                            for some in length_batches(self.held_out, 64, np.random.default_rng(0))
                        )
                    )
                if losses[-1] == min(losses):
                    best = {name: weight.clone() for name, weight in self.network.state_dict().items()}
                if len(losses) - np.argmin(losses) > _PATIENCE:
                    break
        self.network.load_state_dict(best)
        return self

    @torch.no_grad()
    def normalize(self, posts: Sequence[Sequence[str]]) -> list[list[str]]:
        """Greedily."""
        self.network.eval()
        parts = sorted(
            {tuple(part) for tokens in posts for part in self._parts(tokens)},
            key=lambda p: (len("".join(map(masked, p))), p),
        )
        outputs = {}
        for start in range(0, len(parts), 128):
            source = self._padded([self._coded(REAL, part) for part in parts[start : start + 128]])
            memory, written = self.network.encode(source), torch.full_like(source[:, :1], END)
            going = torch.arange(len(source), device=self.device)
            while len(going) and written.shape[1] < 1.5 * source.shape[1] + 6:
                written = F.pad(written, (0, 1))
                written[going, -1] = self.network(memory[going], source[going] == PAD, written[going, :-1])[
                    :, -1
                ].argmax(1)
                going = going[written[going, -1] != END]
            for part, row in zip(parts[start:], written.tolist()):
                outputs[part] = one_for_each(
                    part, "".join(self.letters[symbol] for symbol in row).split("\n")[:-1]
                )
        return [[form for part in self._parts(tokens) for form in outputs[tuple(part)]] for tokens in posts]


def one_for_each(tokens: Sequence[str], written: list[str]) -> list[str]:
    """A network may drop or add tokens. Where they cannot be paired off, the input stands."""
    source, forms = [*map(masked, tokens)], list(tokens)
    whole = [("", 0, len(tokens), 0, len(written))]
    for _, a, b, c, d in (
        whole if len(written) == len(tokens) else SequenceMatcher(None, source, written, False).get_opcodes()
    ):
        if b - a == d - c:
            forms[a:b] = [
                old if "\t" in masked(old) + new else new for old, new in zip(tokens[a:b], written[c:d])
            ]
    return forms
