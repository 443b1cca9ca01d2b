import json
import subprocess
import sys

import pytest

from scdag import Tagger, read_conll, write_conll
from scdag.sources.sample import sample_names

GOLD = "a B-Food\nb O\n\nc O\n"


def test_train_saves_a_model_and_reports(cli, tiny, english, tmp_path):
    write_conll(english, corpus := tmp_path / "train.conll")
    arguments = ["train", corpus, "--out", tmp_path / "model", "--dev", corpus, "--names", sample_names("en")]
    arguments += ["--encoder", tiny, "--head", "span", "--epochs", 1, "--set", "adapt_epochs=1"]
    report = cli(*arguments)
    assert "Scientist" in report
    settings = Tagger.load(tmp_path / "model").settings
    assert (settings.method, settings.head, settings.adapt_epochs) == ("plus", "span", 1)
    assert {path.name for path in tmp_path.iterdir()} == {"train.conll", "model"}
    assert "already holds a model" in cli(*arguments, status=2)
    assert "with the right label" in cli(*arguments, "--method", "scdag", "--overwrite")


@pytest.mark.parametrize("form", ["conll", "submission"])
def test_predictions_can_be_evaluated(cli, saved, trained, english, write, tmp_path, form):
    write_conll(english, gold := tmp_path / "gold.txt")
    predicted = write(cli("predict", saved, gold, "--format", form))
    scores = json.loads(cli("evaluate", gold, predicted, "--json"))
    assert scores["macro_f1"] == trained.evaluate(english).macro_f1 > 0.9


def test_raw_text_in_each_format(cli, saved, write):
    texts = write("It rains often in Bergen.\n\n", "texts.txt")
    first, second = map(json.loads, cli("predict", saved, texts).splitlines())
    assert [(e["text"], e["label"], e["start"], e["end"]) for e in first["entities"]] == [
        ("Bergen", "HumanSettlement", 18, 24)
    ]
    assert second == {"text": "", "entities": []}
    assert "Bergen <bdi>" in cli("predict", saved, texts, "--format", "html")
    [sentence] = read_conll(write(cli("predict", saved, texts, "--format", "conll")))
    assert list(zip(sentence.words, sentence.tags))[-2:] == [("Bergen", "B-HumanSettlement"), (".", "O")]


def test_standard_input_and_another_gazetteer(saved, write):
    names = write("zzyzx\tHumanSettlement\n", "names.tsv")
    command = [sys.executable, "-m", "scdag", "predict", saved, "--gazetteer", names]
    done = subprocess.run(
        command, input="it rains often in zzyzx .", capture_output=True, text=True, check=True
    )
    assert json.loads(done.stdout)["entities"][0]["names"] == ["zzyzx"]
    assert done.stderr == ""


@pytest.mark.parametrize(
    ("predicted", "message"),
    [
        ("a B-Food\nb O\n", "gold.conll:4: this sentence has no partner"),
        ("a B-Food\n\nc O\n", "file.conll:1: 1 words"),
        ("a B-Food\nb O\n\nd O\n", "file.conll:4: this sentence has 'd'"),
        ("a\nb\n\nc\n", "file.conll:1: 'a' in this sentence is not a tag"),
    ],
)
def test_evaluate_names_the_line_that_does_not_fit(cli, write, predicted, message):
    assert message in cli("evaluate", write(GOLD, "gold.conll"), write(predicted), status=2)


def test_mistakes_give_a_message_and_no_traceback(cli, write, tmp_path):
    assert "missing.conll" in cli("train", "missing.conll", "--out", tmp_path / "model", status=2)
    assert "file.conll:1: no tags" in cli("train", write("a\nb\n"), "--out", tmp_path / "model", status=2)
    assert "not a saved model" in cli("predict", tmp_path, write("a"), status=2)


def test_evaluate_does_not_import_torch(write):
    code = "import sys, scdag.cli; scdag.cli.main(sys.argv[1:]); sys.exit('torch' in sys.modules)"
    done = subprocess.run(
        [sys.executable, "-c", code, "evaluate", write(GOLD), write(GOLD)], capture_output=True
    )
    assert done.returncode == 0
    assert b"macro" in done.stdout
