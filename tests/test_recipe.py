import pytest

import scdag
from scdag import Gazetteer, Sentence, recipe
from scdag.augment import Slots
from scdag.ensemble import vote
from scdag.sources.sample import parse_marked
from scdag.tags import Span


def test_replacement_keeps_the_context_and_the_style():
    sentence = parse_marked("from [Oslo|City] to [the moon|Planet] today")
    gazetteer = Gazetteer.from_entries([("new york", "City"), ("दिल्ली", "City"), ("St. Louis", "City")])
    expected = parse_marked("from [New York|City] to [the moon|Planet] today")
    assert (
        Slots([sentence], gazetteer).fill([sentence, parse_marked("nothing here")] * 3, seed=0)
        == [expected] * 3
    )


def test_names_are_slotted_only_under_a_label_that_they_tend_to_fit():
    entries = [(name, label) for name in ("ann", "bob", "eve", "joe") for label in ("Artist", "Cleric")]
    sentences = [parse_marked(text) for text in ("[ann|Artist]", "[bob|Artist]", "[leo|Cleric]")]
    variants = Slots(sentences, Gazetteer.from_entries(entries)).fill(sentences * 20, seed=0)
    assert {variant.tags[0] for variant in variants} == {"B-Artist"}
    assert {variant.words[0] for variant in variants} == {"ann", "bob", "eve", "joe"}


def test_word_votes_give_valid_entities():
    # Word by word, these votes give O I-X.
    ballots = [[Span(0, 2, "X")]] * 3 + [[Span(1, 2, "Y")], [Span(1, 2, "X")], [], [Span(1, 2, "Z")]]
    [found, empty] = vote([[spans, []] for spans in ballots], [2, 0], ["X", "Y", "Z"])
    assert (found, empty) == ({Span(0, 2, "X"): pytest.approx(3 / 7)}, {})


def test_weights_decide_a_vote():
    ballots = [[[Span(0, 1, "X")]], [[Span(0, 1, "Y")]], [[Span(0, 1, "Y")]]]
    assert list(vote(ballots, [1], ["X", "Y"], [3, 1, 1])[0]) == [Span(0, 1, "X")]


@pytest.mark.parametrize(("method", "head"), [("integration", "crf"), ("plus", "span")])
def test_an_augmented_ensemble_saves_loads_and_predicts_like_one_model(
    tiny, english, gazetteer, tmp_path, method, head
):
    options = {"method": method, "head": head, "epochs": 6, "batch_size": 8, "progress": False}
    options |= {"lr_gazetteer": 2e-2, "lr_classifier": 2e-2}
    ensemble = scdag.train(english, encoder=tiny, gazetteer=gazetteer, augment=1, folds=3, **options)
    ensemble.save(tmp_path / "model")
    loaded, texts = scdag.Tagger.load(tmp_path / "model"), [" ".join(s.words) for s in english]
    assert loaded.predict(texts) == ensemble.predict(texts)
    assert loaded.evaluate(english).micro_f1 > 0.6
    assert len({str(member.logits([["oslo"]])) for member in loaded._members}) == 3
    loaded.add_names([("zzyzx", "Food")])
    assert all(member.gazetteer.find("zzyzx") for member in loaded._members)


@pytest.fixture
def trainers(monkeypatch):
    """What each trainer was given."""
    given = []

    class Spy(recipe.PlusTrainer):
        def fit(self, checkpoint=None):
            given.append(self)
            self.optimizer.finish()
            return self.labeller

    monkeypatch.setattr(recipe, "PlusTrainer", Spy)
    return given


def test_held_out_sentences_stay_out_of_training_and_cost_no_label(tiny, trainers):
    sentences = [Sentence([f"w{n}"], [f"B-rare{n}" if n < 100 else "B-common"]) for n in range(700)]
    names = [(f"w{n}", "thing") for n in range(700)]
    tagger = scdag.train(sentences, encoder=tiny, names=names, folds=2)
    held_out = {sentence.words[0] for sentence in tagger.held_out}
    assert 20 <= len(held_out) <= 35
    for trainer in trainers:
        assert len(trainer.labeller.labels) == 101
        assert not held_out & {sentence.words[0] for sentence in trainer.sentences}


def test_labels_that_train_lacks_are_reported(tiny, english, trainers):
    dev, entries = [Sentence(["mars"], ["B-Planet"])], [("oslo", "HumanSettlement"), ("nile", "River")]
    with pytest.warns(UserWarning, match="lacks") as caught:
        scdag.train(english, dev=dev, gazetteer=entries, encoder=tiny)
    assert [str(warning.message).split(": ")[1].split(";")[0] for warning in caught] == ["Planet", "River"]
