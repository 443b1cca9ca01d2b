import re
import shutil
from dataclasses import fields
from pathlib import Path

import pytest

import scdag
from scdag import training
from scdag.lexnorm import write_norm
from scdag.pretrained import load_pretrained
from scdag.sources.sample import SAMPLE_CLEAN_TEXT, sample_posts

ROOT = Path(__file__).parents[1]
GUIDE = (ROOT / "docs/tagger.md").read_text(encoding="utf-8")


def test_the_guides_code_runs(tiny, english, gazetteer, write, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(training, "load_pretrained", lambda _: load_pretrained(tiny))
    monkeypatch.chdir(tmp_path)
    scdag.write_conll(english * 2, "train.conll")
    write("".join(f"{name}\t{label}\n" for name, label in gazetteer), "names.tsv")
    exec("\n".join(re.findall(r"```python\n(.*?)```", GUIDE, re.S)), {})
    printed = capsys.readouterr().out
    assert "Tromsø HumanSettlement 18 24" in printed
    assert "text='iPhone 14'" in printed


def test_the_normalizers_code_runs(tiny, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(training, "load_pretrained", lambda _: load_pretrained(tiny))
    monkeypatch.chdir(tmp_path)
    for name in ("train.norm", "test.norm"):
        write_norm(sample_posts(), name)
    shutil.copy(SAMPLE_CLEAN_TEXT, "clean.txt")
    exec(re.findall(r"```python\n(.*?)```", (ROOT / "docs/normalizer.md").read_text("utf-8"), re.S)[0], {})
    assert "i don't know you!" in capsys.readouterr().out


def test_the_guide_names_every_setting():
    assert [field.name for field in fields(scdag.Settings) if f"`{field.name}`" not in GUIDE] == []


@pytest.mark.parametrize(
    "page", [ROOT / "README.md", ROOT / "results/README.md", *ROOT.glob("docs/*.md")], ids=str
)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!http)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [link for link in links if not (page.parent / link).exists()] == []
