import gzip
import json
import math
import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st

from scdag import InputError, Tagger
from scdag.lexnorm import Normalizer, Post, read_norm, score, write_norm
from scdag.lexnorm.backtranslation import back_translate, filters
from scdag.lexnorm.casing import Casing
from scdag.lexnorm.corpus import invert, split
from scdag.lexnorm.faithful import constrained
from scdag.lexnorm.neural import REDUCED, NeuralNormalizer, one_for_each
from scdag.lexnorm.scoring import most_frequent_replacement
from scdag.lexnorm.smt import Translator
from scdag.lexnorm.tokens import rewrite, tokenize
from scdag.sources.sample import SAMPLE_CLEAN_TEXT, sample_posts

POSTS = sample_posts()
FILE = "some\tsomething\nthing\t\ngonna\tgoing to\n\n#1\t#1\n\n"
READ = [Post(["some", "thing", "gonna"], ["something", "", "going to"]), Post(["#1"], ["#1"])]


@pytest.mark.parametrize(
    "content",
    [
        FILE,
        FILE.strip(),
        FILE.replace(" ", "\xa0"),
        "\ufeff" + FILE.replace("\n", "\r\n"),
        FILE.replace("\t\n", "\n"),
        FILE.replace("\n", "\t\n"),
        FILE.replace("\n\n", "\n \n\n"),
    ],
)
def test_a_file_as_editors_save_it(write, content):
    assert read_norm(write(content)) == READ


def test_splits_and_merges_are_written_back(tmp_path):
    write_norm(READ, tmp_path / "a.norm.gz")
    assert gzip.decompress((tmp_path / "a.norm.gz").read_bytes()).decode() == FILE
    assert invert(READ[0]) == Post(["something", "going", "to"], ["some thing", "gonna", ""])
    assert [invert(invert(post)) for post in POSTS] == POSTS


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a\ta\nb\tb\tc\n", "a.norm:2: expected a token"),
        ("a\ta\n\nu you\n", "a.norm:3: expected a token"),
        ("a\ta\n\tb\n", "a.norm:2: expected a token"),
        ("\na\nb\n", "a.norm:2: no gold"),
        ("", "a.norm:1: no posts"),
        ("a\t" + "b" * 30_000, "a.norm:1: a token may have at most"),
    ],
    ids=range(6),
)
def test_a_malformed_file_is_refused_with_its_line(write, content, message):
    with pytest.raises(InputError, match=message):
        read_norm(write(content, "a.norm"))


def test_scores():
    post = Post(["u", "r", "ok", "so"], ["you", "are", "ok", "so"])
    assert score([post], [["you", "are", "OK", "so"]]).as_dict() == {
        "tokens": 4, "accuracy": 0.75, "leave_as_is": 0.5, "err": 0.5,
    }  # fmt: skip
    assert "ERR: undefined" in str(score([Post(["a"], ["a"])], [["b"]]))


def test_the_split_depends_on_the_text_alone():
    kept, held = split(POSTS)
    assert (len(kept) + len(held), len(held)) == (len(POSTS), math.ceil(len(POSTS) / 10))
    assert split(POSTS[::-1])[1] == held[::-1]


@pytest.mark.parametrize(
    ("lang", "raw", "gold", "kind"),
    [
        ("tr", "izmir", "İzmir", "capitalize"),
        ("tr", "IŞIK", "ışık", "lowercase"),
        ("tr", "bir", "BİR", "uppercase"),
        ("tr", "izmir", "Izmir", "modify"),
        ("de", "ich", "Ich", "capitalize"),
        ("de", "straße", "STRASSE", "uppercase"),
        ("de", "Straße", "straße", "lowercase"),
        ("de", "strasse", "Straße", "modify"),
    ],
)
def test_case_follows_the_language(lang, raw, gold, kind):
    assert Casing.of(lang).kind(raw, gold) == kind


@given(st.text())
def test_text_that_needs_no_change_comes_back_as_it_was(text):
    assert rewrite(text, tokenize(text)) == text


@pytest.fixture(scope="module")
def translator():
    return Translator.train(POSTS)


def test_rules_change_case_and_only_modify_reaches_the_decoder(translator):
    kinds = ["modify", "none", "uppercase"]
    assert constrained(translator, Casing(), ["u"] * 3, kinds) == ["you", "u", "U"]


def test_each_filter_rejects_its_kind_of_line(translator):
    tests = filters(translator, "en", lowercase=False)
    lines = {
        "we will see you at the station": None,
        "too short": "5 to 25 words",
        "we will see <i>you</i> at the station": "no HTML tag",
        "we will see you in Москва": "Latin script",
        "we will see youAt the station": "no capital after a small letter",
        "wir sehen uns morgen früh am Bahnhof": "the language, by langid",
        "we will see u at the station": "unchanged by the forward model",
    }
    assert {x: next((name for name, test in tests.items() if not test(x)), None) for x in lines} == lines


def test_back_translations_are_noisy_versions_of_clean_lines(translator):
    lines = SAMPLE_CLEAN_TEXT.read_text(encoding="utf-8").splitlines()
    synthetic, rejected = back_translate(POSTS, translator, lines, "en")
    assert len(synthetic) + rejected.total() == len(lines) < 3 * len(synthetic)
    clean = {" ".join(tokenize(line.lower())) for line in lines}
    assert all(p.raw != p.gold and " ".join(filter(None, p.gold)).lower() in clean for p in synthetic)


