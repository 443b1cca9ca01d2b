import itertools
import json
import math
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from scdag.arrays import code_points, text_of
from scdag.lexnorm import Post, score
from scdag.lexnorm.alignment import align
from scdag.lexnorm.decoder import COPY, decode
from scdag.lexnorm.mert import line_search
from scdag.lexnorm.ngram import END, START, LanguageModel, read
from scdag.lexnorm.phrases import OPTIONS, PhraseTable
from scdag.lexnorm.smt import UNTUNED, Translator, language_model, tune
from scdag.lexnorm.trie import child
from scdag.sources.sample import sample_posts

TEXT = st.text("abc", max_size=12)


@given(st.lists(TEXT, min_size=1, max_size=20), st.text("abcz", max_size=12), st.integers(1, 10))
def test_the_language_model_sums_to_one_after_any_text(texts, context, order):
    model = LanguageModel.train(texts, order)
    state = read(*model, 0, np.array([START, *map(ord, context)]))[1]
    symbols = [*map(ord, {*"".join(texts), "?"}), END]  # one stands for all that are unknown
    assert sum(math.exp(read(*model, state, np.array([x]))[0]) for x in symbols) == pytest.approx(1, abs=1e-5)


def test_the_language_model_agrees_with_kenlm():
    """kenlm.py made the file, with KenLM 0.3.0."""
    for case in json.loads((Path(__file__).parent / "kenlm.json").read_text(encoding="utf-8")):
        model = LanguageModel.train(case["train"], case["order"])
        assert {text: model.score(text) / math.log(10) for text in case["log10"]} == pytest.approx(
            case["log10"], abs=1e-3
        )


@given(st.dictionaries(st.tuples(st.text("abç", min_size=1, max_size=6), st.text("abç ")), st.just(1)))
def test_an_alignment_spells_out_the_gold(pairs):
    for (raw, gold), outputs in align(pairs).items():
        assert (len(outputs), "".join(outputs)) == (len(raw) + 1, gold)


def test_like_letters_are_aligned():
    pairs = {("cokk", "çok"): 1, ("u", "you"): 1}
    assert align(pairs) == {("cokk", "çok"): ["ç", "o", "k", "", ""], ("u", "you"): ["you", ""]}


def options_of(table, phrase):
    node = 0
    for letter in phrase:
        if not (node := child(table.rows, node, ord(letter))):
            return []
    found = slice(*table.rows[node : node + 2, OPTIONS])
    return [
        (text_of(table.targets[start:end]), changed, features)
        for (start, end, changed), features in zip(table.options[found], table.features[found])
    ]


ALIGNED = st.lists(
    st.lists(st.tuples(st.sampled_from("ab"), st.sampled_from(["a", "b", "", "ab"])), min_size=1, max_size=4),
    min_size=1,
    max_size=4,
)


def table_of(lines):
    outputs = [output for line in lines for _, output in line]
    return PhraseTable.extract(["".join(letter for letter, _ in line) for line in lines], outputs)


@given(ALIGNED)
def test_phrase_probabilities_equal_counting(lines):
    runs = (line[a:b] for line in lines for a, b in itertools.combinations(range(len(line) + 1), 2))
    counts, table = Counter(tuple(map("".join, zip(*run))) for run in runs), table_of(lines)
    for (source, target), count in counts.items():
        [features] = [features for text, _, features in options_of(table, source) if text == target]
        totals = [sum(n for pair, n in counts.items() if pair[k] == (source, target)[k]) for k in (0, 1)]
        assert np.exp(features[:2]) == pytest.approx(count / np.array(totals), rel=1e-4)


def derivations(table, source, fixed):
    if not source:
        yield "", np.zeros(len(COPY))
    for length in range(1, len(source) + 1):
        options = options_of(table, source[:length])
        if length == 1 and all(changed for _, changed, _ in options):
            options.append((source[0], 0, np.array(COPY)))
        for target, changed, features in options:
            if not any(lock and changed >> place & 1 for place, lock in enumerate(fixed[:length])):
                for rest, sums in derivations(table, source[length:], fixed[length:]):
                    yield target + rest, features + sums


@given(ALIGNED, st.lists(st.tuples(st.sampled_from("abz"), st.booleans()), min_size=1, max_size=5), TEXT)
def test_the_decoder_equals_exhaustive_search(lines, marked, clean):
    table, source, fixed = table_of(lines), "".join(c for c, _ in marked), [lock for _, lock in marked]
    own = LanguageModel.train(["".join(output for _, output in line) for line in lines], 3)
    models, best = (own, LanguageModel.train([clean])), {}
    for output, sums in derivations(table, source, fixed):
        total = np.append(sums, [model.score(output) for model in models]) @ UNTUNED
        best[output] = max(total, best.get(output, -math.inf))
    found = decode(code_points(source), np.array(fixed), table, models, UNTUNED, 10**6, math.inf, 5)
    totals = [sums @ UNTUNED for _, sums in found]
    assert totals == pytest.approx(sorted(best.values(), reverse=True)[:5], abs=1e-4)
    assert totals == pytest.approx([best[text_of(output)] for output, _ in found], abs=1e-4)


@given(st.integers(0, 1000))
def test_the_line_search_is_at_least_as_good_as_a_fine_grid(seed):
    rng = np.random.default_rng(seed)
    (scores, slopes), errors = rng.normal(size=(2, 6, 5)), rng.integers(5, size=(6, 5))

    def total(step):
        return errors[np.arange(6), (scores + step * slopes).argmax(1)].sum()

    step = line_search(scores.ravel(), slopes.ravel(), errors.ravel(), np.arange(0, 31, 5), -1.0, 1.0)
    assert total(step) <= min(map(total, np.linspace(-0.999, 0.999, 301)))


@pytest.fixture(scope="module")
def translator():
    return Translator.train(sample_posts())


def test_tuning_lowers_the_error():
    posts = sample_posts()
    kept, held = posts[::2], posts[1::2]
    untuned = Translator.train(kept, language_model(post.gold for post in kept), weights=UNTUNED)
    tuned = replace(untuned, weights=tune([(untuned, post) for post in held]))
    before, after = (score(held, [one.translate(post.raw) for post in held]).err for one in (untuned, tuned))
    assert after > max(before, 0)


TOKENS = st.sampled_from(["u", "r", "dont", "gonna", "sooo", "_", "|", "www.u.com", "😀", "हिन्दी"])


@given(st.lists(st.tuples(TOKENS, st.booleans()), max_size=8))
def test_the_decoder_never_changes_a_constrained_token(translator, marked):
    tokens, fixed = [token for token, _ in marked], [lock for _, lock in marked]
    for forms, _ in translator.candidates(tokens, 20, fixed, margin=10.0):
        kept = [lock or token.startswith("www.") for token, lock in marked]
        assert len(forms) == len(tokens)
        assert [*itertools.compress(forms, kept)] == [*itertools.compress(tokens, kept)]


def test_splits_and_merges_are_learned_from_a_tiny_corpus():
    posts = [Post(["a", "b"], ["ab", ""]), Post(["cd"], ["c d"])] * 3
    assert Translator.train(posts).translate(["cd", "a", "b"]) == ["c d", "ab", ""]
