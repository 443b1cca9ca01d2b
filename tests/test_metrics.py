import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from seqeval.metrics import classification_report

from scdag import COARSE, InputError, score

TAGS = st.sampled_from(["O", "B-Food", "I-Food", "B-Drink", "I-Drink", "B-Artist"])


@given(st.lists(st.lists(st.tuples(TAGS, TAGS), min_size=1, max_size=8), min_size=1, max_size=5))
def test_scores_agree_with_seqeval(pairs):
    gold, predicted = ([[pair[side] for pair in sentence] for sentence in pairs] for side in (0, 1))
    assume(any(tag != "O" for tags in gold for tag in tags))
    report = classification_report(gold, predicted, output_dict=True, zero_division=0)
    ours = score(gold, predicted).as_dict()
    assert set(ours["per_class"]) == {name for name in report if not name.endswith(" avg")}
    for measure, theirs in {"precision": "precision", "recall": "recall", "f1": "f1-score"}.items():
        for average in ("macro", "micro"):
            assert ours[f"{average}_{measure}"] == pytest.approx(report[f"{average} avg"][theirs])
        for label, figures in ours["per_class"].items():
            assert figures[measure] == pytest.approx(report[label][theirs])


def test_a_label_only_in_the_prediction_counts():
    assert score([["B-Food", "O"]], [["B-Food", "B-Drink"]]).macro_f1 == 0.5


def test_coarse_scores_merge_labels_but_not_neighbours():
    scores = score([["B-Food", "B-Food", "B-Artist"]], [["B-Drink", "I-Food", "B-Food"]], COARSE)
    assert scores.per_class == {"Person": (0, 0, 1), "Product": (2, 3, 2)}
    assert (len(COARSE), len(set(COARSE.values()))) == (33, 6)


def test_lengths_must_agree():
    with pytest.raises(InputError, match="differ"):
        score([["O", "O"]], [["O"]])
