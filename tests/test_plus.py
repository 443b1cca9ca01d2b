import random
from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

import scdag
from scdag import Sentence, Settings, training
from scdag.arrays import load_arrays, save_arrays
from scdag.construction import NamesTable
from scdag.corpus import labels_of
from scdag.evidence import BLOCKS, LABELS, MENTIONS, PARTS, TYPES, Evidence, fold_of
from scdag.noise import mistype, with_typos
from scdag.plus_training import PlusTrainer
from scdag.sources.sample import parse_marked, sample_names
from scdag.tags import tag_names
from scdag.tally import NO_FOLD, Tally, mix
from scdag.typed_names import Matches, TypedNames

NAMES = NamesTable(sample_names("en")).names_of


def likeliest(evidence, text, block):
    """For each word, the tag that one block of evidence favours."""
    rows = evidence.features([text.split()], evidence.labels).reshape(len(text.split()), len(BLOCKS), -1)
    return [tag_names(evidence.labels)[row.argmax()] if row.any() else "-" for row in rows[:, block]]


@pytest.mark.parametrize("number", range(0, 60, 6))
def test_a_training_sentences_features_never_depend_on_its_own_labels(tiny, english, gazetteer, number):
    corpus, labels, rng = [*english, english[number]], labels_of(english), random.Random(number)
    words, seen = english[number].words, []
    for tags in (
        english[number].tags,
        ["O"] * len(words),
        [f"B-{rng.choice(labels)}" for _ in words],
        [f"B-{labels[0]}"] + [f"I-{labels[0]}"] * (len(words) - 1),
    ):
        corpus[number] = corpus[-1] = Sentence(words, tags)  # its twin must not give it away either
        evidence = Evidence.fit(corpus, NAMES, gazetteer)
        trainer = PlusTrainer(Settings("plus", encoder=tiny, typos=0.2), corpus, (), evidence, False)
        seen.append(trainer.inputs.features[-len(words) :])
    assert seen[0].any()
    assert all(np.array_equal(seen[0], other) for other in seen)


def test_a_variant_stays_in_its_originals_fold(english):
    noisy = with_typos(english, 1, 1, seed=0)
    assert [*map(fold_of, with_typos(noisy, 1, 1, seed=1))] == [*map(fold_of, english)]
    assert len({*map(fold_of, english)}) > 5


def test_what_each_kind_of_evidence_knows():
    cities, stations = ["bergen", "lisbon", "vienna", "warsaw"], ["alder", "birch", "cedar", "maple"]
    corpus = [
        parse_marked(f"in [{city}|City] near [{s} station|Station]") for city, s in zip(cities, stations)
    ]
    names = [(city, "Q515") for city in [*cities, "trondheim"]] + [(f"{s} station", "Q5") for s in stations]
    evidence = Evidence.fit(corpus, NamesTable(names).names_of)
    assert likeliest(evidence, "to trondheim", TYPES) == ["-", "B-City"]
    assert likeliest(evidence, "to trondhiem", LABELS) == ["-", "B-City"]
    assert likeliest(evidence, "willow station", PARTS) == ["-", "I-Station"]
    assert likeliest(evidence, "Cedar Station, trondheim", MENTIONS) == ["B-Station", "I-Station", "-"]


@pytest.fixture
def people():
    known = ["ann lee", "joe roy", "eva diaz", "max weber"]
    corpus = [parse_marked(f"we met [{name}|Person]") for name in known]
    return Evidence.fit(corpus, NamesTable([(name, "Q5") for name in [*known, "ibn sina"]]).names_of)


def test_a_name_with_a_mistyped_short_word_still_matches_after_saving(people, tmp_path):
    people.save(tmp_path / "evidence.npz")
    for evidence in (people, Evidence.load(tmp_path / "evidence.npz", None)):
        assert likeliest(evidence, "met Ibg Sina,", TYPES) == ["-", "B-Person", "I-Person"]
        assert likeliest(evidence, "met ann lww", MENTIONS) == ["-", "-", "-"]
        assert likeliest(evidence, "met ann lew", MENTIONS) == ["-", "B-Person", "I-Person"]


def test_evidence_of_format_1_opens(people, tmp_path):
    people.save(path := tmp_path / "evidence.npz")
    header, arrays = load_arrays(path, "evidence file", 2)
    older = {"format": 1, "vocabulary": [word for word in header["vocabulary"] if len(word) > 3]}
    del header["trusted"], arrays["pairs"]
    save_arrays(path, header | older, arrays)
    for text in ("ibn sina", "max webre"):
        assert likeliest(Evidence.load(path, None), text, TYPES) == ["B-Person", "I-Person"]


def test_no_match_crosses_a_sentence(english):
    evidence, labels = Evidence.fit(english, NAMES), labels_of(english)
    apart = [evidence.features([words], labels) for words in (["marie"], [], ["curie"])]
    assert np.array_equal(evidence.features([["marie"], [], ["curie"]], labels), np.vstack(apart))


