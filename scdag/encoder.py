"""Any Hugging Face encoder, with a faster forward pass over the same weights for the BERT family."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, NamedTuple, Protocol

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from .graphs import Replayed

BERT_FAMILY = {"bert", "roberta", "xlm-roberta", "camembert"}
_POOL = 1 << 22

Projection = Callable[[Tensor], Tensor]


class Layer(Protocol):
    def __call__(self, x: Tensor, attention: Projection, rate: float, /) -> Tensor: ...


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


def joined(*layers: nn.Linear, linear: Callable[[Tensor, Tensor, Tensor], Tensor] = F.linear) -> Projection:
    """Linear layers with one input, as one matrix product."""
    if len(layers) == 1:
        return lambda x: linear(x, layers[0].weight, layers[0].bias)
    return lambda x: linear(x, torch.cat([f.weight for f in layers]), torch.cat([f.bias for f in layers]))


def attention_bias(mask: Tensor, heads: int) -> Tensor:
    return mask[:, None, None].repeat(1, heads, 1, 1).float().log()


def attend(qkv: Tensor, bias: Tensor, heads: int, rate: float) -> Tensor:
    """Self-attention from [B, T, 3D] to [B * T, D]. `bias` [B, H, 1, T] is -inf on padding."""
    parts = qkv.unflatten(2, (3, heads, -1)).unbind(2)
    query, key, value = (x.transpose(1, 2) for x in parts)  # [B, H, T, d]
    # On a CPU and on sentences, the fused kernel is slower in bf16, and ten times slower backward.
    if qkv.is_cpu and (qkv.requires_grad or qkv.dtype != torch.float32):
        scale = query.shape[-1] ** -0.5
        scores = torch.baddbmm(bias.flatten(0, 1), query.flatten(0, 1), key.flatten(0, 1).mT, alpha=scale)
        shares = dropout(scores.float().softmax(-1).to(value.dtype), rate)
        mixed = (shares @ value.flatten(0, 1)).view(value.shape)
    else:
        mixed = F.scaled_dot_product_attention(query, key, value, bias, rate)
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
    def of(cls, layer: Any, project: Callable[..., Projection] = joined) -> Block:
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


class Grid:
    """Only attention needs the [B, T] grid. The dense layers see the N real pieces, end to end."""

    def __init__(self, mask: Tensor, heads: int, rate: float = 0) -> None:
        self.mask, self.heads, self.rate = mask, heads, rate
        self.real = mask.flatten().nonzero().squeeze(1)
        self.full = len(self.real) == mask.numel()
        self.nearest_real = mask.flatten().cumsum(0) - 1
        self.bias = attention_bias(mask, heads)

    def pack(self, flat: Tensor) -> Tensor:
        return flat if self.full else flat.index_select(0, self.real)

    def unpack(self, packed: Tensor) -> Tensor:
        flat = packed if self.full else packed.index_select(0, self.nearest_real)
        return flat.unflatten(0, self.mask.shape)

    def attend(self, qkv: Tensor) -> Tensor:
        self.bias = self.bias.to(qkv.dtype)
        return self.pack(attend(self.unpack(qkv), self.bias, self.heads, self.rate))


class Lexicon(nn.Module):
    """What training adds to the embedding of each piece that it meets.

    The other rows would get no gradient, and they are most of a multilingual encoder's weights.
    """

    pieces: Tensor

    def __init__(self, pieces: Tensor, width: int) -> None:
        super().__init__()
        self.register_buffer("pieces", pieces)  # sorted
        self.offsets = nn.Parameter(torch.zeros(len(pieces), width, device=pieces.device))

    def forward(self, ids: Tensor) -> Tensor:
        rows = torch.searchsorted(self.pieces, ids) % len(self.pieces)
        return F.embedding(rows, self.offsets) * (self.pieces[rows] == ids)[..., None]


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
        layers = model.encoder.layer if fast and known else []
        self.blocks: Sequence[Layer] = [*map(Block.of, layers)]
        self.suits_int8 = bool(layers) and config.hidden_act == "gelu"
        self.lexicon: Lexicon | None = None
        self.replayed: Replayed | None = None
        for module in model.modules():
            if isinstance(module, nn.Dropout):
                module.p = rate
        if layers:
            model.get_input_embeddings().requires_grad_(False)

    def add_lexicon(self, pieces: Tensor) -> None:
        if self.blocks:  # the stock forward pass trains the embeddings themselves
            self.lexicon = Lexicon(pieces.to(self.model.device), self.width)

    def train_on_graphs(self) -> None:
        def layers(x: Tensor, mask: Tensor) -> Tensor:
            heads, flat = self.model.config.num_attention_heads, x.flatten(0, 1)
            bias = attention_bias(mask, heads).to(x.dtype)

            def attention(qkv: Tensor) -> Tensor:
                return attend(qkv.unflatten(0, mask.shape), bias, heads, self.rate)

            for block in self.blocks:
                flat = block(flat, attention, self.rate)
            return flat.view(x.shape)

        if self.blocks:
            self.replayed = Replayed(layers, [w for w in self.model.encoder.parameters() if w.requires_grad])

    def forward(self, ids: Tensor, mask: Tensor, hints: Tensor | None = None) -> Tensor:
        """States [B, T, D] of the pieces [B, T]. Those at padding mean nothing.

        `hints` [B, T, D] are added to what the first layer reads.
        """
        if not self.blocks:
            if hints is None:
                return self.model(input_ids=ids, attention_mask=mask.long()).last_hidden_state
            embedded = self.model.get_input_embeddings()(ids)
            embedded = embedded + hints[..., : embedded.shape[2]]  # ELECTRA's and ALBERT's are narrower
            return self.model(inputs_embeds=embedded, attention_mask=mask.long()).last_hidden_state
        grid = Grid(mask, self.model.config.num_attention_heads, self.rate if self.training else 0)
        x = self.embed(ids, grid)  # [N, D]
        if hints is not None:
            x = x + grid.pack(hints.flatten(0, 1))
        if self.replayed and self.training:
            return self.replayed(grid.unpack(x), mask)
        for block in self.blocks:
            x = block(x, grid.attend, grid.rate)
        return grid.unpack(x)

    def embed(self, ids: Tensor, grid: Grid) -> Tensor:
        words = self.model.get_input_embeddings()(ids)
        if self.lexicon is not None:
            words = words + self.lexicon(ids)
        x = grid.pack(self.model.embeddings(inputs_embeds=words).flatten(0, 1))
        device = x.device.type
        return x.to(torch.get_autocast_dtype(device)) if torch.is_autocast_enabled(device) else x
