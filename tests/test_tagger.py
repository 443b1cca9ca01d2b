import itertools
import json
import shutil
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

import scdag
from scdag import InputError, Sentence, Tagger, segment, storage, tagger
from scdag.display import highlight
from scdag.folders import TAGGER
from scdag.segment import Conventions
from scdag.text import Entity

TEXT = "Marie Curie left Warsaw to study in Paris."
FOUND = [
    ("Marie Curie", "Scientist", 0, 11),
    ("Warsaw", "HumanSettlement", 17, 23),
    ("Paris", "HumanSettlement", 36, 41),
]


def test_cased_text_with_punctuation(trained):
    [entities] = trained.predict([TEXT])
    assert [entity[:4] for entity in entities] == FOUND
    assert all(0.5 < entity.score <= 1 for entity in entities)
    assert entities[0].names == ("Marie Curie",)


def test_empty_texts_and_invisible_words(trained):
    assert trained.predict([]) == []
    assert trained.predict(["", "   ", TEXT, "\u200b"]) == [[], [], *trained.predict([TEXT]), []]
    sentences = [Sentence(["in", "\u200b", "paris"]), Sentence([]), Sentence(["paris"])]
    assert [len(sentence.tags) for sentence in trained.tag(sentences)] == [3, 0, 1]


@given(st.text(max_size=40))
def test_offsets_point_into_the_text_as_given(trained, noise):
    text = unicodedata.normalize("NFD", f"İ ö {noise} {TEXT}")
    [entities] = trained.predict([text])
    assert all(entity.text == text[entity.start : entity.end] != "" for entity in entities)
    assert all(a.end <= b.start for a, b in itertools.pairwise(entities))


def test_a_name_is_found_once_wherever_windows_and_segments_end(tiny, monkeypatch):
    def sentence(before, after):
        return Sentence(
            ["the"] * before + ["new", "york"] + ["the"] * after,
            ["O"] * before + ["B-X", "I-X"] + ["O"] * after,
        )

    corpus = [sentence(before, 124 - before) for before in range(0, 125, 4)]
    options = {"epochs": 15, "batch_size": 4, "lr_encoder": 3e-3, "lr_classifier": 1e-2, "progress": False}
    model = scdag.train(corpus, encoder=tiny, gazetteer=[("new york", "X")], method="integration", **options)
    monkeypatch.setattr(segment, "_LONGEST", 300)
    monkeypatch.setattr(tagger, "_CHUNK", 700)
    counts = [*range(100, 130), *range(230, 240), *range(296, 302), 900]
    results = model.predict(["the " * count + "New York" + " the" * 200 for count in counts])
    assert [[(e.text, e.start) for e in found] for found in results] == [
        [("New York", 4 * n)] for n in counts
    ]


def test_streaming_reads_only_as_far_as_it_must(trained, monkeypatch):
    monkeypatch.setattr(tagger, "_CHUNK", 50)
    assert list(itertools.islice(trained.stream(itertools.repeat(TEXT)), 20)) == trained.predict([TEXT]) * 20


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('He saw "St. Louis", (again).', 'He saw " St. Louis " , ( again ) .'),
        ("J. R. Ewing's U.S. e-mail: 3,000.5 a/b...", "J. R. Ewing 's U.S. e-mail : 3,000.5 a / b . . ."),
        ("去上海3天。", "去 上 海 3 天 。"),
        ("हिन्दी, कोरिया।", "हिन्दी , कोरिया ।"),
    ],
)
def test_words_of_raw_text(text, words):
    conventions = Conventions.of([Sentence(["st.", "louis", "st.", "again", "."])])
    assert " ".join(text[start:end] for start, end in conventions.words(text)) == words


@pytest.mark.parametrize(
    "sentences",
    [
        [
            "We met in Vienna.",
            "It was 1999.",
            "Prof. Curie of Yahoo! Japan came on the 3. Mai too.",
            "But why?",
            "No",
        ],
        ["they ate apples.", "we saw mt. fuji"],
        ["यह घर है।", "北京。", "A title\n\n", "New\nYork"],
    ],
)
def test_sentences_of_raw_text(sentences):
    text = " ".join(sentences)
    parts = Conventions(False, frozenset()).segments(text)
    assert [text[part.places[0][0] : part.places[-1][1]] for part in parts] == [s.strip() for s in sentences]


