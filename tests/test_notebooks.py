import csv
import os
import re
import subprocess
import sys
import zipfile
from pathlib import Path

import nbformat
import pytest

from scdag.sources.sample import sample_sentences

ROOT = Path(__file__).parents[1]
NOTEBOOKS = sorted((ROOT / "notebooks").glob("[0-9]*.ipynb"))


def papermill(*arguments):
    command = [sys.executable, "-m", "papermill", *map(str, arguments), "-p", "profile", "smoke"]
    return subprocess.run(
        command, cwd=ROOT / "notebooks", stdin=subprocess.DEVNULL, capture_output=True, text=True
    )


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    """The smoke profile, run from another folder with a space in its name and with no kernel registered."""
    folder = tmp_path_factory.mktemp("another folder")
    environment = os.environ | {"SCDAG_RESULTS": str(folder / "results"), "JUPYTER_DATA_DIR": str(folder)}
    command = [sys.executable, "-m", "scdag.study", "--profile", "smoke"]
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-3000:]
    assert "Training takes about" in done.stdout
    assert str(folder / "results" / "smoke" / "hi") in done.stdout
    assert "Training" in done.stderr  # the progress bar is live
    return folder / "results" / "smoke"


@pytest.mark.parametrize("notebook", NOTEBOOKS, ids=lambda path: path.stem)
def test_each_notebook_renders_cleanly(results, notebook):
    assert not any(cell.get("outputs") for cell in nbformat.read(notebook, 4).cells)
    [text] = [path.read_text(encoding="utf-8") for path in results.glob(f"*/{notebook.name}")]
    cells = [cell for cell in nbformat.reads(text, 4).cells if cell.cell_type == "code"]
    assert all(cell.execution_count for cell in cells)
    assert {output.output_type for cell in cells for output in cell.outputs} == {"execute_result"}
    assert "image/png" in text
    assert str(ROOT) not in text
    assert str(results) not in text


def test_scores_and_tables(results):
    rows = list(csv.DictReader((results / "scores.csv").read_text().splitlines()))
    plain = [row for row in rows if row["split"] == "dev" and not row["variant"]]
    assert len({(row["method"], row["head"]) for row in plain}) == len(plain) == 10
    assert max(float(row["macro_f1"]) for row in plain) > 0.3
    tables = [path.read_text(encoding="utf-8") for path in results.glob("*/*.md")]
    assert tables
    assert all("sample" in table and "Paper" not in table for table in tables)


def test_every_claim_gets_a_verdict_and_the_page_shows_what_is_there(results):
    assert "not run" not in (results / "summary" / "claims.md").read_text(encoding="utf-8")
    links = re.findall(r"\]\(([^)]+)\)", (results / "summary" / "README.md").read_text(encoding="utf-8"))
    assert len(links) > 10
    assert all((results / "summary" / link).exists() for link in links)


def test_the_submission_has_a_tag_for_each_word(results):
    text = zipfile.ZipFile(results / "hi" / "hi_dev.zip").read("hi.pred.conll").decode()
    expected = [len(sentence.words) for sentence in sample_sentences("hi", "dev")]
    assert [len(block.split()) for block in text.strip().split("\n\n")] == expected


def test_papermill_alone_with_redirected_output(results):
    done = papermill("04_scdag.ipynb", "-p", "lang", "hi", "-p", "offline", "false")
    assert done.returncode == 0, done.stderr[-3000:]
    assert nbformat.reads(done.stdout, 4).metadata.papermill.exception is None
    alone = Path(os.environ["SCDAG_RESULTS"]) / "smoke" / "hi" / "table_4.md"
    assert alone.read_bytes() == (results / "hi" / "table_4.md").read_bytes()


def test_parameters_that_arrive_as_text(tmp_path):
    done = papermill(
        "01_gazetteer.ipynb", tmp_path / "out.ipynb", "-p", "fast", "false", "-y", "lr_encoder: 2e-5"
    )
    assert done.returncode == 0, done.stderr[-3000:]
    assert (Path(os.environ["SCDAG_RESULTS"]) / "smoke" / "hi,fast=False,lr_encoder=2e-05").is_dir()


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("lang", "xx", "unknown lang 'xx'; accepted: en, zh"),
        ("epohcs", 1, "'epohcs'; accepted: lang, profile"),
    ],
)
def test_a_wrong_parameter_is_refused(tmp_path, name, value, message):
    done = papermill("04_scdag.ipynb", tmp_path / "out.ipynb", "-p", name, value)
    assert done.returncode != 0
    assert message in done.stderr
