from compression import gzip, zstd

import pytest
from hypothesis import given
from hypothesis import strategies as st
from seqeval.metrics.sequence_labeling import get_entities

from scdag import InputError, Sentence, read_conll, read_corpus, write_conll
from scdag.corpus import hold_out, looks_like_conll
from scdag.tags import to_spans, to_tags

CLEAN = "new _ _ B-old-town\nyork _ _ I-old-town\n\nflu _ _ O\nshot _ _ B-Medication/Vaccine\n"
EXPECTED = [
    Sentence(["new", "york"], ["B-old-town", "I-old-town"]),
    Sentence(["flu", "shot"], ["O", "B-Medication/Vaccine"]),
]


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.rstrip(),
        "\ufeff" + CLEAN,
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace(" ", "\t"),
        CLEAN.replace(" _ _", ""),
        CLEAN.replace("\n", " \t\n"),
        "\n\n" + CLEAN.replace("\n\n", "\n\n\n\n"),
        "-DOCSTART- -X- -X- O\n\n" + CLEAN,
        "-DOCSTART- -X- -X- O\n" + CLEAN.replace("\n\n", "\n-DOCSTART- -X- -X- O\n"),
        "# text = vitamin B-12\n" + CLEAN,
    ],
)
def test_variants_read_like_the_clean_file(write, content):
    assert read_conll(write(content)) == EXPECTED


def test_compressed_and_json_lines(write):
    assert read_conll(write(gzip.compress(CLEAN.encode()), "a.conll.gz")) == EXPECTED
    assert read_conll(write(zstd.compress(CLEAN.encode()), "a.conll.zst")) == EXPECTED
    lines = (
        '{"tokens": ["new", "york"], "tags": ["B-old-town", "E-old-town"]}\n\n'
        '{"tokens": ["flu", "shot"], "ner_tags": ["O", "S-Medication/Vaccine"]}'
    )
    assert read_corpus(write(lines, "a.jsonl")) == EXPECTED


def test_hash_tokens_are_not_comments(write):
    sentences = read_conll(write("# id a\tdomain=en\n# _ _ O\n#metoo _ _ B-ORG\n"))
    assert sentences == [Sentence(["#", "#metoo"], ["O", "B-ORG"], "a")]


def test_a_repeated_id_is_two_sentences(write):
    assert [s.words for s in read_conll(write("# id a\nx _ _ O\n\n# id a\ny _ _ O\n"))] == [["x"], ["y"]]


@pytest.mark.parametrize("content", ["a _ _\nO _ _\n", "a\nO\n"])
def test_unlabelled(write, content):
    assert read_conll(write(content)) == [Sentence(["a", "O"], None)]


@pytest.mark.parametrize("token", ["\u200b", "\u00a0", "\u3000", "\u2028", "\x85"])
def test_an_invisible_token_is_a_token(write, token):
    assert read_conll(write(f"a _ _ O\n{token} _ _ B-X\n")) == [Sentence(["a", token], ["O", "B-X"])]


@pytest.mark.parametrize("tags", ["I-X I-X B-X", "B-X E-X S-X", "B-X L-X U-X"])
def test_schemes_give_the_same_spans(write, tags):
    [sentence] = read_conll(write("".join(f"w {tag}\n" for tag in tags.split())))
    assert sentence.tags == ["B-X", "I-X", "B-X"]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.conll", "a _ _ O\nb _ O\n", r"a.conll:2: 3 columns"),
        ("a.conll", "a O\n\nb PER\n", r"a.conll:3: 'PER' is not a tag"),
        ("a.conll", "a O\nb _\n", r"a.conll:2: some rows have a tag"),
        ("a.conll", "é O\n".encode("utf-16"), "not UTF-8"),
        ("a.conll.gz", gzip.compress(CLEAN.encode())[:-9], "damaged archive"),
        ("a.conll.zst", CLEAN.encode(), "damaged archive"),
        ("a.jsonl", '{"tokens": ["a"], "tags": [0]}', "a.jsonl:1: tags must be"),
        ("a.jsonl", '\n{"tokens": ["a"], "tags": []}', "a.jsonl:2: 1 words but 0 tags"),
        ("a.jsonl", '["a"]', "a.jsonl:1: expected an object"),
        ("a.jsonl", '{"tokens": ', "a.jsonl:1"),
    ],
)
def test_errors_name_the_place_and_cause(write, name, content, message):
    with pytest.raises(InputError, match=message):
        read_corpus(write(content, name))


@pytest.mark.parametrize("tags", [["O", "B-X"], None])
def test_writing_then_reading_changes_nothing(tmp_path, tags):
    sentences = [Sentence(["#", "है।"], tags, "7"), Sentence(["#", "id"], tags)]
    write_conll(sentences, tmp_path / "out.conll")
    assert read_conll(tmp_path / "out.conll") == sentences


def test_a_word_that_conll_cannot_hold_is_refused(tmp_path):
    with pytest.raises(InputError, match="'new york'"):
        write_conll([Sentence(["new york"], ["B-X"])], tmp_path / "out.conll")
    assert not list(tmp_path.iterdir())


@given(st.lists(st.sampled_from(["O", "B-a", "I-a", "E-a", "S-a", "B-b-c", "I-b-c"]), max_size=10))
def test_spans_agree_with_seqeval(tags):
    spans = to_spans(tags)
    assert [(label, start, end - 1) for start, end, label in spans] == get_entities(tags)
    assert to_spans(to_tags(spans, len(tags))) == spans


def test_an_overlong_line_is_refused(write, monkeypatch):
    monkeypatch.setattr("scdag.files.MAX_LINE", 10)
    with pytest.raises(InputError, match=":2: a line may have at most 10"):
        read_conll(write("a O\n" + "b" * 50))


def test_folds_hold_each_sentence_out_once():
    sentences = [Sentence([f"w{number}"]) for number in range(50)]
    held = [s.words for fold in range(3) for s in hold_out(sentences, 1 / 3, fold)[1]]
    assert sorted(held) == sorted(s.words for s in sentences)


def test_twins_stay_on_one_side():
    kept, held_out = hold_out([Sentence([f"w{number % 200}"]) for number in range(600)])
    assert (len(kept), len(held_out)) == (570, 30)
    assert not {s.words[0] for s in kept} & {s.words[0] for s in held_out}


def test_a_corpus_is_told_from_raw_text():
    assert looks_like_conll(CLEAN.splitlines())
    assert looks_like_conll(["# id 1", "a _ _", "b _ _"])
    assert not looks_like_conll(["take vitamin B-12", "or B-6"])
    assert not looks_like_conll(["my blood type is O"])
    assert not looks_like_conll(["my blood type is O", "and yours?"])
