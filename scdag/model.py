"""The network of Figure 1: an encoder, a gazetteer network, their dual adaptation, a fusion and a head."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from .encoder import Encoder, dropout
from .heads import HEADS
from .pieces import Batch
from .settings import Settings

PAPER_TAGS = 67  # alpha was set for a mean over this many tags; a fixed divisor keeps its strength
DENSE_WIDTH = 128  # a linear map of 67 inputs gains nothing from being wider


class GazetteerNetwork(nn.Module):
    """A dense layer and a BiLSTM over multi-hot tags (section 4.2.2)."""

    def __init__(self, tags: int, width: int) -> None:
        super().__init__()
        self.dense = nn.Linear(tags, DENSE_WIDTH)
        self.rightward = nn.LSTM(DENSE_WIDTH, width // 2, batch_first=True)
        self.leftward = nn.LSTM(DENSE_WIDTH, width - width // 2, batch_first=True)

    def forward(self, features: Tensor, mask: Tensor) -> Tensor:
        x = self.dense(features)  # [B, T, DENSE_WIDTH]
        # Each sentence is reversed within its own length, so both directions meet the padding last.
        places = torch.arange(mask.numel(), device=mask.device).view_as(mask)
        mirror = places[:, :1] + (mask.sum(1, keepdim=True) - 1 - places[0]) % mask.shape[1]

        def reverse(states: Tensor) -> Tensor:
            return states.flatten(0, 1).index_select(0, mirror.flatten()).view(states.shape)

        return torch.cat([self.rightward(x)[0], reverse(self.leftward(reverse(x))[0])], dim=2)  # [B, T, D]


class Concatenation(nn.Module):
    def forward(self, semantic: Tensor, gazetteer: Tensor) -> Tensor:
        return torch.cat([semantic, gazetteer], dim=1)  # [W, 2D]


class WeightedSum(nn.Module):
    """The paper's lambda has a row for each token, so a gate computes it from the token."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.gate = nn.Linear(2 * width, width)

    def forward(self, semantic: Tensor, gazetteer: Tensor) -> Tensor:
        weight = self.gate(torch.cat([semantic, gazetteer], dim=1)).sigmoid()
        return weight * semantic + (1 - weight) * gazetteer  # [W, D]


def pull(target: Tensor, learner: Tensor) -> Tensor:
    """KL(sg(target) || learner) for each row of log-probabilities. Only the learner gets a gradient."""
    return F.kl_div(learner, target.detach(), reduction="none", log_target=True).sum(-1) / PAPER_TAGS


class DualAdaptation(nn.Module):
    """Equations 1 and 2: the two networks' distributions over tags are pulled toward each other."""

    def __init__(self, tags: int, width: int) -> None:
        super().__init__()
        self.semantic_tags, self.gazetteer_tags = nn.Linear(width, tags), nn.Linear(width, tags)

    def distributions(self, semantic: Tensor, gazetteer: Tensor) -> tuple[Tensor, Tensor]:
        s, g = self.semantic_tags(semantic), self.gazetteer_tags(gazetteer)
        return s.float().log_softmax(-1), g.float().log_softmax(-1)

    def forward(
        self, semantic: Tensor, gazetteer: Tensor, mask: Tensor, entities: Tensor
    ) -> dict[str, Tensor]:
        s, g = self.distributions(semantic, gazetteer)  # [B, T, K]
        divergence = pull(g, s) + pull(s, g)  # [B, T]
        return {
            "L1": (divergence * mask).sum() / mask.sum(),
            "L2": divergence.flatten()[entities].sum() / max(len(entities), 1),
        }


class Model(nn.Module):
    def __init__(self, encoder: Encoder, labels: int, settings: Settings) -> None:
        super().__init__()
        self.encoder, self.rate, self.tag_count = encoder, settings.dropout, 2 * labels + 1
        width = head_width = encoder.width
        self.uses_gazetteer = settings.method in ("integration", "scdag")
        if self.uses_gazetteer:
            self.gazetteer = GazetteerNetwork(self.tag_count, width)
            self.fusion = Concatenation() if settings.fusion == "concat" else WeightedSum(width)
            head_width = 2 * width if settings.fusion == "concat" else width
        self.head = HEADS[settings.head](head_width, labels)
        if settings.method == "scdag":
            self.adaptation = DualAdaptation(self.tag_count, width)

    def forward(self, batch: Batch) -> Tensor:
        """Logits [W, ...] for the words. A batch holds no gold tags, so none can reach a prediction."""
        return self.classify(self.encode(batch), batch)

    def encode(self, batch: Batch) -> Tensor:
        return self.encoder(batch.ids, batch.mask)

    def classify(self, semantic: Tensor, batch: Batch) -> Tensor:
        words = at_words(semantic, batch)
        if self.uses_gazetteer:
            words = self.fusion(words, at_words(self.gazetteer(batch.features, batch.mask), batch))
        return self.head(dropout(words, self.rate if self.training else 0))

    def read_gold(self, batch: Batch, tags: Tensor) -> Tensor:
        """The gazetteer network's states g_r for the true tags [W]."""
        one_hot = torch.zeros(batch.ids.numel(), self.tag_count, device=tags.device)
        one_hot[batch.firsts, tags] = 1
        return self.gazetteer(one_hot.unflatten(0, batch.ids.shape), batch.mask)

    def adapt(self, semantic: Tensor, batch: Batch, tags: Tensor) -> dict[str, Tensor]:
        """L1 over all the pieces, and L2 over the words of the true entities."""
        return self.adaptation(semantic, self.read_gold(batch, tags), batch.mask, batch.firsts[tags > 0])


def at_words(states: Tensor, batch: Batch) -> Tensor:
    """From [B, T, D] to [W, D]."""
    return states.flatten(0, 1).index_select(0, batch.firsts)
