import copy
from dataclasses import replace

import pytest
import torch

import scdag
from scdag import InputError, Sentence, Settings, training
from scdag.heads import HEADS
from scdag.model import pull
from scdag.optimizer import AdamW
from scdag.training import Trainer


@pytest.fixture
def make(tiny, english, gazetteer):
    def trainer(sentences=english, held_out=(), **changes):
        usual = {"method": "scdag", "encoder": tiny, "epochs": 2, "adapt_epochs": 2, "precision": "fp32"}
        settings = Settings(**usual | changes)
        return Trainer(settings, sentences, held_out, gazetteer if settings.method != "base" else None, False)

    return trainer


def batch_of(trainer, *numbers):
    return trainer.labeller.batch([trainer.inputs.windows[number] for number in numbers], trainer.inputs)


def changed_parts(model, before):
    now = model.state_dict()
    return {name.split(".")[0] for name in now if not torch.equal(now[name], before[name])}


@pytest.mark.parametrize("precision", ["fp32", "bf16"])
def test_stage_one_leaves_the_encoder_unchanged_and_runs_it_once(make, precision):
    trainer, calls = make(adapt_epochs=6, precision=precision), []
    trainer.model.encoder.register_forward_hook(lambda *_: calls.append(1))
    before = copy.deepcopy(trainer.model.state_dict())
    trainer.stage_one()
    assert changed_parts(trainer.model, before) == {"gazetteer", "adaptation"}
    assert len(calls) == trainer.steps_an_epoch
    assert trainer.log[-1]["L1"] < trainer.log[0]["L1"] / 2


@pytest.mark.parametrize("term", ["L1", "L2"])
@pytest.mark.parametrize(("kept", "learner"), [(0, "semantic"), (1, "gazetteer")])
def test_each_kl_term_sends_gradient_to_one_side_only(make, monkeypatch, term, kept, learner):
    trainer, factors = make(), iter([kept == 0, kept == 1])
    monkeypatch.setattr("scdag.model.pull", lambda *pair: pull(*pair) * next(factors))
    batch = batch_of(trainer, 0, 1)
    trainer.model.gazetteer.train()
    trainer.adaptation_losses(trainer.model.encoder(batch.ids, batch.mask), batch)[term].backward()
    moved = [name for name, w in trainer.model.named_parameters() if w.grad is not None and w.grad.any()]
    sides = {"semantic": {"encoder", "semantic_tags"}, "gazetteer": {"gazetteer", "gazetteer_tags"}}
    assert {name.removeprefix("adaptation.").split(".")[0] for name in moved} == sides[learner]


def test_the_losses_are_equations_1_2_and_4(make):
    trainer = make(head="crf")
    model, batch = trainer.model, batch_of(trainer, 0, 1, 40)
    tags, losses = trainer.of_words(trainer.tags, batch), trainer.joint_losses(batch)
    s = torch.distributions.Categorical(
        logits=model.adaptation.semantic_tags(model.encoder(batch.ids, batch.mask))
    )
    g = torch.distributions.Categorical(logits=model.adaptation.gazetteer_tags(model.read_gold(batch, tags)))
    both = (torch.distributions.kl_divergence(g, s) + torch.distributions.kl_divergence(s, g)) / 67
    torch.testing.assert_close(losses["L1"], both[batch.mask].mean())
    torch.testing.assert_close(losses["L2"], both.flatten()[batch.firsts][tags > 0].mean())
    torch.testing.assert_close(losses["L4"], 100 * (losses["L1"] + losses["L2"]) + losses["L3"])


def test_a_batch_without_entities_has_no_entity_loss(make, english):
    trainer = make([Sentence(["the", "weather"], ["O", "O"]), *english])
    losses = trainer.joint_losses(batch_of(trainer, 0))
    assert losses["L2"] == 0 < losses["L1"]


def test_gold_tags_cannot_reach_a_prediction(make, trained, english):
    trainer, logits = make(), []
    trainer.model.head.register_forward_hook(lambda _, __, output: logits.append(output))
    first = trainer.joint_losses(batch_of(trainer, 0, 1))
    trainer.tags = trainer.targets = trainer.tags[::-1].copy()
    second = trainer.joint_losses(batch_of(trainer, 0, 1))
    assert torch.equal(*logits)
    assert first["L1"] != second["L1"]
    assert list(trained.tag(english)) == list(trained.tag(replace(s, tags=None) for s in english))


