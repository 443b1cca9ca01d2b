"""Tagging speed on the German test sentences, and what int8 costs in accuracy."""

from collections.abc import Iterator
from itertools import chain
from pathlib import Path

import scdag
from scdag.names import read_names
from scdag.sources.multiconer import split_file
from scdag.study.data import load_data
from scdag.study.places import data_folder
from scdag.study.presenting import Table, percent
from scdag.tags import tag_names

from .peers import FOLDER, Failed, measure, runnable

PEERS = {
    "transformers pipeline": "transformers_peer",
    "Flair": "flair_peer",
    "SpanMarker": "span_marker_peer",
}
OURS = "scdag (plus with a CRF, names included)"
_CLOSE = 0.9  # on a sample, a peer this near the best may be the fastest after all


def german_model(encoder: str) -> Path:
    """The default method with its slowest head, trained for half an epoch and kept."""
    folder = FOLDER / f"de-{Path(encoder).name}"
    if not folder.exists():
        data = load_data("de", "real", offline=False)
        options = {"encoder": encoder, "head": "crf", "epochs": 1, "epoch_size": len(data.train) // 2}
        names = chain.from_iterable(map(read_names, data.name_files))
        scdag.train(data.train, dev=data.held_out, names=names, **options).save(folder)
    return folder


def tagging(encoders: list[str], _: list[str]) -> Iterator[Table]:
    """Every system tags a sample; then this project and the peers that may be fastest tag everything."""
    present = sorted(data_folder().glob("multiconer2/DE-German/de_test*.conll"))
    test = scdag.read_conll(present[0] if present else split_file(data_folder(), "de", "test", offline=False))
    texts, tags = [" ".join(sentence.words) for sentence in test], tag_names(sorted(scdag.COARSE))
    sample = texts[::40]
    for encoder in encoders:
        job = {"encoder": encoder, "tags": tags}
        systems = {OURS: ("ours", job | {"model": str(german_model(encoder))})}
        systems |= runnable({name: (system, job) for name, system in PEERS.items()})
        results, failures = {}, []
        for name, (system, its_job) in systems.items():
            slow = name == "SpanMarker"  # it pads every sentence alike, so fewer give the same rate
            try:
                [results[name]] = measure(
                    system, "tag", [its_job | {"texts": sample[::5] if slow else sample}]
                )
            except Failed as failure:
                failures.append(f"{name} {failure}.")
        best = max(result["rate"] for name, result in results.items() if name != OURS)
        whole = {
            n: measure(systems[n][0], "tag", [systems[n][1] | {"texts": texts}])[0]["rate"]
            for n in results
            if n == OURS or results[n]["rate"] > _CLOSE * best
        }
        fastest = max(whole.keys() - {OURS}, key=whole.__getitem__)
        rows = [
            {
                "System": name,
                "One sentence, ms": f"{1000 * result['one']:.1f}",
                f"Sentences a second, on {len(sample)}": f"{result['rate']:.0f}",
                f"On all {len(texts):,}": f"{whole[name]:.0f}" if name in whole else "",
            }
            for name, result in results.items()
        ]
        ratio = f"On all of them, scdag is {whole[OURS] / whole[fastest]:.2f}x the fastest peer."
        yield Table(f"Tagging with {encoder}", rows, " ".join([ratio, *failures]))


def int8(encoders: list[str], _: list[str]) -> Iterator[Table]:
    data, rows = load_data("de", "real", offline=False), []
    sentences = data.held_out + data.dev
    for encoder in encoders:
        tagged = {}
        for precision in ("fp32", "bf16", "int8"):
            tagger = scdag.Tagger.load(german_model(encoder), precision=precision)
            tagged[precision] = [sentence.tags for sentence in tagger.tag(sentences)]
            scores = scdag.score([sentence.tags for sentence in sentences], tagged[precision])
            rows.append(
                {
                    "Encoder": encoder,
                    "Precision": precision,
                    "Macro-F1": f"{100 * scores.macro_f1:.2f}",
                    "Micro-F1": f"{100 * scores.micro_f1:.2f}",
                    "F1 against fp32's entities": percent(
                        scdag.score(tagged["fp32"], tagged[precision]).micro_f1
                    ),
                }
            )
    yield Table(
        f"Accuracy by precision, on {len(sentences):,} German sentences of dev and held-out train", rows
    )
