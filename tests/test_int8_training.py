import os
import subprocess
import sys

import numpy as np
import pytest
import torch
import torch.nn.functional as F
from hypothesis import given
from hypothesis import strategies as st
from test_encoder import needs_int8, pieces, small

from scdag import InputError, Settings, hardware, int8_products
from scdag.encoder import Encoder
from scdag.int8_training import Dense, Gelu, train_in_int8
from scdag.training import Trainer

pytestmark = needs_int8


def error(ours, exact):
    return ((ours.float() - exact).norm() / exact.norm()).item()


def results(function, inputs, direction):
    inputs = [x.clone().requires_grad_() for x in inputs]
    output = function(*inputs)
    return output.detach(), *torch.autograd.grad(output, inputs, direction.to(output.dtype))


@given(st.integers(1, 40), st.integers(16, 70), st.integers(16, 70), st.sampled_from([1e-6, 1, 1e3]))
def test_a_dense_layer_and_its_gradients_are_close_to_torchs(tokens, inputs, outputs, size):
    torch.manual_seed(0)
    layer = torch.randn(tokens, inputs), torch.randn(outputs, inputs), torch.randn(outputs)
    direction = size * torch.randn(tokens, outputs) * torch.rand(tokens, 1) ** 3
    for ours, exact in zip(results(Dense.apply, layer, direction), results(F.linear, layer, direction)):
        assert error(ours, exact) < 0.03


@given(st.tuples(*[st.integers(1, 140)] * 3), st.sampled_from("CF"), st.sampled_from("CF"), st.booleans())
def test_the_product_without_vnni_is_exact(sizes, left_order, right_order, extreme):
    def codes(top, shape, order):
        choices = np.int8([-top, top] if extreme else range(-top, top + 1))
        return np.asarray(np.random.default_rng(0).choice(choices, shape), order=order)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(int8_products, "cpu_has", lambda *_: False)
        left, right = (
            codes(127, sizes[:2], left_order),
            codes(int8_products.right_top(), sizes[1:], right_order),
        )
        assert (int8_products.product(left, right).numpy() == left.astype(int) @ right).all()


def test_a_huge_channel_leaves_the_others_their_resolution():
    torch.manual_seed(0)
    x, weight = torch.randn(50, 64), torch.randn(32, 64)
    x[:, 0], weight[:, 0] = 100, 0
    assert error(Dense.apply(x, weight, torch.zeros(32)), x @ weight.T) < 0.06  # plain rounding gives 0.23


def test_zeros_give_zeros():
    layer = torch.zeros(3, 8), torch.zeros(4, 8), torch.zeros(4)
    assert not any(result.any() for result in results(Dense.apply, layer, torch.zeros(3, 4)))


def test_gelu_and_its_slope_are_torchs():
    x, ones = [torch.linspace(-9, 9, 600).bfloat16().float().view(6, -1)], torch.ones(6, 100)
    torch.testing.assert_close(results(Gelu.apply, x, ones), results(F.gelu, x, ones), atol=4e-3, rtol=5e-3)


def test_an_encoder_is_rounded_in_training_only():
    exact, rounded = (Encoder(small("bert"), rate=0) for _ in range(2))
    train_in_int8(rounded)
    (ids, mask), gradients = pieces(exact.model, [7, 2, 5]), []
    assert torch.equal(rounded.eval()(ids, mask), exact.eval()(ids, mask))
    for encoder in (rounded, exact):
        encoder.train()(ids, mask)[mask][:, 0].sum().backward()
        gradients.append(torch.cat([w.grad.flatten() for w in encoder.parameters() if w.grad is not None]))
    assert 0 < error(*gradients) < 0.1


def test_the_thread_count_changes_nothing():
    layer, found = (torch.randn(99, 64), torch.randn(32, 64), torch.randn(32)), []
    for threads in (2, 1):
        torch.set_num_threads(threads)
        found.append(results(Dense.apply, layer, layer[0][:, :32]))
        assert torch.get_num_threads() == threads
    assert all(map(torch.equal, *found))


def test_the_first_run_which_compiles_the_kernels_gives_what_later_runs_give(tmp_path):
    script = """
import sys, torch
from scdag.int8_training import Dense, Gelu
torch.manual_seed(0)
layer = [torch.randn(shape).requires_grad_() for shape in ((9000, 512), (512, 512), 512)]
out = Gelu.apply(Dense.apply(*layer))
torch.save([out, *torch.autograd.grad(out, layer, torch.randn_like(out))], sys.argv[1])
"""
    paths = [tmp_path / "first", tmp_path / "second"]
    for path in paths:
        environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
        subprocess.run([sys.executable, "-c", script, path], env=environment, check=True)
    assert all(map(torch.equal, *map(torch.load, paths)))


@pytest.mark.parametrize(
    ("features", "precision", "expected"),
    [
        ("avx2 avx512_vnni avx512_bf16", "auto", (torch.bfloat16, True)),
        ("avx2 avx512_vnni avx512_bf16", "bf16", (torch.bfloat16, False)),
        ("avx2", "auto", (torch.float32, True)),
        ("avx2 avx512_vnni amx_bf16", "auto", (torch.bfloat16, False)),
        ("avx2 avx512_vnni amx_bf16", "int8", (torch.bfloat16, True)),
        ("neon", "auto", (torch.float32, False)),
    ],
)
def test_int8_is_chosen_by_the_cpus_instructions(monkeypatch, features, precision, expected):
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: dict.fromkeys(features.split(), True))
    assert hardware.choose_hardware("cpu", precision)[1:] == expected


@pytest.mark.parametrize(("feature", "fast"), [("avx2", False), ("neon", True)])
def test_int8_is_refused_where_it_cannot_be_had(monkeypatch, tiny, english, feature, fast):
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: {feature: True})
    with pytest.raises(InputError, match="int8 needs"):
        Trainer(Settings(encoder=tiny, precision="int8", fast=fast), english)