@pytest.mark.parametrize("architecture", ["C-RNN", "C-TRF"])
def test_the_neural_models_learn(architecture):
    posts = [Post(["u", "ok"], ["you", "ok"]), Post(["ok"], ["ok"])] * 9
    model = NeuralNormalizer(architecture, REDUCED._replace(steps=60), posts).fit()
    assert model.normalize([["u", "ok"], [], ["ok"]]) == [["you", "ok"], [], ["ok"]]
    assert one_for_each(["u", "go", "b", "c"], ["you", "go", "x"]) == ["you", "go", "b", "c"]


def test_a_new_language_without_clean_text_beats_most_frequent_replacement():
    letters = str.maketrans("abcdefghijklmnopqrstuvwxyz", "абвгдежзийклмнопрстуфхцчшщ")
    sides = ([[token.translate(letters) for token in side] for side in (p.raw, p.gold)] for p in POSTS)
    train, test = split([Post(*pair) for pair in sides], 3)
    baseline = score(test, most_frequent_replacement(train, [post.raw for post in test]))
    assert Normalizer.train(train, tagger=False).evaluate(test).err > baseline.err > 0


@pytest.fixture(scope="module", params=["plus", "hel-lju"])
def normalizer(request, tiny):
    options = {"encoder": tiny, "epochs": 12, "lr_encoder": 3e-3, "lr_classifier": 1e-2, "progress": False}
    return Normalizer.train(POSTS, lang="en", clean_text=SAMPLE_CLEAN_TEXT, method=request.param, **options)


@pytest.fixture(scope="module")
def stored(normalizer, tmp_path_factory):
    normalizer.save(folder := tmp_path_factory.mktemp("normalizers") / "saved")
    return folder


def test_tokens_and_raw_text(normalizer):
    assert normalizer.normalize(["i", "dont", "know", "u"]) == ["i", "don't", "know", "you"]
    assert normalizer.normalize(" i  dont know u!\nwww.u.com/u") == " i  don't know you!\nwww.u.com/u"
    assert list(normalizer.stream(["", [], " "])) == ["", [], " "]


def test_odd_tokens_are_carried_through(normalizer):
    odd = ["_", "|", "<", "&", "[]", "(((", "😀", "हिन्दी", "Привет", "\u200b"]
    assert normalizer.normalize(odd) == odd
    assert [len(normalizer.normalize(post)) for post in (["x" * 720], ["u", "know"] * 450)] == [1, 900]


def test_a_saved_normalizer_is_the_same_and_holds_no_pickle_or_path(normalizer, stored, tiny):
    raw = [post.raw for post in POSTS]
    assert list(Normalizer.load(stored).stream(raw)) == list(normalizer.stream(raw))
    files = [path for path in stored.rglob("*") if path.is_file()]
    assert {path.suffix for path in files} == {".json", ".safetensors", ".npz", ".md"}
    assert not any(tiny.encode() in path.read_bytes() for path in files)


def test_saved_normalizers_follow_the_rules_of_saved_taggers(normalizer, stored, saved, tmp_path):
    copied = shutil.copytree(stored, tmp_path / "copy")
    (copied / "tables.npz").write_bytes(b"")
    for mistake, message in [
        (lambda: normalizer.save(copied), "already holds a normalizer"),
        (lambda: normalizer.save(saved, overwrite=True), "not a saved normalizer"),
        (lambda: Normalizer.load(copied), r"damaged: tables\.npz"),
        (lambda: Tagger.load(stored), "not a saved model"),
    ]:
        with pytest.raises(InputError, match=message):
            mistake()


@pytest.mark.parametrize(
    ("posts", "options", "message"),
    [
        (POSTS[:3], {}, "at least 10 different posts"),
        ([Post(post.raw, post.raw) for post in POSTS], {}, "nothing to learn"),
        ([Post(["u"])], {}, "post 1 has no gold"),
        (POSTS, {"lang": "English"}, "a code such as"),
        (POSTS, {"method": "smt"}, "accepted: plus, hel-lju"),
        (POSTS, {"epohcs": 1}, "unknown setting"),
    ],
)
def test_mistakes_are_refused_before_training(posts, options, message):
    with pytest.raises(InputError, match=message):
        Normalizer.train(posts, **options)


def test_the_three_commands(cli, write, tmp_path):
    write_norm(POSTS, gold := tmp_path / "gold.norm")
    cli("lexnorm", "train", gold, "--out", tmp_path / "model", "--no-tagger")
    predicted = write(cli("lexnorm", "predict", tmp_path / "model", gold), "predicted.norm")
    assert json.loads(cli("lexnorm", "evaluate", gold, predicted, "--json"))["err"] > 0.8
    assert cli("lexnorm", "predict", tmp_path / "model", write("i know u\n\n", "a.txt")) == "i know you\n\n"
    message = cli("lexnorm", "evaluate", write(FILE), write(FILE.replace("gonna", "x"), "b.norm"), status=2)
    assert "b.norm:3: this row's token is not that of" in message
