"""The matcher beside flashtext, with as many names as the paper's English gazetteer. Memory needs Linux."""

import gc
import random
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from resource import getpagesize
from typing import Any

from flashtext import KeywordProcessor

import scdag
from scdag.names import read_names
from scdag.study.data import load_data
from scdag.study.presenting import Table

from .peers import FOLDER

NAMES = 3_000_000
ENTRIES, SAVED = FOLDER / "entries.tsv", FOLDER / "entries.npz"


def seconds(work: Callable[[], Any]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def resident() -> int:
    return int(Path("/proc/self/statm").read_text().split()[1]) * getpagesize()


def measure(system: str, sentences: list[list[str]]) -> dict[str, float]:
    """In a fresh process. Each pass is the first over this text, so nothing is remembered from another."""
    texts, words = [" ".join(sentence) for sentence in sentences], sum(map(len, sentences))
    gc.freeze()
    before, started = resident(), time.perf_counter()
    if system == "flashtext":
        keywords = KeywordProcessor()
        for name, label in read_names(ENTRIES):
            keywords.add_keyword(name, label)
    else:
        keywords = scdag.Gazetteer.load(SAVED)
    ready = time.perf_counter() - started
    gc.freeze()  # or the collector would keep walking flashtext's dictionaries

    def rate(work: Callable[[Any], Any]) -> float:
        fresh = (keywords if system == "flashtext" else scdag.Gazetteer.load(SAVED) for _ in range(3))
        return words / min(seconds(lambda one=one: work(one)) for one in fresh) / 1e6

    def find(one: Any, text: str) -> Any:
        return one.extract_keywords(text, span_info=True) if system == "flashtext" else one.find(text)

    matches, memory = sum(len(find(keywords, text)) for text in texts), resident() - before
    each = rate(lambda one: sum(len(find(one, text)) for text in texts))
    features = (
        each if system == "flashtext" else rate(lambda one: one.features(sentences, sorted(one.labels)))
    )
    return {
        "Memory after use, MB": memory / 1e6,
        "Ready in, s": ready,
        "Tokenized corpus, M words a second": features,
        "Raw sentences, M words a second": each,
        "One long text, M words a second": rate(lambda one: find(one, "\n".join(texts))),
        "Entities found a word": matches / words,
    }


def matching(*_: list[str]) -> Iterator[Table]:
    data = load_data("en", "real", offline=False)
    construction = seconds(lambda: data.gazetteer)
    # The English gazetteer is filled up with names made of the halves of two of its own.
    # Each name has one label, which is all that flashtext can hold.
    entries, rng = list(dict(iter(data.gazetteer)).items()), random.Random(0)
    halves, names = [entry for entry in entries if " " in entry[0]], {name for name, _ in entries}
    while len(names) < NAMES:
        (first, label), (second, _) = rng.choices(halves, k=2)
        if (name := f"{first.rpartition(' ')[0]} {second.rpartition(' ')[2]}") not in names:
            names.add(name)
            entries.append((name, label))
    FOLDER.mkdir(parents=True, exist_ok=True)
    ENTRIES.write_text("".join(f"{name}\t{label}\n" for name, label in entries), encoding="utf-8")
    building = seconds(lambda: scdag.Gazetteer.from_entries(ENTRIES).save(SAVED))
    sentences, results = [sentence.words for sentence in data.train], {}
    for system in ("scdag", "flashtext"):
        with ProcessPoolExecutor(1, get_context("spawn")) as pool:
            results[system] = pool.submit(measure, system, sentences).result()
    rows = [
        {"": name, "scdag": f"{ours:,.2f}", "flashtext": f"{theirs:,.2f}", "Ratio": f"{ours / theirs:.2f}x"}
        for (name, ours), theirs in zip(results["scdag"].items(), results["flashtext"].values())
    ]
    note = (
        f"Building and saving these names took {building:.0f} s. Statistical construction from the English "
        f"names table ({len(data.gazetteer):,} names kept) took {construction:.1f} s."
    )
    yield Table(f"Matching {NAMES:,} names against English train", rows, note)
