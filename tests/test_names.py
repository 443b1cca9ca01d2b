import pytest

from scdag import InputError, Sentence, build_gazetteer, coverage
from scdag.construction import NamesTable
from scdag.names import read_names

ROWS = [("NaN", "film"), ("null", "film"), ("Paris, Texas", "city")]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.tsv", "NaN\tfilm\nnull\tfilm\nParis, Texas\tcity"),
        ("a.tsv", "\ufeffName\tType\r\n\r\nNaN\tfilm\t\r\n\t\r\nnull\tfilm \r\nParis, Texas\tcity\r\n"),
        ("a.txt", "label\tname\nfilm\tNaN\nfilm\tnull\ncity\tParis, Texas\n"),
        ("a.csv", 'name,label\nNaN,film\nnull, film\n,\n"Paris, Texas",city\n'),
        ("a.tsv", '"name"\t"type"\n"NaN"\t"film"\n"null"\t"film"\n"Paris, Texas"\t"city"\n'),
        ("a.csv", 'id,type,name,remarks\n1,film,NaN,\n2,film,null\n3,city,"Paris, Texas",big\n'),
        ("a.CSV", "NaN;film\nnull;film\nParis, Texas;city\n"),
    ],
)
def test_variants_of_a_table(write, name, content):
    assert list(read_names(write(content, name))) == ROWS


def test_quotes_in_a_tsv_are_text(write):
    assert list(read_names(write('"Heroes"\tsong\n"open\tsong\n', "a.tsv"))) == [
        ('"Heroes"', "song"),
        ('"open', "song"),
    ]


def test_a_folder_of_lists(write):
    write("aspirin\n", "lists/Medication/Vaccine.txt")
    folder = write("Oslo\r\n\r\nNew York", "lists/City.txt").parent
    assert list(read_names(folder)) == [
        ("Oslo", "City"),
        ("New York", "City"),
        ("aspirin", "Medication/Vaccine"),
    ]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.tsv", "oslo\tcity\nbergen city\n", "a.tsv:2: expected a name, a tab and a type"),
        ("a.csv", "Paris, Texas,city\n", "a.csv:1: expected"),
        ("a.csv", '"oslo,city\nbergen,city\n', "quoting"),
        ("a.tsv", "name\ttype\n", "no names"),
    ],
)
def test_errors(write, name, content, message):
    with pytest.raises(InputError, match=message):
        list(read_names(write(content, name)))


def mentions(**names_of):
    return [Sentence([name], [f"B-{label}"]) for label, names in names_of.items() for name in names.split()]


TRAIN = mentions(Artist="a a a b x x x x x x x x", Athlete="c c c, y y y", Cleric="d d", Food="e")
TABLE = [(name, "human") for name in "ABCDZ"] + [("E", "fruit"), ("A", "river")]


@pytest.mark.parametrize(
    ("options", "mapping"),
    [
        ({}, {"human": ["Artist", "Athlete"], "river": ["Artist"]}),
        ({"top": 1}, {"human": ["Artist"], "river": ["Artist"]}),
        ({"rule": "share"}, {"human": ["Cleric", "Athlete"], "river": ["Artist"]}),
        ({"min_support": 4}, {"human": ["Artist"]}),
        ({"top": 1, "min_support": 1}, {"human": ["Artist"], "river": ["Artist"], "fruit": ["Food"]}),
    ],
)
def test_types_go_to_the_labels_that_they_cover(options, mapping):
    assert NamesTable(TABLE).fit(TRAIN, **options) == mapping


def test_names_outside_the_training_set_get_their_types_labels():
    gazetteer = build_gazetteer(TABLE, TRAIN)
    assert [entity.label for entity in gazetteer.find("z e")] == ["Artist", "Athlete"]
    assert coverage(gazetteer, mentions(Artist="z unknown", Cleric="d d")) == (3 / 4, 1 / 4, 1 / 6)
