"""The three classifiers of section 4.1. Each reads the words of a batch end to end, as [W, D]."""

from collections.abc import Sequence

import numpy as np
import torch
import torch.nn.functional as F
import torchcrf
from torch import Tensor, nn

from .decoding import Found, paired_entities, tagged_entities, viterbi


class SoftmaxHead(nn.Linear):
    """One independent choice of tag for each word."""

    def __init__(self, width: int, labels: int) -> None:
        super().__init__(width, 2 * labels + 1)

    @staticmethod
    def targets(tags: np.ndarray) -> np.ndarray:
        """What `loss` needs for each word of a corpus, from its IOB2 tag numbers."""
        return tags

    def loss(self, logits: Tensor, targets: Tensor, lengths: Sequence[int]) -> Tensor:
        return F.cross_entropy(logits.float(), targets)

    def decode(self, logits: Tensor, lengths: Sequence[int]) -> Found:
        log_probs = logits.log_softmax(1).numpy()
        return tagged_entities(viterbi(log_probs, lengths, *self.transitions()), log_probs)

    def transitions(self) -> list[np.ndarray]:
        return []


class Crf(torchcrf.CRF):
    """pytorch-crf with the same likelihood in fewer operations. Tensors are [T, B, ...]."""

    def _compute_score(self, emissions: Tensor, tags: Tensor, mask: Tensor) -> Tensor:
        emitted = emissions.gather(2, tags[..., None]).squeeze(2) * mask
        # As an embedding lookup, whose gradient is summed in a fixed order, so that runs repeat exactly.
        stepped = F.embedding(tags[:-1], self.transitions).gather(2, tags[1:, :, None]).squeeze(2) * mask[1:]
        last = tags.gather(0, mask.sum(0, keepdim=True) - 1).squeeze(0)
        return self.start_transitions[tags[0]] + emitted.sum(0) + stepped.sum(0) + self.end_transitions[last]

    def _compute_normalizer(self, emissions: Tensor, mask: Tensor) -> Tensor:
        # The sum over previous tags is a matrix product, so no [B, K, K] tensor is built.
        weights = self.transitions.exp()
        first, *rest = emissions.unbind()
        scores = [self.start_transitions + first]
        for emission in rest:
            peak = scores[-1].detach().amax(1, keepdim=True)
            scores.append(((scores[-1] - peak).exp() @ weights).log() + (emission + peak))
        final = torch.stack(scores)[mask.sum(0) - 1, torch.arange(mask.shape[1], device=mask.device)]
        return (final + self.end_transitions).logsumexp(1)


class CrfHead(SoftmaxHead):
    """A linear-chain CRF over words. Its loss is a mean over sentences, which the paper's alpha expects."""

    def __init__(self, width: int, labels: int) -> None:
        super().__init__(width, labels)
        self.crf = Crf(self.out_features, batch_first=True)

    def loss(self, logits: Tensor, targets: Tensor, lengths: Sequence[int]) -> Tensor:
        sizes = torch.tensor(lengths, device=logits.device)[:, None]
        steps = torch.arange(max(lengths), device=logits.device)
        mask = steps < sizes
        words = (sizes.cumsum(0) - sizes + steps) * mask  # [B, T]
        with torch.autocast(logits.device.type, enabled=False):
            return -self.crf(F.embedding(words, logits.float()), targets[words], mask, reduction="mean")

    def transitions(self) -> list[np.ndarray]:
        tables = self.crf.start_transitions, self.crf.transitions, self.crf.end_transitions
        return [table.numpy(force=True) for table in tables]


class SpanHead(nn.Linear):
    """Two choices for each word: the label that starts at it, and the label that ends at it."""

    def __init__(self, width: int, labels: int) -> None:
        super().__init__(width, 2 * (labels + 1))

    @staticmethod
    def targets(tags: np.ndarray) -> np.ndarray:
        label, begins = (tags + 1) // 2, tags % 2 == 1
        goes_on = np.append((tags > 0)[1:] & ~begins[1:], False)
        return np.stack([label * begins, label * ~goes_on], axis=1)

    def loss(self, logits: Tensor, targets: Tensor, lengths: Sequence[int]) -> Tensor:
        return F.cross_entropy(logits.float().view(targets.numel(), -1), targets.flatten())

    def decode(self, logits: Tensor, lengths: Sequence[int]) -> Found:
        return paired_entities(logits.unflatten(1, (2, -1)).log_softmax(2).numpy(), lengths)


def start_at_shares(classifier: nn.Linear, targets: np.ndarray) -> None:
    """Sets the bias so that each class starts as likely as it is common among the `targets` of a corpus.

    Otherwise the encoder learns that most words are no entity by giving all words one state, and where
    entities are rare it never recovers.
    """
    choices = targets.reshape(len(targets), -1).T
    classes = classifier.out_features // len(choices)
    counts = 1 + np.stack([np.bincount(choice, minlength=classes) for choice in choices])
    classifier.bias.data.copy_(torch.from_numpy(np.log(counts / counts.sum(1, keepdims=True))).flatten())


HEADS: dict[str, type[SoftmaxHead | SpanHead]] = {"softmax": SoftmaxHead, "crf": CrfHead, "span": SpanHead}
