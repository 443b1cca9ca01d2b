import csv
import gzip
import io
import re
from http.server import BaseHTTPRequestHandler

import pytest
import torch

from scdag import InputError, Sentence, write_conll
from scdag.corpus import format_conll
from scdag.metrics import COARSE, score_spans
from scdag.sources.multiconer import LANGUAGES, split_path
from scdag.sources.sample import sample_names, sample_sentences
from scdag.study import cache, experiments, model_tables, outcomes, plus_tables, runs, trunk
from scdag.study.augmentation_tables import marked
from scdag.study.counting import Seen, coarse, views
from scdag.study.data import load_data
from scdag.study.presenting import Table
from scdag.study.scoring import Difference, paired_bootstrap, summarize
from scdag.study.study import Study
from scdag.study.summary import Finding
from scdag.tags import Span


@pytest.fixture(autouse=True)
def own_places(tmp_path, monkeypatch):
    for name in ("data", "results"):
        monkeypatch.setenv(f"SCDAG_{name.upper()}", str(tmp_path / name))


@pytest.fixture
def source(serve, monkeypatch, write):
    """Serves the Hindi sample as if it were MultiCoNER. `faults` changes the answers."""

    class Handler(BaseHTTPRequestHandler):
        requests, faults = [], set()

        def do_GET(self):
            self.requests.append(self.path)
            sentences = sample_sentences("hi", "train" if "train" in self.path else "dev")
            body = b"<html>" if "page" in self.faults else "".join(map(format_conll, sentences)).encode()
            self.send_response(200)
            self.send_header("Content-Length", str(len(body) + ("cut" in self.faults)))
            self.end_headers()
            self.wfile.write(body)

    monkeypatch.setenv("SCDAG_MIRROR", serve(Handler))
    write(sample_names("hi").read_bytes(), "data/names/hi.tsv")
    return Handler


def test_data_is_downloaded_once(source):
    for _ in range(2):
        study = Study("hi", "cpu")
    assert [path.rpartition("/HI-Hindi/")[2] for path in source.requests] == [
        "hi_train.conll",
        "hi_dev.conll",
    ]
    assert study.data.dev == sample_sentences("hi", "dev")
    assert (study.data.is_sample, study.root.name) == (False, "cpu")


@pytest.mark.parametrize("fault", ["cut", "page"])
def test_a_bad_download_is_not_kept(source, tmp_path, fault):
    source.faults.add(fault)
    with pytest.raises(InputError, match="download failed"):
        Study("hi", "cpu")
    assert not list((tmp_path / "data").rglob("*.conll"))


def test_without_data_the_default_is_the_sample_and_says_so(source):
    study = Study(offline="true")
    assert "Using the bundled sample" in study._repr_markdown_()
    assert study.root.name == "quick-sample"
    assert source.requests == []


@pytest.mark.parametrize("request_", [{"profile": "cpu"}, {"data": "real"}, {"lang": "de"}])
def test_a_request_for_real_data_fails_with_the_remedy(request_):
    with pytest.raises(InputError, match="set SCDAG_DATA"):
        Study(offline=True, **request_)


def test_a_malformed_corpus_is_not_hidden_by_the_sample(write):
    write("a _ _ O\nb O\n", "data/multiconer2/HI-Hindi/hi_train.conll")
    with pytest.raises(InputError, match=r"hi_train\.conll:2"):
        Study(offline=True)


def test_only_real_data_is_compared_with_the_paper(source):
    for data in ("real", "sample"):
        study = Study("hi", "smoke", data, epochs=1)
        done = study.runs({("base", "span"): study.job("base", "span")})
        text = model_tables.table_4(study, done)._repr_markdown_()
        assert ("84.0" in text, "Paper" in text, "sample" in text) == (data == "real",) * 2 + (
            data == "sample",
        )