@pytest.mark.parametrize("head", HEADS)
@pytest.mark.parametrize("fusion", ["concat", "weighted"])
def test_a_batch_gives_what_its_sentences_give_alone(make, head, fusion):
    sentences = [
        Sentence(["in", "oslo"], ["O", "B-HumanSettlement"]),
        Sentence(["marie", "curie", "left", "warsaw", "."], ["B-Scientist", "I-Scientist", "O", "O", "O"]),
    ]
    trainer = make(sentences, head=head, fusion=fusion)
    together, short, long = (trainer.joint_losses(batch_of(trainer, *rows)) for rows in ((0, 1), (0,), (1,)))
    sizes = [len(window.ids) for window in trainer.inputs.windows]
    for term, (a, b) in {"L1": sizes, "L2": (1, 2), "L3": (1, 1) if head == "crf" else (2, 5)}.items():
        torch.testing.assert_close(together[term], (a * short[term] + b * long[term]) / (a + b))
    words, labeller = [sentence.words for sentence in sentences], trainer.labeller
    torch.testing.assert_close(labeller.logits(words), torch.cat([labeller.logits([one]) for one in words]))
    assert list(map(list, labeller.entities(words))) == [list(labeller.entities([one])[0]) for one in words]


def test_each_part_has_its_learning_rate(make):
    trainer = make(lr_encoder=0.1, lr_gazetteer=0.2, lr_classifier=0.3)
    rate = {weight: group["lr"] for group in trainer.optimizer.param_groups for weight in group["params"]}
    rates = {(name.split(".")[0], rate[w]) for name, w in trainer.model.named_parameters() if w in rate}
    assert rates == {("encoder", 0.1), ("gazetteer", 0.2), ("head", 0.3), ("adaptation", 0.3)}
    assert trainer.model.encoder.model.get_input_embeddings().weight not in rate
    stock = make(fast=False)
    assert set(stock.optimizer.masters) == set(stock.model.parameters())


@pytest.mark.parametrize("rounded", [False, True])
def test_the_optimizer_equals_torchs_adamw_with_clipping(rounded):
    torch.manual_seed(0)
    ours = [torch.nn.Parameter(torch.randn(9, 5)) for _ in range(2)]
    theirs = copy.deepcopy(ours)
    mine, stock = AdamW(dict.fromkeys(ours, 0.01), ours[:rounded]), torch.optim.AdamW(theirs, 0.01)
    for size in (5, 0.01, 1):
        for one, other in zip(ours, theirs):
            one.grad = (size * torch.randn(9, 5)).to(one.dtype)
            other.grad = one.grad.float().clone()
        torch.nn.utils.clip_grad_norm_(theirs, 1.0)
        mine.step()
        stock.step()
    torch.testing.assert_close(ours[0], theirs[0].to(ours[0].dtype), atol=0.02, rtol=0)
    mine.finish()
    torch.testing.assert_close(ours, theirs, atol=1e-4 if rounded else 1e-6, rtol=0)


def test_accumulation_gives_the_same_gradient(make, monkeypatch):
    monkeypatch.setattr(Trainer, "update", lambda *_: None)
    gradients = []
    for accumulate in (1, 3):
        trainer = make(accumulate=accumulate, dropout=0, method="integration", head="crf")
        trainer.stage_two_step(trainer.inputs.windows[:8], 0.5)
        gradients.append({name: w.grad for name, w in trainer.model.named_parameters()})
    torch.testing.assert_close(*gradients)


