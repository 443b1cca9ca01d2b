"""Chooses among a token's proposed forms: a few small networks, each with a softmax over the proposals."""

import math
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from ..arrays import Arrays, runs_of
from ..optimizer import AdamW, schedule

_MEMBERS, _WIDTHS = 4, (128, 64, 1)
_BATCH, _EPOCHS, _FEWEST_STEPS, _RATE = 128, 8, 300, 4e-3


class Ranker(nn.Module):
    mean: Tensor
    spread: Tensor

    def __init__(self, features: int) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(features))
        self.register_buffer("spread", torch.ones(features))
        shapes = list(zip((features, *_WIDTHS), _WIDTHS))
        generator = torch.Generator().manual_seed(0)
        self.weights = nn.ParameterList(
            torch.randn(_MEMBERS, a, b, generator=generator) / math.sqrt(2 * a) for a, b in shapes
        )
        self.biases = nn.ParameterList(torch.zeros(_MEMBERS, 1, b) for _, b in shapes)

    def forward(self, rows: Tensor) -> Tensor:
        """Each member's scores [members, N] for the rows [N, features]."""
        x = ((_tamed(rows) - self.mean) / self.spread).expand(_MEMBERS, -1, -1)
        for layer, (weight, bias) in enumerate(zip(self.weights, self.biases)):
            x = torch.baddbmm(bias, x.relu() if layer else x, weight)
        return x[..., 0]

    @classmethod
    def fit(cls, lists: Sequence[np.ndarray], right: Sequence[int]) -> Ranker:
        """From the rows of each token's proposals, and the place of the right one."""
        rows, sizes = torch.from_numpy(np.concatenate(lists)), np.array([*map(len, lists)])
        ranker, starts, targets = cls(rows.shape[1]), sizes.cumsum() - sizes, torch.tensor(right)
        spread, ranker.mean = torch.std_mean(_tamed(rows), 0)
        ranker.spread = spread.clamp(min=0.05)
        steps, rng = max(_EPOCHS * len(lists) // _BATCH, _FEWEST_STEPS), np.random.default_rng(0)
        optimizer = AdamW(dict.fromkeys(ranker.parameters(), _RATE))
        order = np.concatenate([rng.permutation(len(lists)) for _ in range(steps * _BATCH // len(lists) + 1)])
        for step, chosen in enumerate(order[: steps * _BATCH].reshape(steps, _BATCH)):
            owners, places = runs_of(sizes[chosen])
            scores = torch.full((_MEMBERS, _BATCH, sizes[chosen].max()), -torch.inf)
            scores[:, owners, places] = ranker(rows[starts[chosen][owners] + places])
            (-scores.log_softmax(2)[:, np.arange(_BATCH), targets[chosen]].mean()).backward()
            optimizer.factor = schedule(step / steps, warmup=0.2)
            optimizer.step()
            optimizer.zero_grad()
        return ranker

    @torch.no_grad()
    def choose(self, lists: Sequence[np.ndarray]) -> list[int]:
        if not lists:
            return []
        scores = torch.cat(
            [self(some).sum(0) for some in torch.from_numpy(np.concatenate(lists)).split(1024)]
        )
        return [int(some.argmax()) for some in np.split(scores.numpy(), np.cumsum([*map(len, lists)])[:-1])]

    def arrays(self) -> Arrays:
        return {name: weight.numpy() for name, weight in self.state_dict().items()}

    @classmethod
    def of(cls, arrays: Arrays) -> Ranker:
        ranker = cls(len(arrays["mean"]))
        ranker.load_state_dict({name: torch.from_numpy(array) for name, array in arrays.items()})
        return ranker


def _tamed(rows: Tensor) -> Tensor:
    """Counts and log-probabilities span many orders of magnitude."""
    return rows.sign() * rows.abs().log1p()