def test_case_is_kept_only_for_a_cased_corpus():
    assert Conventions.of([Sentence(["in", "Oslo"])]).spell(["Oslo"]) == ["Oslo"]
    assert Conventions.of([Sentence(["in", "oslo"])]).spell(["Oslo"]) == ["oslo"]


def test_html_shows_markup_as_text(trained):
    page = trained.predict([f"<script>alert(1)</script> {TEXT}"])._repr_html_()
    assert "<script>" not in page
    assert "&lt;" in page
    assert "<mark" in page
    assert "<i>" not in highlight("<i>", [Entity("<i>", "<i>", 0, 3)])


def test_html_runs_in_the_direction_of_most_words():
    assert 'dir="rtl"' in highlight("BBC Persian در لندن است", [])
    assert 'dir="ltr"' in highlight("حافظ was born in Shiraz", [])


def test_names_change_without_retraining(saved):
    model, text = Tagger.load(saved), "it rains often in zzyzx ."
    model.add_names([("Zzyzx", "HumanSettlement")])
    assert [(e.text, e.label, e.names) for e in model.predict([text])[0]] == [
        ("zzyzx", "HumanSettlement", ("zzyzx",))
    ]
    assert model.gazetteer.find("marie curie")
    with pytest.warns(UserWarning, match="lacks: Planet"):
        model.gazetteer = [("oslo", "HumanSettlement"), ("mars", "Planet")]
    assert not model.gazetteer.find("marie curie zzyzx")


def test_one_text_is_not_taken_for_a_list(trained):
    with pytest.raises(InputError, match=r"predict\(\[text\]\)"):
        trained.predict(TEXT)


def test_a_saved_model_is_the_same_model(trained, saved, english, tiny):
    texts = [" ".join(sentence.words) for sentence in english]
    assert Tagger.load(saved).predict(texts) == trained.predict(texts)
    assert [entity[:4] for entity in Tagger.load(saved, precision="fp32").predict([TEXT])[0]] == FOUND
    files = [path for path in saved.rglob("*") if path.is_file()]
    assert {path.suffix for path in files} == {".json", ".safetensors", ".npz", ".md"}
    assert not any(tiny.encode() in path.read_bytes() for path in files)


@pytest.fixture
def copied(saved, tmp_path):
    return shutil.copytree(saved, tmp_path / "model")


def test_nothing_is_overwritten_unasked(trained, copied, write):
    with pytest.raises(InputError, match="already holds a model"):
        trained.save(copied)
    trained.save(copied, overwrite=True)
    with pytest.raises(InputError, match="not a saved model"):
        trained.save(write("mine", "notes/a.txt").parent, overwrite=True)
    write("mine", "model/notes.txt")
    with pytest.raises(InputError, match=r"also holds notes\.txt"):
        trained.save(copied, overwrite=True)


def test_a_failed_save_leaves_the_last_good_model(trained, copied, monkeypatch):
    def full_disk(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(storage, "save_file", full_disk)
    with pytest.raises(OSError, match="No space"):
        trained.save(copied, overwrite=True)
    assert list(copied.parent.iterdir()) == [copied]
    assert Tagger.load(copied).predict([TEXT]) == trained.predict([TEXT])


@pytest.mark.parametrize("name", ["scdag.json", "member-1/head.safetensors", "gazetteer.npz", "evidence.npz"])
def test_a_damaged_model_is_refused(copied, name):
    (copied / name).write_bytes((copied / name).read_bytes()[:-20])
    with pytest.raises(InputError, match=f"damaged: {name}"):
        Tagger.load(copied)
    (copied / name).unlink()
    with pytest.raises(InputError, match=name):
        Tagger.load(copied)


def test_a_newer_format_is_refused(copied):
    (copied / "scdag.json").write_text(json.dumps({"format": TAGGER.format + 1}))
    with pytest.raises(InputError, match="needs a newer scdag"):
        Tagger.load(copied)


def test_a_hub_name_is_downloaded(saved, monkeypatch):
    monkeypatch.setattr("huggingface_hub.snapshot_download", {"someone/tagger": str(saved)}.__getitem__)
    assert "Scientist" in Tagger.load("someone/tagger").labels
    with pytest.raises(InputError, match="no such folder"):
        Tagger.load("missing")