@pytest.mark.parametrize(("stop", "precision"), [(1, "bf16"), (2, "auto"), (5, "bf16")])
def test_an_interrupted_run_ends_exactly_like_a_whole_one(
    make, english, monkeypatch, tmp_path, stop, precision
):
    options = {"held_out": english[:9], "head": "crf", "epochs": 3, "tuned_epochs": 1, "precision": precision}
    whole, broken, resumed = (make(**options) for _ in range(3))
    whole.fit()
    monkeypatch.setattr(training, "CHECKPOINT_SECONDS", -1)

    def interrupt(*_):
        if broken.step == stop and broken.model.training:
            raise KeyboardInterrupt

    broken.model.encoder.register_forward_hook(interrupt)
    with pytest.raises(KeyboardInterrupt):
        broken.fit(tmp_path / "checkpoint")
    other = make(**options, seed=1)
    other.restore(tmp_path / "checkpoint")
    resumed.restore(tmp_path / "checkpoint")
    assert (other.step, resumed.step) == (0, stop)
    resumed.fit(tmp_path / "checkpoint")
    assert resumed.log == whole.log
    assert changed_parts(resumed.model, whole.model.state_dict()) == set()


@pytest.mark.parametrize(
    ("method", "head"), [("base", "softmax"), ("integration", "span"), ("scdag", "softmax")]
)
def test_each_method_learns_and_keeps_its_best_epoch(make, english, method, head):
    rates = {"lr_encoder": 5e-3, "lr_gazetteer": 1e-2, "lr_classifier": 1e-2}
    trainer = make(english[:16], english[:16], method=method, head=head, epochs=25, batch_size=4, **rates)
    trainer.fit()
    best = max(row["micro_f1"] for row in trainer.log if "micro_f1" in row)
    assert trainer.validate() == best > 0.8


@pytest.mark.parametrize("head", HEADS)
def test_rare_entities_do_not_drive_all_words_to_one_state(make, english, head):
    without = [Sentence(sentence.words, ["O"] * len(sentence.words)) for sentence in english]
    trainer = make(english[:6] + without[6:], method="base", head=head, epochs=20, lr_encoder=5e-3)
    batch = batch_of(trainer, *range(20))
    states = trainer.fit().model.encode(batch)[batch.mask]
    assert states.var(0).sum() > 0.3 * states.square().mean(0).sum()


def test_an_epoch_size_fixes_the_number_of_updates(make, english):
    assert {len(make(english * n, epoch_size=96).shuffled(0)) for n in (1, 5)} == {3}


def test_nothing_of_a_long_sentence_is_cut_off(make):
    sentence = Sentence(["the"] * 900 + ["oslo"], ["O"] * 900 + ["B-HumanSettlement"])
    trainer, targets = make([sentence], epochs=1, adapt_epochs=0, batch_size=3), []
    loss = trainer.model.head.loss
    trainer.model.head.loss = lambda *given: targets.extend(given[1].tolist()) or loss(*given)
    assert len(trainer.fit().logits([sentence.words])) == 901
    assert sorted(targets) == [0] * 900 + [1]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"epohcs": 1}, "unknown setting 'epohcs'; accepted: method"),
        ({"head": "CRF"}, "accepted: softmax, crf, span"),
        ({"epochs": "1.5"}, "whole number"),
        ({"epochs": 0}, "at least 1"),
        ({"lr_encoder": "nan"}, "must be a number"),
        ({"fast": "perhaps"}, "true or false"),
        ({"method": "scdag"}, "needs a names table"),
        ({"augment": 1}, "needs a names table"),
        ({"folds": 0}, "folds must be from 1"),
        ({"dev": [Sentence(["a"], [f"B-{n}"]) for n in range(501)]}, "501 entity labels"),
        ({"method": "base", "names": []}, "uses no names"),
        ({"method": "scdag", "names": [("nowhere", "city")]}, "no type of the names table"),
        ({"gazetteer": [("oslo", "city")]}, "lacks: city; accepted: Athlete"),
        ({"dev": [Sentence(["a"])]}, "dev sentence 1 has no tags"),
        ({"encoder": "./no/such/folder"}, "cannot load the encoder"),
    ],
)
def test_mistakes_are_refused_before_training(english, options, message):
    with pytest.raises(InputError, match=message):
        scdag.train(english, **options)


def test_settings_given_as_text_are_converted():
    assert Settings(fast="false", lr_encoder="2e-5", epochs="3") == Settings(
        fast=False, lr_encoder=2e-5, epochs=3
    )