def test_runs_are_cached_by_settings_data_and_code(monkeypatch, write):
    def job(**changes):
        study = Study("en", "smoke", epochs=1)
        vars(study.data).update(changes)
        return study.job("integration", "softmax")

    study = Study("en", "smoke", epochs=1)
    first = study.run(job())
    monkeypatch.setattr(runs.Job, "trainer", None)
    assert study.run(job()) == first
    rows = csv.DictReader((study.root / "scores.csv").read_text().splitlines())
    assert [row["split"] for row in rows] == [*study.data.scored]
    jobs = [job(), job(train=study.data.train[1:]), job(name_files=[write("the\tfood\n", "names.tsv")])]
    jobs.append(study.job("integration", "softmax", seed=1))
    monkeypatch.setattr(cache, "code_digest", lambda _: "edited")
    assert len({one.path for one in [*jobs, job()]}) == 5


def test_kept_counts_stand_in_for_a_lost_cache_until_the_code_changes(monkeypatch, tmp_path):
    study = Study("en", "smoke", epochs=1)
    first = study.runs(experiments.cells(study, "scdag"))["scdag", "span"]
    monkeypatch.setenv("SCDAG_CACHE", str(tmp_path / "fresh"))

    def to_train(notebook):
        return {task.name for task in experiments.tasks_of(study, notebook)}

    assert "en, scdag, span" in to_train("04")
    outcomes.reuse(study.root)
    assert "en, scdag, span" in to_train("07") - to_train("04")  # a vote needs its predictions
    job, (kept,) = study.job("scdag", "span"), study.root.glob("counts/*span*")
    written = kept.stat().st_mtime_ns
    assert (study.run(job).counts, job.path.exists()) == (first.counts, False)
    assert kept.stat().st_mtime_ns == written
    monkeypatch.setattr(cache, "code_digest", lambda _: "edited")
    assert "en, scdag, span" in to_train("04")
    study.run(study.job("scdag", "span"))
    assert len([*study.root.glob("counts/*span*")]) == 1


def test_a_run_from_other_hardware_is_reused_only_on_request_and_keeps_its_label(monkeypatch):
    study = Study("en", "smoke", epochs=1)
    monkeypatch.setattr("scdag.hardware.cpu_has", lambda *_: False)
    first = study.run(study.job("base", "softmax"))
    monkeypatch.setattr("scdag.hardware.cpu_has", lambda *_: True)
    job = study.job("base", "softmax")
    assert job.hardware != first.hardware
    assert not job.path.exists() and not outcomes.is_reused(job)
    outcomes.reuse(study.root)
    assert (study.run(job), job.path.exists()) == (first, False)
    assert f",{first.hardware}," in (study.root / "scores.csv").read_text()
    scores = (study.root / "scores.csv").read_text()
    assert study.members({"voter": job})["voter"].predicted["dev"]  # trained again, here
    assert ((study.root / "scores.csv").read_text(), study.run(job)) == (scores, first)
    costs = plus_tables.costs(study, {"scdag": first, "plus": study.run(study.job("plus", "softmax"))})
    assert f"On `{first.hardware}`: SCDAG. On `{job.hardware}`: plus." in costs._repr_markdown_()


def test_the_results_hold_no_predictions():
    study = Study("en", "smoke", epochs=1)
    study.run(study.job("scdag", "softmax"))
    (path,) = study.root.rglob("*.pt*")
    kept = torch.load(io.BytesIO(gzip.decompress(path.read_bytes())), weights_only=True)  # refuses a Span
    assert {*kept} == {"counts", "log", "seconds", "hardware"}
    groups = [group for split in kept["counts"].values() for view in split.values() for group in view]
    assert {label for group in groups for label in group} <= {*COARSE, *COARSE.values()}


