"""Any Hugging Face encoder, with a faster forward pass over the same weights for the BERT family."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

BERT_FAMILY = {"bert", "roberta", "xlm-roberta", "camembert"}
_POOL = 1 << 22

Projection = Callable[[Tensor], Tensor]


@cache
def _mask_pool(rate: float, dtype: torch.dtype) -> Tensor:
    kept = torch.rand(2 * _POOL, generator=torch.Generator().manual_seed(0)) >= rate
    return kept.to(dtype) / (1 - rate)


def dropout(x: Tensor, rate: float) -> Tensor:
    """Drawing a mask is slow on a CPU, so there it is cut from a pool at a random place."""
    if rate == 0:
        return x
    if not x.is_cpu or x.numel() > _POOL:
        return F.dropout(x, rate)
    start = int(torch.randint(_POOL, ()))
    return x * _mask_pool(rate, x.dtype)[start : start + x.numel()].view_as(x)


def joined(*linears: nn.Linear) -> Projection:
    """Linear layers with one input, as one matrix product."""
    if len(linears) == 1:
        return linears[0]
    return lambda x: F.linear(x, torch.cat([f.weight for f in linears]), torch.cat([f.bias for f in linears]))


def attend(qkv: Tensor, bias: Tensor, heads: int) -> Tensor:
    """Self-attention from [B, T, 3D] to [B * T, D]. `bias` [B, H, 1, T] is -inf on padding."""
    query, key, value = (
        x.transpose(1, 2) for x in qkv.unflatten(2, (3, heads, -1)).unbind(2)
    )  # [B, H, T, d]
    if qkv.is_cpu:  # on sentences, the fused kernel takes twice as long forward and ten times backward
        scale = query.shape[-1] ** -0.5
        scores = torch.baddbmm(bias.flatten(0, 1), query.flatten(0, 1), key.flatten(0, 1).mT, alpha=scale)
        mixed = (scores.float().softmax(-1).to(value.dtype) @ value.flatten(0, 1)).view(value.shape)
    else:
        mixed = F.scaled_dot_product_attention(query, key, value, bias)
    return mixed.transpose(1, 2).flatten(2).flatten(0, 1)


class Block(NamedTuple):
    """One transformer layer, over the N real pieces of a batch, end to end."""

    qkv: Projection
    mix: Projection
    first_norm: Projection
    up: Projection
    activation: Projection
    down: Projection
    second_norm: Projection

    @classmethod
    def of(cls, layer: Any, project: Callable[..., Projection] = joined) -> "Block":
        return cls(
            project(layer.attention.self.query, layer.attention.self.key, layer.attention.self.value),
            project(layer.attention.output.dense),
            layer.attention.output.LayerNorm,
            project(layer.intermediate.dense),
            layer.intermediate.intermediate_act_fn,
            project(layer.output.dense),
            layer.output.LayerNorm,
        )

    def __call__(self, x: Tensor, attention: Projection, rate: float) -> Tensor:
        x = self.first_norm(x + dropout(self.mix(attention(self.qkv(x))), rate))  # [N, D]
        return self.second_norm(x + dropout(self.down(self.activation(self.up(x))), rate))


class Encoder(nn.Module):
    def __init__(self, model: Any, rate: float = 0.1, fast: bool = True) -> None:
        super().__init__()
        self.model, self.rate, self.width = model, rate, model.config.hidden_size
        config = model.config
        known = (
            config.model_type in BERT_FAMILY
            and not config.is_decoder
            and getattr(config, "position_embedding_type", "absolute") == "absolute"
        )
        self.blocks: Sequence[Callable[[Tensor, Projection, float], Tensor]] | None = (
            [Block.of(layer) for layer in model.encoder.layer] if fast and known else None
        )
        model.get_input_embeddings().requires_grad_(not fast)  # most of the parameters, few of them in use
        for module in model.modules():
            if isinstance(module, nn.Dropout):
                module.p = rate

    def forward(self, ids: Tensor, mask: Tensor) -> Tensor:
        """States [B, T, D] of the pieces [B, T]. Those at padding mean nothing."""
        if self.blocks is None:
            return self.model(input_ids=ids, attention_mask=mask.long()).last_hidden_state
        x = self.model.embeddings(input_ids=ids).flatten(0, 1)
        if torch.is_autocast_enabled(x.device.type):
            x = x.to(torch.get_autocast_dtype(x.device.type))
        rate, heads = self.rate if self.training else 0, self.model.config.num_attention_heads

        # Only attention needs the [B, T] grid. The dense layers see the N real pieces, end to end.
        real = mask.flatten().nonzero().squeeze(1)
        full = len(real) == mask.numel()
        nearest_real = mask.flatten().cumsum(0) - 1
        bias = mask[:, None, None].repeat(1, heads, 1, 1).to(x.dtype).log()

        def pack(grid: Tensor) -> Tensor:
            return grid if full else grid.index_select(0, real)

        def unpack(packed: Tensor) -> Tensor:
            return (packed if full else packed.index_select(0, nearest_real)).unflatten(0, mask.shape)

        x = pack(x)  # [N, D]
        for block in self.blocks:
            x = block(x, lambda qkv: pack(attend(unpack(qkv), bias, heads)), rate)
        return unpack(x)