@given(st.lists(st.tuples(*[st.integers(0, 2)] * 3), min_size=1), st.sampled_from([0, 1, NO_FOLD]))
def test_the_tally_equals_counting(rows, fold):
    keys, tags, folds = np.array(rows).T
    out = np.zeros((3, 3), np.uint8)
    Tally.of(mix(keys), tags, folds).write(np.arange(3), mix(np.arange(3)), np.full(3, fold), 2.0, out)
    counts = np.zeros((3, 3))
    np.add.at(counts, (keys, tags), folds != fold)
    assert np.array_equal(out, (255 * np.sqrt(counts / (counts.sum(1)[:, None] + 2))).astype(np.uint8))


def test_the_keys_that_saved_models_hold_stay_as_they_are():
    key = 1
    for part in (3, 2**40):
        key = (key ^ part) * 0x9E3779B97F4A7C15 % 2**64
        key ^= key >> 29
    assert mix(3, 2**40).tolist() == [key]


PHRASES = st.lists(st.sampled_from("abc"), min_size=1, max_size=3)


@given(st.lists(st.tuples(PHRASES, st.sampled_from("xyz"))), st.lists(st.sampled_from("abc")))
def test_typed_matches_equal_brute_force(entries, words):
    names_of = NamesTable([("unused", "w"), *((" ".join(name), kind) for name, kind in entries)]).names_of
    found = TypedNames.build(names_of).match(words)
    expected = {
        (start, start + len(name), sorted(names_of).index(kind))
        for name, kind in entries
        for start in range(len(words))
        if words[start : start + len(name)] == name
    }
    assert sorted(zip(*found)) == sorted(expected)
    spans = [match[:2] for match in zip(*found)]
    outermost = [not any(c <= a and b <= d and (a, b) != (c, d) for c, d in spans) for a, b in spans]
    assert Matches(*found).outermost().tolist() == outermost


@given(st.text(min_size=1, max_size=8), st.integers())
def test_a_typing_error_is_one_slip(word, seed):
    slipped = mistype(word, random.Random(seed))
    assert slipped
    assert abs(len(slipped) - len(word)) <= 1
    assert len(slipped.split()) == len(word.split())


def test_noise_is_seeded_and_spares_what_it_should(english):
    noisy = with_typos(english, 1, 0, seed=0)
    assert noisy == with_typos(english, 1, 0, seed=0) != with_typos(english, 1, 0, seed=1)
    rows = [row for a, b in zip(english, noisy) for row in zip(a.words, b.words, a.tags, strict=True)]
    assert {tag == "O" for old, new, tag in rows if old != new} == {False}


def test_it_needs_no_names_and_takes_new_ones_without_retraining(tiny, english, tmp_path):
    options = {"epochs": 25, "batch_size": 8, "lr_encoder": 3e-3, "lr_classifier": 1e-2, "progress": False}
    scdag.train(english, encoder=tiny, **options).save(tmp_path / "model")
    tagger, text = scdag.Tagger.load(tmp_path / "model"), "it rains often in zzyzx ."
    assert (tagger.settings.method, tagger.gazetteer) == ("plus", None)
    assert tagger.evaluate(english).micro_f1 > 0.8
    assert all(guess.score < 0.7 for guess in tagger.predict([text])[0])
    tagger.add_names([("zzyzx", "HumanSettlement")])
    [[entity]] = tagger.predict([text])
    assert (entity[:2], entity.score > 0.9) == (("zzyzx", "HumanSettlement"), True)


def test_known_mentions_start_trusted_only_where_training_has_few(tiny, english):
    copies = [Sentence([*s.words, str(n)], [*s.tags, "O"]) for s in english for n in range(20)]
    few, many = (
        PlusTrainer(
            Settings("plus", encoder=tiny), some, (), Evidence.fit(some, {}), False
        ).model.trust.weight
        for some in (english, copies)
    )
    assert few.max() > 5 * many.max() > 0


def test_a_resumed_run_sees_the_same_noise(tiny, english, monkeypatch, tmp_path):
    settings, evidence = Settings("plus", encoder=tiny, epochs=3), Evidence.fit(english, NAMES)
    monkeypatch.setattr(training, "CHECKPOINT_SECONDS", -1)
    whole, resumed, other = (
        PlusTrainer(some, english, (), evidence, False)
        for some in (settings, settings, replace(settings, hide=0))
    )
    words = [sentence.words for sentence in english]
    first, second = (trainer.fit(tmp_path / "checkpoint").logits(words) for trainer in (whole, resumed))
    assert torch.equal(first, second)  # the second took only the last step
    assert other.inputs.features.sum() > other.prepare(0).features.sum() * 0.99 > whole.inputs.features.sum()
