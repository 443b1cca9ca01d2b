import itertools

import numpy as np
import pytest
import torch
import torchcrf
from hypothesis import given
from hypothesis import strategies as st

from scdag.heads import HEADS, CrfHead, SpanHead
from scdag.tags import tag_names, to_spans, to_tags

TAGS = tag_names("01")
LENGTHS = st.lists(st.integers(0, 4), min_size=1, max_size=3)
SEEDS = st.integers(0, 10_000)


def random_head(name, lengths, seed):
    torch.manual_seed(seed)
    head = HEADS[name](4, 2)
    for weight in head.parameters():
        torch.nn.init.normal_(weight)
    return head, 2 * torch.randn(sum(lengths), head.out_features)


def decoded(head, logits, lengths):
    found = head.decode(logits, lengths)
    assert ((found.scores > 0) & (found.scores <= 1)).all()
    return [(start, end, str(label)) for start, end, label in zip(*found[:3])]


def each_alone(decode, logits, lengths):
    offsets = itertools.accumulate(lengths, initial=0)
    parts = zip(offsets, logits.split(lengths))
    return [
        (a + offset, b + offset, label) for offset, part in parts if len(part) for a, b, label in decode(part)
    ]


@pytest.mark.parametrize("name", ["softmax", "crf"])
@given(lengths=LENGTHS, seed=SEEDS)
def test_viterbi_equals_brute_force(name, lengths, seed):
    head, logits = random_head(name, lengths, seed)
    first, step, last = head.transitions() or (np.zeros(5), np.zeros((5, 5)), np.zeros(5))

    def best(emissions):
        def total(path):
            tags = [TAGS[tag] for tag in path]
            if to_tags(to_spans(tags), len(tags)) != tags:
                return -np.inf
            emitted = emissions.numpy()[range(len(path)), path].sum()
            return (
                first[path[0]]
                + emitted
                + sum(step[a, b] for a, b in itertools.pairwise(path))
                + last[path[-1]]
            )

        return to_spans(
            [TAGS[tag] for tag in max(itertools.product(range(5), repeat=len(emissions)), key=total)]
        )

    assert decoded(head, logits, lengths) == each_alone(best, logits, lengths)


@given(lengths=st.lists(st.integers(0, 9), min_size=1, max_size=3), seed=SEEDS)
def test_span_decoding_equals_brute_force(lengths, seed):
    def best(logits):
        confidence, classes = logits.view(-1, 2, 3).log_softmax(2).max(2)
        starts, ends = classes.T.tolist()
        candidates = [
            (float(confidence[a, 0] + confidence[b, 1]), a, b + 1, str(starts[a] - 1))
            for a, b in itertools.combinations_with_replacement(range(len(starts)), 2)
            if starts[a] == ends[b] != 0 and starts[a] not in ends[a:b]
        ]
        kept = []
        for _, start, end, label in sorted(candidates, reverse=True):
            if all(end <= other[0] or other[1] <= start for other in kept):
                kept.append((start, end, label))
        return sorted(kept)

    head, logits = random_head("span", lengths, seed)
    assert decoded(head, logits, lengths) == each_alone(best, logits, lengths)


@given(st.lists(st.sampled_from(TAGS), min_size=1, max_size=9))
def test_perfect_span_logits_give_the_gold_spans(tags):
    spans = to_spans(tags)
    targets = SpanHead.targets(np.array([TAGS.index(tag) for tag in to_tags(spans, len(tags))]))
    logits = 9 * torch.nn.functional.one_hot(torch.tensor(targets), 3).float().flatten(1)
    assert decoded(SpanHead(4, 2), logits, [len(tags)]) == spans


def test_many_sentences_decode_as_each_alone():
    lengths = np.random.default_rng(0).integers(0, 30, 200).tolist()
    head, logits = random_head("crf", lengths, 0)
    alone = each_alone(lambda part: decoded(head, part, [len(part)]), logits, lengths)
    assert decoded(head, logits, lengths) == alone


@given(lengths=st.lists(st.integers(1, 6), min_size=1, max_size=4), seed=SEEDS)
def test_crf_loss_and_gradients_equal_stock_pytorch_crf(lengths, seed):
    head, logits = random_head("crf", lengths, seed)
    stock = torchcrf.CRF(5, batch_first=True)
    stock.load_state_dict(head.crf.state_dict())
    tags = torch.randint(5, (sum(lengths),))
    ours = head.loss(logits.requires_grad_(), tags, lengths)
    parts = zip(logits.split(lengths), tags.split(lengths))
    theirs = -sum(stock(part[None], path[None], path[None] >= 0) for part, path in parts) / len(lengths)
    torch.testing.assert_close(ours, theirs)
    gradients = (
        torch.autograd.grad(loss, [logits, *crf.parameters()], materialize_grads=True)
        for loss, crf in ((ours, head.crf), (theirs, stock))
    )
    torch.testing.assert_close(*gradients, atol=1e-4, rtol=1e-4)


def test_crf_loss_is_finite_for_large_bf16_emissions():
    torch.manual_seed(0)
    head, tags = CrfHead(4, 33), torch.randint(67, (200,))
    logits = (100 * torch.randint(2, (200, 67)) - 50).bfloat16().requires_grad_()
    with torch.autocast("cpu", torch.bfloat16):
        loss = head.loss(logits, tags, [200])
    loss.backward()
    stock = torchcrf.CRF(67, batch_first=True).double()
    stock.load_state_dict(head.crf.state_dict())
    assert loss.item() == pytest.approx(
        -stock(logits[None].double(), tags[None], tags[None] >= 0).item(), rel=1e-5
    )
    assert logits.grad.isfinite().all()


def test_votes_for_an_invalid_sequence_give_a_valid_one():
    votes = torch.tensor([[3.0, 2, 0, 0, 0], [0, 0, 5, 0, 0]])  # O, then I-0
    assert decoded(HEADS["softmax"](4, 2), votes, [2]) == [(0, 2, "0")]
