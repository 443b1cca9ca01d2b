"""How a trained tagger does in everyday use: on ordinary text, and with names added after training."""

import random
import re
from collections.abc import Iterator
from itertools import accumulate

import scdag
from scdag import Sentence, Tagger
from scdag.construction import mention_key
from scdag.metrics import score_spans
from scdag.study.counting import Seen
from scdag.study.data import load_data
from scdag.study.presenting import Table, percent
from scdag.tags import Span

from .tagging import german_model


def as_typed(sentence: Sentence) -> tuple[str, list[Span]]:
    """The sentence with capitals and with its punctuation closed up, and its entities in characters."""
    words, tags = sentence.words, sentence.tags or []
    cased = [
        w[:1].upper() + w[1:] if n == 0 or tag != "O" else w for n, (w, tag) in enumerate(zip(words, tags))
    ]
    gaps = [
        " " * (last not in "([„" and not re.fullmatch(r"[.,;:!?)\]“]", word))
        for last, word in zip(["(", *words], words)
    ]
    ends = list(accumulate(len(gap + word) for gap, word in zip(gaps, cased)))
    spans = [Span(ends[a] - len(cased[a]), ends[b - 1], label) for a, b, label in sentence.spans]
    return "".join(gap + word for gap, word in zip(gaps, cased)), spans


def raw_text(tagger: Tagger, dev: list[Sentence]) -> Table:
    texts, gold = zip(*map(as_typed, dev))
    offsets = accumulate((len(text) + 1 for text in texts), initial=0)
    in_document = [
        Span(a + offset, b + offset, x) for offset, spans in zip(offsets, gold) for a, b, x in spans
    ]

    def found(some: list[str]) -> list[list[Span]]:
        return [[Span(e.start, e.end, e.label) for e in entities] for entities in tagger.predict(some)]

    scores = {
        "Lower-cased and pre-split, as in the corpus": tagger.evaluate(dev),
        "Cased, with punctuation closed up": score_spans(gold, found(list(texts))),
        "The same, all run together as one document": score_spans([in_document], found([" ".join(texts)])),
    }
    rows = [
        {"Input": n, "Macro-F1": percent(s.macro_f1), "Micro-F1": percent(s.micro_f1)}
        for n, s in scores.items()
    ]
    return Table("German dev as ordinary text", rows)


def new_names(tagger: Tagger, dev: list[Sentence], seen: set[str]) -> Table:
    """The lists here are made from dev on purpose: they play a user who knows the names to look for."""
    rng = random.Random(0)
    mentions = [
        (n, span, mention_key(s.words[span.start : span.end])) for n, s in enumerate(dev) for span in s.spans
    ]
    unseen = [(number, span, name) for number, span, name in mentions if name not in seen]
    right = [(name, span.label) for _, span, name in unseen]
    mislabelled = [(name, rng.choice([x for x in tagger.labels if x != label])) for name, label in right]
    plain = sorted(
        {word for s in dev for word, tag in zip(s.words, s.tags or ()) if tag == "O" and word.isalpha()}
    )
    lists = {
        "Nothing": [],
        "The unseen names": right,
        "The same, a fifth under a wrong label": [
            rng.choice([one] * 4 + [other]) for one, other in zip(right, mislabelled)
        ],
        "The same, all under a wrong label": mislabelled,
        "As many ordinary words, under random labels": [
            (w, rng.choice(tagger.labels)) for w in rng.sample(plain, len(right))
        ],
    }
    rows = []
    for name, entries in lists.items():
        tagger.gazetteer = scdag.Gazetteer.from_entries(entries)
        predicted = [sentence.spans for sentence in tagger.tag(dev)]
        recall = sum(span in predicted[number] for number, span, _ in unseen) / len(unseen)
        micro = score_spans([sentence.spans for sentence in dev], predicted).micro_f1
        rows.append(
            {"Added to the gazetteer": name, "Recall on unseen": percent(recall), "Micro-F1": percent(micro)}
        )
    return Table(
        f"Names added after training, for the {len(unseen)} mentions of German dev not seen in train", rows
    )


def everyday(encoders: list[str], _: list[str]) -> Iterator[Table]:
    data, tagger = load_data("de", "real", offline=False), Tagger.load(german_model(encoders[0]))
    yield raw_text(tagger, data.dev)
    yield new_names(tagger, data.dev, Seen.of(data.train).mentions)
