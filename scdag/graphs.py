"""Training on CUDA graphs. On a batch of sentences, launching each kernel takes longer than running it."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor

_STRIDE = 8  # widths are rounded up to a multiple, so that a few recordings serve all batches


class Recording(NamedTuple):
    """Both passes for one shape of batch, and the tensors that they read and write."""

    forward: torch.cuda.CUDAGraph
    backward: torch.cuda.CUDAGraph
    x: Tensor
    mask: Tensor
    y: Tensor
    dy: Tensor
    dx: Tensor


class Replayed:
    """Computes what `layers` does from states [B, T, D] and a mask [B, T], with gradients for `weights`.

    All recordings share their memory, so each backward pass must come before the next forward pass.
    """

    def __init__(self, layers: Callable[[Tensor, Tensor], Tensor], weights: Sequence[Tensor]) -> None:
        self.layers, self.weights = layers, list(weights)
        self.sums = [torch.zeros_like(weight) for weight in weights]
        self.recordings: dict[torch.Size, Recording] = {}
        self.pool, self.stream = torch.cuda.graph_pool_handle(), torch.cuda.Stream()

    def __call__(self, x: Tensor, mask: Tensor) -> Tensor:
        width = mask.shape[1]
        x, mask = F.pad(x, (0, 0, 0, -width % _STRIDE)), F.pad(mask, (0, -width % _STRIDE))
        if x.shape not in self.recordings:
            with torch.random.fork_rng([x.device]):  # or a resumed run would draw other masks
                self.recordings[x.shape] = self._record(x.detach().clone().requires_grad_(), mask.clone())
        return _Replay.apply(x.requires_grad_(), mask, self)[:, :width]

    def _record(self, x: Tensor, mask: Tensor) -> Recording:
        def forward() -> Tensor:
            # A cached cast would go on showing the weights as they are now.
            with torch.autocast("cuda", enabled=x.dtype != torch.float32, cache_enabled=False):
                return self.layers(x, mask)

        def backward(y: Tensor, dy: Tensor) -> tuple[Tensor, ...]:
            with torch.autocast("cuda", enabled=False):
                return torch.autograd.grad(y, [x, *self.weights], dy)

        self.stream.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(self.stream):  # the libraries set themselves up, which cannot be recorded
            backward(y := forward(), dy := torch.zeros_like(y))
        graphs = torch.cuda.CUDAGraph(), torch.cuda.CUDAGraph()
        with torch.cuda.graph(graphs[0], self.pool, self.stream):
            y = forward()
        with torch.cuda.graph(graphs[1], self.pool, self.stream):
            dx, *gradients = backward(y, dy)
            torch._foreach_add_(self.sums, gradients)
        return Recording(*graphs, x.detach(), mask, y.detach(), dy, dx)


class _Replay(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, mask: Tensor, owner: Replayed) -> Tensor:
        ctx.owner, ctx.recording = owner, (recording := owner.recordings[x.shape])
        recording.x.copy_(x)
        recording.mask.copy_(mask)
        recording.forward.replay()
        return recording.y.clone()

    @staticmethod
    def backward(ctx: Any, dy: Tensor) -> tuple[Tensor, None, None]:
        owner, recording = ctx.owner, ctx.recording
        if owner.weights[0].grad is None:  # else the gradient is being accumulated
            torch._foreach_zero_(owner.sums)
            for weight, total in zip(owner.weights, owner.sums):
                weight.grad = total
        recording.dy.copy_(dy)
        recording.backward.replay()
        return recording.dx.clone(), None, None