def test_an_extra_can_be_skipped_but_not_misspelt():
    whole, less = (Study("en", "smoke", skip=skip) for skip in ("", "readings seeds"))
    assert (bool(experiments.readings(whole)), bool(experiments.readings(less))) == (True, False)
    assert (len(experiments.components(less)), less.folder) == (len(experiments.COMPONENTS), whole.folder)
    with pytest.raises(InputError, match="unknown extra 'seed'; accepted: heads"):
        Study("en", "smoke", skip="seed")


def test_without_the_other_heads_the_softmax_runs_are_the_same():
    whole, less = (experiments.cells(Study("en", "smoke", skip=skip)) for skip in ("", "heads"))
    softmax = {cell: job.key for cell, job in whole.items() if cell[1] == "softmax"}
    assert (len(whole), {cell: job.key for cell, job in less.items()}) == (9, softmax)


def test_ablations_get_equal_updates_on_different_data():
    trainers = [job.trainer() for job in experiments.augmentation(Study("en", "smoke", epochs=1)).values()]
    assert len({trainer.epochs * trainer.steps_an_epoch for trainer in trainers}) == 1
    assert len(trainers[0].sentences) > len(trainers[-1].sentences)


def test_a_fold_has_no_say_in_its_own_model():
    data = Study("en", "smoke").data
    left_out = [{*map(id, data.train)} - {*map(id, data.train_without(fold))} for fold in range(5)]
    assert sum(map(len, left_out)) == len(set.union(*left_out)) > 0.9 * len(data.train)
    job = Study("en", "smoke").job("scdag", "softmax", fold=0, wiki=True)
    assert {id(s.origin or s) for s in job.sentences()} == {*map(id, job.data.train_without(0))}


def test_a_trunks_remembered_states_are_those_of_the_whole_encoder(monkeypatch):
    monkeypatch.setattr(trunk, "TOP_LAYERS", 1)
    study = Study("en", "smoke", epochs=1, precision="fp32")
    whole, words = study.job("base", "softmax").trainer().fit(), [s.words for s in study.data.dev]
    short = study.job("base", "softmax").trainer().labeller
    trunk.on_trunk("test", trunk.tuned_weights(whole.model.encoder))(short.model.encoder)
    short.model.head = whole.model.head
    assert len(short.model.encoder.blocks) < len(whole.model.encoder.blocks)
    for some in (words[:5], words, words[::-1]):
        torch.testing.assert_close(short.logits(some), whole.logits(some), atol=1e-4, rtol=0)


def test_multi_scores_the_languages_that_it_cannot_train_on(tmp_path, write):
    for lang, split in [("hi", "train"), *((lang, "dev") for lang in LANGUAGES)]:
        write_conll(sample_sentences("hi", split), split_path(tmp_path / "data", lang, split))
    write(sample_names("hi").read_bytes(), "data/names/hi.tsv")
    data = load_data("multi", "real", offline=True)
    assert len(data.dev) == 12 * len(sample_sentences("hi", "dev"))
    assert "zero-shot: en, zh, bn" in data.notice


@pytest.mark.parametrize(
    ("low", "high", "verdict"),
    [(0.001, 0.01, "replicated"), (-0.01, 0.01, "not replicated"), (-0.01, 0.03, "too close to call")],
)
def test_the_verdict_on_a_claim_of_two_points(low, high, verdict):
    assert Finding(Difference(0.005, low, high), 2.0, ["hi"]).verdict == verdict


def test_overrides_keep_clear_of_a_profiles_own_tables():
    assert Study("en", "smoke", seed="0").folder.name == "en"
    assert Study("en", "smoke", encoder="a/b", fast="false").folder.name == "en,encoder=a_b,fast=False"


def test_dev_has_no_say_in_the_gazetteer():
    whole, blind = Study("en", "smoke").data, Study("en", "smoke").data
    blind.dev = blind.held_out = None
    assert sorted(whole.gazetteer) == sorted(blind.gazetteer)


