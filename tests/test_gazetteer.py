import unicodedata

import pytest
from flashtext import KeywordProcessor
from hypothesis import given
from hypothesis import strategies as st

from scdag import Gazetteer, InputError
from scdag.study.greedy import GreedyGazetteer
from scdag.tags import tag_names
from scdag.text import split_units

WORDS = st.lists(st.sampled_from(["a", "b", "ab", "c"]), min_size=1, max_size=8)
ENTRIES = st.lists(
    st.tuples(WORDS.map(lambda words: " ".join(words[:3])), st.sampled_from("XY")), max_size=12
)


def of(*names):
    return Gazetteer.from_entries((name, "X") for name in names)


def test_table_2():
    entries = [
        ("apple", "Food"),
        *((name, "OtherPROD") for name in ("apple", "iphone 14", "apple iphone 14")),
    ]
    words = ["where", "to", "buy", "apple", "iphone", "14"]
    assert Gazetteer.from_entries(entries).features([words], ["Food", "OtherPROD"]).tolist() == [
        [1, 0, 0, 0, 0],
        [1, 0, 0, 0, 0],
        [1, 0, 0, 0, 0],
        [0, 1, 0, 1, 0],
        [0, 0, 0, 1, 1],
        [0, 0, 0, 0, 1],
    ]


@pytest.mark.parametrize(
    ("names", "text", "places"),
    [
        (["राम"], "रामायण पढ़ो", []),
        (["ह", "हिन", "दी", "हिन्दी"], "हिन्दी", [(0, 6)]),
        (["कोरिया"], "कोरिया।", [(0, 6)]),
        (["land"], "åland", []),
        (["land"], "lands land2", []),
        (["上海", "大学"], "上海大学", [(0, 2), (2, 4)]),
        (["上海"], "去上海3天", [(1, 3)]),
        (["new york", "york times"], "new york times", [(0, 8), (4, 14)]),
        (["new york"], "New\u00a0\nYork", [(0, 9)]),
        (["new york"], "new. York", []),
        (["oslo"], "İzmir to Oslo", [(9, 13)]),
        (["izmir"], "İzmir to Oslo", [(0, 5)]),
        (["Straße"], "STRASSE", [(0, 7)]),
        (["Malmö"], unicodedata.normalize("NFD", "in Malmö!"), [(3, 9)]),
        ([unicodedata.normalize("NFD", "서울")], "서울", [(0, 2)]),
        (["کتاب\u200cها"], "کتابها", [(0, 6)]),
        (["کتابها"], "کتاب\u200cها", [(0, 7)]),
        (["C++"], "C and C++", [(6, 9)]),
        (["o'neill"], "O’Neill", [(0, 7)]),
        (["", " ", "\u200b"], "a \u200b", []),
        (["a"], "", []),
    ],
)
def test_find_in_raw_text(names, text, places):
    found = of(*names).find(text)
    assert [(entity.start, entity.end) for entity in found] == places
    assert all(entity.text == text[entity.start : entity.end] for entity in found)


@pytest.mark.parametrize(
    ("name", "words", "places"),
    [
        ("कोरिया", ["कोरिया।"], [(0, 1)]),
        ("दक्षिण कोरिया", ["(दक्षिण", "कोरिया)।"], [(0, 2)]),
        ("St. Louis", ["st.", "louis"], [(0, 2)]),
        ("St. Louis", ["st", ".", "louis"], [(0, 3)]),
        ("上海大学", ["上海", "大学"], [(0, 2)]),
        ("york", ["new-york"], []),
        ("new york", ["new", "york-based"], []),
        ("paris", ["in", "\u200b", "paris"], [(2, 3)]),
    ],
)
def test_match_among_corpus_tokens(name, words, places):
    assert [span[:2] for span in of(name).match(words)] == places


@given(ENTRIES, WORDS)
def test_matches_and_features_equal_brute_force(entries, words):
    spans = sorted(
        (start, end, label)
        for name, label in set(entries)
        for start in range(len(words))
        for end in range(start + 1, len(words) + 1)
        if " ".join(words[start:end]) == name
    )
    gazetteer = Gazetteer.from_entries(entries)
    assert gazetteer.match(words) == spans
    assert [(e.text, e.label) for e in gazetteer.find(" ".join(words))] == [
        (" ".join(words[start:end]), label) for start, end, label in spans
    ]
    rows = gazetteer.features([words, words], ["Y", "Z"])  # X is unknown to this model
    for place, row in enumerate(rows):
        place %= len(words)
        tags = {f"{'B' if place == a else 'I'}-Y" for a, b, label in spans if a <= place < b and label == "Y"}
        assert {tag for tag, hot in zip(tag_names("YZ"), row) if hot} == (tags or {"O"})


@given(ENTRIES, WORDS)
def test_the_longest_matches_are_those_of_flashtext(entries, words):
    gazetteer, keywords, text = of(*dict(entries)), KeywordProcessor(), " ".join(words)
    keywords.add_keywords_from_list(list(dict(entries)))
    longest = []
    for entity in sorted(gazetteer.find(text), key=lambda entity: (entity.start, -entity.end)):
        if not longest or longest[-1][2] <= entity.start:
            longest.append((entity.text, entity.start, entity.end))
    assert longest == keywords.extract_keywords(text, span_info=True)
    greedy = GreedyGazetteer(gazetteer, [words]).match(words)
    assert [" ".join(words[start:end]) for start, end, _ in greedy] == [name for name, _, _ in longest]


@pytest.mark.parametrize("labels", [0, 3, 300])
def test_saving_keeps_every_entry(tmp_path, labels):
    entries = [(f"new town {number}", f"old-town/{number}") for number in range(labels)]
    Gazetteer.from_entries(entries).save(tmp_path / "names")
    loaded = Gazetteer.of(tmp_path / "names")
    assert sorted(loaded) == sorted(entries)
    assert [entity.label for entity in loaded.find("New Town 2")] == ["old-town/2"] * bool(labels)


def test_a_damaged_file_is_refused(tmp_path):
    of("oslo").save(path := tmp_path / "names.npz")
    content = bytearray(path.read_bytes())
    content[len(content) // 2] ^= 1
    path.write_bytes(content)
    with pytest.raises(InputError, match="damaged"):
        Gazetteer.load(path)


@given(st.text(st.characters(codec="ascii")))
def test_ascii_text_has_the_same_units_as_any_other(text):
    assert [*split_units(text)[0], "é"] == split_units(text + " é")[0]


def test_no_name_spans_two_sentences():
    assert of("new york").features([["new"], [], ["york"]], ["X"]).tolist() == [[1, 0, 0]] * 2


def test_union():
    both = of("oslo") | Gazetteer.from_entries([("Oslo", "Y"), ("new york", "Y")])
    assert sorted(both) == [("new york", "Y"), ("oslo", "X"), ("oslo", "Y")]


def test_an_overlong_name_is_reported():
    with pytest.warns(UserWarning, match="1 names"):
        assert len(of("a " * 200, "b")) == 1
