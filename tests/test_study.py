import csv
from http.server import BaseHTTPRequestHandler

import pytest

from scdag import InputError, Sentence
from scdag.corpus import format_conll
from scdag.sources.sample import sample_names, sample_sentences
from scdag.study import model_tables, runs
from scdag.study.presenting import Table
from scdag.study.scoring import mentions_of, paired_bootstrap, summarize
from scdag.study.study import Study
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

    monkeypatch.setenv("SCDAG_MULTICONER_URL", serve(Handler))
    write(sample_names("hi").read_bytes(), "data/names/hi.tsv")
    return Handler


def test_data_is_downloaded_once(source):
    for _ in range(2):
        study = Study("hi", "cpu")
    assert source.requests == ["/HI-Hindi/hi_train.conll", "/HI-Hindi/hi_dev.conll"]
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
        text = model_tables.table_4(study, {("base", "span"): study.run("base", "span")})._repr_markdown_()
        assert ("84.0" in text, "Paper" in text, "sample" in text) == (data == "real",) * 2 + (
            data == "sample",
        )


def test_runs_are_cached_by_settings_data_and_code(monkeypatch):
    study = Study("en", "smoke", epochs=1)
    first = study.run("integration", "softmax")
    monkeypatch.setattr(runs.Job, "trainer", None)
    assert study.run("integration", "softmax").predicted == first.predicted
    [_, _] = csv.DictReader((study.root / "scores.csv").read_text().splitlines())
    paths = [study.job("integration", "softmax").path, study.job("integration", "softmax", seed=1).path]
    study.data.gazetteer |= type(study.data.gazetteer).from_entries([("the", "Food")])
    paths.append(study.job("integration", "softmax").path)
    study.data.train.pop()
    paths.append(study.job("integration", "softmax").path)
    monkeypatch.setattr(runs, "code_digest", lambda: "edited")
    assert len({*paths, study.job("integration", "softmax").path}) == 5


def test_overrides_keep_clear_of_a_profiles_own_tables():
    assert Study("en", "smoke", seed="0").folder.name == "en"
    assert Study("en", "smoke", encoder="a/b", fast="false").folder.name == "en,encoder=a_b,fast=False"


def test_dev_has_no_say_in_the_gazetteer():
    whole, blind = Study("en", "smoke").data, Study("en", "smoke").data
    blind.dev = blind.held_out = None
    assert sorted(whole.gazetteer) == sorted(blind.gazetteer)


def test_unseen_scores_leave_out_training_mentions():
    seen = mentions_of([Sentence(["Oslo,"], ["B-X"])])
    scores = summarize([Sentence(["oslo", "bergen"], ["B-X", "B-X"])], [[Span(0, 1, "X")]], seen)
    assert (scores["macro_f1"], scores["unseen_macro_f1"]) == (2 / 3, 0)


def test_the_bootstrap_tells_a_gain_from_chance():
    sentences = sample_sentences("en", "train")
    gold = [sentence.spans for sentence in sentences]
    even, odd = (
        [spans if number % 2 == side else [] for number, spans in enumerate(gold)] for side in (0, 1)
    )
    gain = paired_bootstrap(sentences, [gold], [even])
    assert gain.value == pytest.approx(1 - summarize(sentences, even, set())["macro_f1"])
    assert 0 < gain.low < gain.value < gain.high
    assert paired_bootstrap(sentences, [odd], [even]).verdict == "too close to call"
    assert paired_bootstrap(sentences, [odd], [odd]) == (0, 0, 0)


def test_cells_stay_text():
    assert r"\<b\>a\|b[c]\(d)" in Table("t", [{"Type": "<b>a|b[c](d)"}])._repr_markdown_()