def test_unseen_scores_leave_out_training_mentions():
    seen = Seen.of([Sentence(["Oslo,"], ["B-X"])])
    scores = summarize(views([Sentence(["oslo", "bergen"], ["B-X", "B-X"])], [[Span(0, 1, "X")]], seen))
    assert (scores["macro_f1"], scores["unseen_macro_f1"]) == (0.6667, 0)


def test_counts_in_groups_give_the_scores_of_the_whole():
    sentences = [s for lang in ("en", "hi", "zh") for s in sample_sentences(lang, "train")]
    gold = [sentence.spans for sentence in sentences]
    predicted = [gold[number - (number % 3 == 0)] for number in range(len(gold))]
    whole, scores = score_spans(gold, predicted), summarize(views(sentences, predicted, Seen.of([])))
    expected = whole.macro_f1, whole.micro_f1, score_spans(coarse(gold), coarse(predicted)).macro_f1
    assert [*scores.values()][:3] == pytest.approx(expected, abs=1e-4)


def test_the_bootstrap_tells_a_gain_from_chance():
    sentences = sample_sentences("en", "train")
    even, odd, every = (
        views(sentences, [s.spans if n % 2 in sides else [] for n, s in enumerate(sentences)], Seen.of([]))
        for sides in ([0], [1], [0, 1])
    )
    gain = paired_bootstrap([every], [even])
    assert gain.value == pytest.approx(1 - summarize(even)["macro_f1"], abs=1e-4)
    assert 0 < gain.low < gain.value < gain.high
    assert paired_bootstrap([odd], [even]).verdict == "too close to call"
    assert paired_bootstrap([odd], [odd]) == (0, 0, 0)


def test_plus_catches_up_in_the_first_epoch_that_reaches_scdags_best():
    study = Study("en", "smoke")
    counts = study.count({split: [s.spans for s in some] for split, some in study.data.scored.items()})
    curves = {"base": [0.1, 0.2, 0.3], "scdag": [0.2, 0.6, 0.5], "plus": [0.6, 0.5, 0.9]}
    done = {
        method: outcomes.Outcome(
            counts, [{"epoch": n, "micro_f1": f1} for n, f1 in enumerate(curve, 1)], 30, "cpu"
        )
        for method, curve in curves.items()
    }
    rows = [[*row.values()][3:5] for row in plus_tables.costs(study, done).rows]
    assert rows == [["never", ""], ["2", "20"], ["1", "10"]]


def test_each_encoder_gets_a_row_with_its_own_interval_and_cost(source):
    study = Study("hi", "cpu")
    gold = {split: [s.spans for s in some] for split, some in study.data.scored.items()}
    half = {split: [spans * (n % 2) for n, spans in enumerate(some)] for split, some in gold.items()}
    done = {
        settings: outcomes.Outcome(study.count(predicted), [], seconds, "cpu")
        for settings, predicted, seconds in zip(
            experiments.scaled_up(study), (half, half, gold), (60, None, 600)
        )
    }
    *ours, paper = plus_tables.encoders(study, done).rows
    assert [(row["Head"], row["Training, min"]) for row in ours] == [
        ("Softmax", "1"),
        ("Softmax", ""),
        ("CRF", "10"),
    ]
    score, low, high = map(float, re.findall(r"[\d.]+", ours[0]["Dev"]))
    assert 0 < low < score < high < 100
    assert (ours[2]["Dev"], paper["Dev"]) == ("100.0 [100.0, 100.0]", "87.6")
    assert len(experiments.scaled_up(Study("hi", "cpu", skip="larger largest"))) == 1


def test_an_example_marks_both_ends_of_each_entity():
    sentence = Sentence(["oslo", "new", "york"], ["B-X", "B-Y", "I-Y"])
    assert marked(sentence) == "[oslo : X] [new york : Y]"


def test_cells_stay_text():
    assert r"\<b\>a\|b[c]\(d)" in Table("t", [{"Type": "<b>a|b[c](d)"}])._repr_markdown_()
