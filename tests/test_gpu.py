"""The CPU is the oracle."""

import pytest
import torch

import scdag
from scdag import Settings
from scdag.evidence import Evidence
from scdag.heads import HEADS
from scdag.plus_training import PlusTrainer
from scdag.training import Trainer

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")
LEARNING = {"epochs": 25, "batch_size": 4, "lr_encoder": 5e-3, "lr_gazetteer": 1e-2, "lr_classifier": 1e-2}


@pytest.fixture
def make(tiny, english, gazetteer):
    def trainer(method, **changes):
        settings = Settings(encoder=tiny, method=method, **changes)
        if method == "plus":
            return PlusTrainer(settings, english, (), Evidence.fit(english, {}, gazetteer), False)
        return Trainer(settings, english, (), None if method == "base" else gazetteer, False)

    return trainer


def gradient(trainer):
    trainer.update = lambda *_: None
    trainer.stage_two_step(trainer.inputs.windows[:24], 0.5)
    whole = torch.cat(
        [w.grad.flatten().float().cpu() for w in trainer.optimizer.masters if w.grad is not None]
    )
    return whole / trainer.scaler.get_scale()


@pytest.mark.parametrize(("precision", "error"), [("fp32", 2e-3), ("bf16", 3e-2)])
@pytest.mark.parametrize("head", HEADS)
@pytest.mark.parametrize("method", ["base", "scdag", "plus"])
def test_a_step_has_the_cpus_gradient(make, method, head, precision, error):
    exact = gradient(make(method, head=head, dropout=0, device="cpu", precision="fp32"))
    found = gradient(make(method, head=head, dropout=0, device="cuda", precision=precision))
    assert (found - exact).norm() < error * exact.norm()


@pytest.mark.parametrize("accumulate", [1, 3])
def test_updates_over_many_shapes_of_batch_follow_the_cpus(make, accumulate):
    options = {"dropout": 0, "precision": "fp32", "epochs": 2, "batch_size": 6, "accumulate": accumulate}
    trainers = [make("plus", device=device, lr_encoder=3e-3, **options) for device in ("cpu", "cuda")]
    recordings = trainers[1].model.encoder.replayed.recordings
    for trainer in trainers:
        trainer.fit()
    exact, found = ([row["L4"] for row in trainer.log] for trainer in trainers)
    assert found == pytest.approx(exact, rel=5e-3)
    assert 1 < len(recordings) < len(found)


def test_each_replay_draws_its_own_dropout_and_reads_the_present_weights(make):
    trainer = make("base", precision="bf16")
    batch, encoder = trainer.labeller.batch(trainer.inputs.windows[:8], trainer.inputs), trainer.model.encoder
    encoder.train().model.embeddings.eval()

    def states(seed):
        torch.manual_seed(seed)
        with trainer.hardware.autocast():
            return encoder(batch.ids, batch.mask)

    first = states(0)
    assert [torch.equal(first, states(seed)) for seed in (1, 0)] == [False, True]
    encoder.model.encoder.layer[0].output.dense.weight.data *= 2
    assert not torch.equal(first, states(0))


@pytest.mark.parametrize("fast", [True, False])
@pytest.mark.parametrize("precision", ["fp32", "bf16", "fp16"])
@pytest.mark.parametrize(("method", "head"), [("scdag", "crf"), ("plus", "span")])
def test_what_a_gpu_learns_a_cpu_can_use(tiny, english, gazetteer, tmp_path, method, head, precision, fast):
    options = {"method": method, "head": head, "precision": precision, "fast": fast, "typos": 0, **LEARNING}
    tagger = scdag.train(english[:16], gazetteer=gazetteer, encoder=tiny, progress=False, **options)
    assert tagger.evaluate(english[:16]).micro_f1 > 0.8
    tagger.save(tmp_path / "model")
    on_gpu, on_cpu = (
        [sentence.tags for sentence in scdag.Tagger.load(tmp_path / "model", device, "fp32").tag(english)]
        for device in ("cuda", "cpu")
    )
    assert scdag.score(on_cpu, on_gpu).micro_f1 > 0.98
