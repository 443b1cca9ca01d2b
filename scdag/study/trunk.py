"""The `quick` profile's short cut: all runs start from one tuned encoder, and train only its top layers."""

from collections.abc import Callable

import torch
from torch import Tensor

from ..encoder import Block, Encoder, Grid

TOP_LAYERS = 2

# Under the top layers, a sentence has the same states in every run. Those of the latest trunk are kept.
_states: dict[str, dict[bytes, Tensor]] = {}


def tuned_weights(encoder: Encoder) -> dict[str, Tensor]:
    weights = {name: weight.detach() for name, weight in encoder.named_parameters() if weight.requires_grad}
    return weights | ({} if encoder.lexicon is None else {"lexicon.pieces": encoder.lexicon.pieces})


def on_trunk(name: str, weights: dict[str, Tensor]) -> Callable[[Encoder], None]:
    def start(encoder: Encoder) -> None:
        if "lexicon.pieces" in weights:
            encoder.add_lexicon(weights["lexicon.pieces"])
        encoder.load_state_dict(weights, strict=False)
        if encoder.blocks:
            if name not in _states:
                _states.clear()
            _freeze_and_remember(encoder, _states.setdefault(name, {}))

    return start


def _freeze_and_remember(encoder: Encoder, states: dict[bytes, Tensor]) -> None:
    layers, embed = encoder.model.encoder.layer, encoder.embed
    encoder.requires_grad_(False)
    layers[-TOP_LAYERS:].requires_grad_(True)
    encoder.model.embeddings.dropout.p = 0
    lower, encoder.blocks = [*map(Block.of, layers[:-TOP_LAYERS])], encoder.blocks[-TOP_LAYERS:]

    def remembered(ids: Tensor, grid: Grid) -> Tensor:
        sizes = grid.mask.sum(1).tolist()
        keys = [row[:size].tobytes() for row, size in zip(ids.numpy(force=True), sizes)]
        if new := [row for row, key in enumerate(keys) if key not in states]:
            part = Grid(grid.mask[new], grid.heads)
            x = embed(ids[new], part)
            for block in lower:
                x = block(x, part.attend, 0)
            states.update(zip((keys[row] for row in new), x.cpu().split([sizes[row] for row in new])))
        return torch.cat([states[key] for key in keys]).to(ids.device)

    encoder.embed = remembered  # type: ignore[method-assign]
