"""Training speed: the steady rate of each system's loop, and whole processes."""

import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from itertools import zip_longest
from typing import Any

import torch
from transformers import AutoConfig, AutoTokenizer

from scdag import Sentence, write_conll
from scdag.corpus import labels_of
from scdag.hardware import choose_hardware
from scdag.pieces import Splitter
from scdag.study.data import load_data
from scdag.study.presenting import Table
from scdag.tags import tag_names

from .peers import FOLDER, Failed, measure, python_for, runnable
from .systems import BATCH, GPU

HARDWARE = choose_hardware()
INT8, FLOAT = HARDWARE.trains_in_int8, "bf16" if HARDWARE.dtype == torch.bfloat16 else "fp32"
LIMITS = [FLOAT, "int8"] * INT8
BATCHES = 16 if GPU else 4
PEERS = {"transformers Trainer": "transformers_peer", "Flair": "flair_peer", "SpanMarker": "span_marker_peer"}
OURS, FULL, PLAIN = "scdag, Base", "scdag, SCDAG with a CRF (stage 2)", "plain fp32 loop with pytorch-crf"


def typical_batches(sentences: list[Sentence], tokenizer: Any) -> list[Sentence]:
    """Batches from evenly spaced places of the corpus sorted by length: an epoch in small."""
    pieces = tokenizer([sentence.words for sentence in sentences], is_split_into_words=True)["input_ids"]
    ordered = [sentences[index] for index in sorted(range(len(pieces)), key=lambda index: len(pieces[index]))]
    starts = (len(ordered) * (2 * part + 1) // (2 * BATCHES) for part in range(BATCHES))
    return [sentence for start in starts for sentence in ordered[start : start + BATCH]]


def loops(encoders: list[str], languages: list[str]) -> Iterator[Table]:
    corpora = {lang: load_data(lang, "real", offline=False) for lang in languages}
    for lang, data in corpora.items():
        data.gazetteer.save(FOLDER / f"{lang}.npz")
    for encoder in encoders:
        tokenizer, config = AutoTokenizer.from_pretrained(encoder), AutoConfig.from_pretrained(encoder)
        jobs, operations = [], []
        for data in corpora.values():
            chosen = typical_batches(data.train, tokenizer)
            sentences = [(sentence.words, sentence.tags) for sentence in chosen]
            jobs.append(
                {"encoder": encoder, "tags": tag_names(labels_of(data.train)), "sentences": sentences}
            )
            windows = Splitter(tokenizer, 512, keep_markers=False).windows([s.words for s in chosen])
            weights = (
                config.num_hidden_layers
                * config.hidden_size
                * (4 * config.hidden_size + 2 * config.intermediate_size)
            )
            operations.append(6 * weights * sum(len(window.ids) for window in windows) / len(chosen))
        # Each of ours is timed next to its partner, because a shared machine's speed drifts.
        full = [job | {"gazetteer": str(FOLDER / f"{lang}.npz")} for job, lang in zip(jobs, languages)]
        ours = measure(
            "ours", "train", [job for a, b in zip(jobs, full) for job in (a | {"limited": LIMITS}, b)]
        )
        rates = {
            OURS: [result["rate"] for result in ours[::2]],
            FULL: [result["rate"] for result in ours[1::2]],
        }
        others = (
            {f"{OURS} without int8": ("ours", [job | {"precision": FLOAT} for job in jobs])} if INT8 else {}
        )
        others |= {name: (system, jobs) for name, system in PEERS.items()} | {PLAIN: ("plain", jobs)}
        for name in ("SpanMarker", PLAIN):  # slow, and they do not group by length: one mixed batch will do
            others[name] = others[name][0], [job | {"sentences": job["sentences"][::BATCHES]} for job in jobs]
        del others["SpanMarker"][1][1:]  # it pads every sentence alike, so one language shows its rate
        failures = []
        for name, (system, its_jobs) in runnable(others).items():
            try:
                rates[name] = [result["rate"] for result in measure(system, "train", its_jobs)]
            except Failed as failure:
                failures.append(f"{name} {failure}.")
        fastest = [*map(max, zip_longest(*(rates[name] for name in PEERS if name in rates), fillvalue=0))]
        cells = {name: [f"{rate:.1f}" for rate in row] for name, row in rates.items()}
        ratios = {
            "Base / fastest peer": fastest,
            "Base / plain loop": rates.get(PLAIN, []),
            "SCDAG's time / Base's": rates[FULL],
        }
        cells |= {
            name: [f"{a / b:.2f}x" for a, b in zip(rates[OURS], row)] for name, row in ratios.items() if row
        }
        for kind in LIMITS:
            cells[f"Base's share of the limit in {kind}"] = [
                f"{result['rate'] * count / result[kind]:.0%}" for result, count in zip(ours[::2], operations)
            ]
        rows = [{"Sentences a second": name, **dict(zip(languages, row))} for name, row in cells.items()]
        yield Table(f"Training with {encoder}", rows, " ".join(failures))


def processes(encoders: list[str], languages: list[str]) -> Iterator[Table]:
    """One epoch over the whole corpus, from starting Python to the saved model."""
    python_for("transformers_peer")
    rows = []
    for encoder in encoders:
        for lang in languages:
            corpus = load_data(lang, "real", offline=False)
            job = {"encoder": encoder, "tags": tag_names(labels_of(corpus.train))}
            with tempfile.TemporaryDirectory() as folder:
                # `scdag train` holds out and scores the same 5% again, so both train on the same sentences.
                write_conll(corpus.train + corpus.held_out, f"{folder}/train.conll")
                command = ["train", f"{folder}/train.conll", "--out", f"{folder}/ours", "--encoder", encoder]
                started = time.perf_counter()
                subprocess.run(
                    [sys.executable, "-m", "scdag", *command, "--epochs", "1", "--method", "base"],
                    capture_output=True,
                    check=True,
                )
                between, sentences = time.perf_counter(), [(s.words, s.tags) for s in corpus.train]
                measure(
                    "transformers_peer", "whole", [job | {"sentences": sentences, "folder": f"{folder}/peer"}]
                )
                ours, theirs = between - started, time.perf_counter() - between
            times = {
                "scdag train": f"{ours:.0f} s",
                "Trainer": f"{theirs:.0f} s",
                "Ratio": f"{theirs / ours:.2f}x",
            }
            rows.append({"Encoder": encoder, "Language": lang, **times})
    yield Table("One epoch as a whole process", rows)
