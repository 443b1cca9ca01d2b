"""AdamW with gradient clipping, which can leave bf16 copies of the weights in the model."""

from collections.abc import Collection, Mapping
from typing import Any

import torch
from torch import Tensor, nn
from torch.optim.adamw import adamw


def schedule(done: float, warmup: float) -> float:
    """The share of the peak rate: it warms up, and then falls linearly to zero."""
    return done / warmup if done < warmup else (1 - done) / (1 - warmup)


class AdamW(torch.optim.Optimizer):
    """Updates fp32 masters. Until `finish`, the model holds the weights in `rounded` as bf16.

    Autocast would round the same weights to the same values, but anew in each step, and would widen all their
    gradients at once. Here one tensor at a time is widened, updated and rounded while it is in the cache.
    """

    def __init__(self, rates: Mapping[nn.Parameter, float], rounded: Collection[Tensor] = ()) -> None:
        peaks = dict.fromkeys(rates.values())
        super().__init__(
            [{"params": [w for w in rates if rates[w] == peak], "lr": peak} for peak in peaks], {}
        )
        self.factor = 1.0  # the schedule's share of each peak rate
        self.masters = {weight: weight.data for weight in rates}
        self.moments = {
            weight: (torch.zeros_like(weight), torch.zeros_like(weight), weight.new_zeros(()))
            for weight in rates
        }
        self.exact = {weight: weight.data for weight in rounded}
        for weight in rounded:
            weight.data = weight.data.bfloat16()

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        norms = [n.float() for n in torch._foreach_norm([w.grad for w in self.masters if w.grad is not None])]
        excess = torch.stack(norms).norm().clamp(min=1.0)  # clips the whole gradient to length 1
        for group in self.param_groups:
            weights = [weight for weight in group["params"] if weight.grad is not None]
            for some in [[weight] for weight in weights] if excess.is_cpu else filter(None, [weights]):
                means, squares, steps = map(list, zip(*(self.moments[weight] for weight in some)))
                masters, grads = [self.masters[w] for w in some], [w.grad.float() for w in some]
                if excess.is_mps:  # its fused kernel is not known to apply `grad_scale`
                    torch._foreach_div_(grads, excess)
                adamw(
                    masters, grads, means, squares, [], steps, fused=True, amsgrad=False,
                    grad_scale=None if excess.is_mps else excess,
                    beta1=0.9, beta2=0.999, lr=group["lr"] * self.factor, weight_decay=0.01, eps=1e-8,
                    maximize=False,
                )  # fmt: skip
                self.refresh(some)

    def refresh(self, weights: Collection[nn.Parameter]) -> None:
        for weight in weights:
            if weight.dtype != torch.float32:
                weight.data.copy_(self.masters[weight])

    def tensors(self) -> list[Tensor]:
        """All that a checkpoint must hold."""
        return [
            tensor for weight, master in self.masters.items() for tensor in (master, *self.moments[weight])
        ]

    def restore(self, tensors: list[Tensor]) -> None:
        for mine, saved in zip(self.tensors(), tensors, strict=True):
            mine.copy_(saved)
        self.refresh(self.masters)

    def finish(self) -> None:
        """Gives the model its full-precision weights back."""
        for weight, exact in self.exact.items():
            weight.data = exact
