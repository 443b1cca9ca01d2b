import pytest
import torch
import torch.nn.functional as F
from hypothesis import given
from hypothesis import strategies as st
from transformers import AutoConfig, AutoModel, AutoTokenizer

import scdag
from scdag.encoder import BERT_FAMILY, Encoder, dropout
from scdag.hardware import choose_hardware, int8_pays
from scdag.kernels import add_and_norm, encode
from scdag.pieces import Splitter
from scdag.quantize import Int8Dense, prepare_for_tagging


def small(model_type, **sizes):
    torch.manual_seed(0)
    usual = {"vocab_size": 50, "hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 4}
    config = AutoConfig.for_model(model_type, intermediate_size=64, initializer_range=0.2, **usual | sizes)
    return AutoModel.from_config(config)


def pieces(model, lengths):
    mask = torch.arange(max(lengths)) < torch.tensor(lengths)[:, None]
    return torch.randint(5, 50, mask.shape).masked_fill(~mask, model.config.pad_token_id), mask


@pytest.mark.parametrize("model_type", sorted(BERT_FAMILY))
@pytest.mark.parametrize("lengths", [[7, 2, 5], [4, 4]])
def test_the_fast_path_equals_the_stock_forward(model_type, lengths):
    model = small(model_type)
    encoder, (ids, mask) = Encoder(model, rate=0).train(), pieces(model, lengths)
    assert encoder.blocks
    ours, stock = encoder(ids, mask)[mask], model(input_ids=ids, attention_mask=mask.long())[0][mask]
    torch.testing.assert_close(ours, stock, atol=1e-5, rtol=1e-4)
    weights = [w for name, w in model.named_parameters() if w.requires_grad and "pooler" not in name]
    direction = torch.randn_like(ours)
    gradients = (torch.autograd.grad(states, weights, direction) for states in (ours, stock))
    torch.testing.assert_close(*gradients, atol=1e-4, rtol=1e-3)


def test_the_lexicon_gets_the_gradient_of_the_embeddings_own_rows():
    stock, ids = Encoder(small("roberta"), rate=0, fast=False), torch.tensor([[7, 9, 7], [8, 49, 20]])
    fast = Encoder(small("roberta"), rate=0)
    fast.add_lexicon(torch.tensor([7, 20, 30]))
    for encoder in (stock, fast):
        encoder(ids, ids > 0)[..., 0].sum().backward()
    rows = stock.model.get_input_embeddings().weight.grad[fast.lexicon.pieces]
    torch.testing.assert_close(fast.lexicon.offsets.grad, rows, atol=1e-4, rtol=1e-3)
    before = fast(ids, ids > 0)
    torch.nn.init.normal_(fast.lexicon.offsets[:1])
    assert [*map(torch.equal, before, fast(ids, ids > 0))] == [False, True]


def test_an_unknown_encoder_trains_and_tags_through_its_own_forward(tiny, english, tmp_path):
    tokenizer = AutoTokenizer.from_pretrained(tiny)
    small("distilbert", vocab_size=len(tokenizer), hidden_dim=64).save_pretrained(tmp_path / "other")
    tokenizer.save_pretrained(tmp_path / "other")
    options = {"epochs": 30, "batch_size": 4, "lr_encoder": 1e-2, "lr_classifier": 1e-2, "progress": False}
    scdag.train(english[:8], encoder=tmp_path / "other", typos=0, **options).save(tmp_path / "model")
    assert scdag.Tagger.load(tmp_path / "model").evaluate(english[:8]).micro_f1 > 0.8


def test_pooled_dropout_drops_its_share_and_keeps_the_mean():
    torch.manual_seed(0)
    first, second = (dropout(torch.ones(100, 1000), 0.1) for _ in range(2))
    assert (first == 0).float().mean() == pytest.approx(0.1, abs=0.005)
    assert first.mean() == pytest.approx(1, abs=0.005)
    assert ((first == 0) & (second == 0)).float().mean() == pytest.approx(0.01, abs=0.003)


needs_int8 = pytest.mark.skipif(not int8_pays(torch.device("cpu")), reason="needs AVX2")


@needs_int8
@pytest.mark.parametrize("rows", [1, 3, 200])
@pytest.mark.parametrize("width", [32, 384, 1536])
@torch.no_grad()
def test_int8_sums_do_not_saturate_on_the_largest_codes(rows, width):
    torch.manual_seed(0)
    linear, codes = torch.nn.Linear(width, 70), torch.full((rows, width), 255, dtype=torch.uint8)
    linear.weight[:10] = 1
    linear.weight[10:20] = -1
    linear.weight[20:30] = torch.tensor([1, -1]).repeat(width // 2)
    dense = Int8Dense(linear)
    exact = 127 * (linear.weight / dense.scales[:, None]).round().sum(1) * dense.scales
    assert dense.sums(codes.numpy()) == pytest.approx(exact.expand(rows, -1).numpy(), abs=0.01, rel=1e-5)


@needs_int8
@torch.no_grad()
def test_int8_is_close_to_fp32_and_blind_to_the_rest_of_the_batch():
    model = small("bert")
    encoder, (ids, mask) = Encoder(model).eval(), pieces(model, [5, 9])
    exact = encoder(ids, mask)
    prepare_for_tagging(encoder, choose_hardware("cpu", "fp32"), "int8")
    rounded = encoder(ids, mask)
    assert 0 < (rounded - exact)[mask].norm() / exact[mask].norm() < 0.04
    torch.testing.assert_close(encoder(ids[:1, :5], mask[:1, :5])[0], rounded[0, :5], atol=1e-4, rtol=0)


@pytest.mark.parametrize("gelu", [False, True])
def test_the_int8_kernels_equal_torchs_own_operations(gelu):
    torch.manual_seed(0)
    (x, sums), (gain, shift, bias), steps = 4 * torch.randn(2, 5, 70), torch.randn(3, 70), torch.rand(5)
    exact = x * steps[:, None] * gain + shift
    codes, sizes = encode(*(t.numpy() for t in (x, gain, shift, steps)), gelu)
    error = (codes - 128.0) * sizes[:, None] - (F.gelu(exact) if gelu else exact).numpy()
    assert (abs(error) < 0.5 * sizes[:, None] + 2e-3).all()
    normed = F.layer_norm(x + sums * steps[:, None] + bias, [70], gain, shift)
    add_and_norm(*(t.numpy() for t in (x, sums, steps, bias, gain, shift)), 1e-5)
    torch.testing.assert_close(sums, normed)


def test_batches_get_a_thread_each_and_the_count_is_restored():
    counts = []
    torch.set_num_threads(2)
    try:
        choose_hardware("cpu").for_each(lambda _: counts.append(torch.get_num_threads()), range(5))
        assert (counts, torch.get_num_threads()) == ([1] * 5, 2)
    finally:
        torch.set_num_threads(1)


@pytest.fixture(scope="module")
def tokenizer(tiny):
    return AutoTokenizer.from_pretrained(tiny)


def test_pieces_are_the_tokenizers_own(tokenizer):
    words = ["the", "vienna", "北", "है"]
    [window] = Splitter(tokenizer, 128, keep_markers=True).windows([words])
    assert window.ids == tokenizer(words, is_split_into_words=True)["input_ids"]
    assert tokenizer.convert_ids_to_tokens([window.ids[first] for first in window.firsts]) == [
        "▁the",
        "v",
        "北",
        "▁है",
    ]


def test_chinese_drops_its_bare_markers_and_no_word_goes_without_a_piece(tokenizer):
    [window] = Splitter(tokenizer, 128, keep_markers=False).windows([["北", "京", "", "</s>"]])
    assert tokenizer.convert_ids_to_tokens(window.ids[:4]) == ["<s>", "北", "京", "<unk>"]
    assert window.ids.count(tokenizer.eos_token_id) == 1


@given(st.lists(st.lists(st.sampled_from(["the", "vienna", "\u200b", "z" * 900]), max_size=60), max_size=3))
def test_windows_tag_each_word_once_within_the_limit(tokenizer, sentences):
    windows = Splitter(tokenizer, 40, keep_markers=False).windows(sentences)
    assert [word for window in windows for word in window.own] == list(range(sum(map(len, sentences))))
    for window in windows:
        assert len(window.ids) <= 40
        assert set(window.own) <= set(window.words)
        assert len(set(window.firsts)) == len(window.words)
