"""The tables of notebook 01."""

from collections.abc import Sequence
from typing import get_args

import numpy as np

from ..construction import Coverage, NamesTable, Rule, coverage
from ..corpus import Sentence
from ..gazetteer import Gazetteer
from ..tags import tag_names
from .greedy import GreedyGazetteer
from .paper import TABLE_1
from .presenting import Table, percent
from .profiles import TRACKS
from .scoring import Difference, interval, resamples
from .study import Study


def table_2(gazetteer: Gazetteer, words: Sequence[str]) -> Table:
    labels = sorted(gazetteer.labels)
    rows = [
        {"Words": word, **dict(zip(tag_names(labels), map(str, row)))}
        for word, row in zip(words, gazetteer.features([words], labels))
    ]
    return Table("Table 2: the rows that the gazetteer network reads", rows)


def best_types(study: Study, count: int = 12) -> Table:
    names, train = study.data.names, study.data.train
    counts, mapping = names.count_labels(train), names.fit(train)
    rows = [
        {
            "Type": kind,
            "Names": f"{len(names.names_of[kind]):,}",
            "Labels (training mentions)": ", ".join(f"{x} ({counts[kind][x]:,})" for x in mapping[kind]),
        }
        for kind in sorted(mapping, key=lambda kind: -counts[kind].total())[:count]
    ]
    note = f"{len(mapping):,} of the table's {len(counts):,} types get a label."
    return study.table("types", "The types that cover the most mentions", rows, note)


def rules(study: Study) -> Table:
    data, rows = study.data, []
    for rule in get_args(Rule):
        for support in (1, 2, 5):
            gazetteer = data.names.gazetteer(data.names.fit(data.train, rule=rule, min_support=support))
            rates = _rates(coverage(gazetteer, data.held_out))
            rows.append({"Ranked by": rule, "Minimum support": str(support), **rates})
    return study.table("rules", "Readings of a type's coverage, on held-out train, in per cent", rows)


def table_1(study: Study) -> Table:
    """For `multi`, a row for each language: its own names, under the mapping fitted on all training sets."""
    data, rows = study.data, []
    mappings = [data.names.fit(data.train, top) for top in (1, 2)]
    for part in data.parts or [data]:
        names = NamesTable(*part.name_files) if data.parts else data.names
        gazetteers = [names.gazetteer(mapping) for mapping in mappings]
        for gazetteer, mapping, papers in zip(gazetteers, ("Top one", "Top two"), ("manual", "statistical")):
            everything = coverage(gazetteer, part.train + part.held_out + part.dev)
            dev = _rates(coverage(gazetteer, part.dev))
            rows.append(
                {
                    "Language": TRACKS[part.lang] + " (dev only)" * (not part.train),
                    "Mapping": mapping,
                    "Names": f"{len(gazetteer):,}",
                    "Train + dev: present": percent(everything.present),
                    "Train + dev: right label": percent(everything.labelled),
                    **{f"Dev: {measure.lower()}".replace("f1", "F1"): rate for measure, rate in dev.items()},
                    "Paper: entries": f"{TABLE_1['entries'][part.lang]:,.0f}",
                    "Paper: coverage": f"{TABLE_1[papers][part.lang]:.1f}",
                }
            )
    claimed = TABLE_1["statistical"][study.lang] - TABLE_1["manual"][study.lang]
    both = gazetteers if not data.parts else [data.names.gazetteer(mapping) for mapping in mappings]
    study.finding("coverage", _coverage_gain(both, data.dev), claimed)
    note = "Top one stands in for the paper's manual mapping, and top two is its statistical one."
    note += " The names are not the paper's gazetteer." * (not data.is_sample)
    return study.table("table_1", "Table 1: coverage of mentions, in per cent", rows, note)


def _coverage_gain(gazetteers: Sequence[Gazetteer], sentences: Sequence[Sentence]) -> Difference:
    first, second = ([len({*one.match(s.words)} & {*s.spans}) for s in sentences] for one in gazetteers)
    weights = resamples(len(sentences))
    return interval(weights @ np.subtract(second, first) / (weights @ [len(s.spans) for s in sentences]))


def matching(study: Study) -> Table:
    gazetteer, dev = study.data.gazetteer, study.data.dev
    greedy = GreedyGazetteer(gazetteer, [sentence.words for sentence in dev])
    rows = [
        {"Matching": "Every match", **_rates(coverage(gazetteer, dev))},
        {"Matching": "Greedy longest match (flashtext)", **_rates(coverage(greedy, dev))},
    ]
    return study.table("matching", "Two readings of maximum length matching, on dev, in per cent", rows)


def _rates(rates: Coverage) -> dict[str, str]:
    figures = {"Present": rates.present, "Right label": rates.labelled, "Precision": rates.precision}
    return {name: percent(figure) for name, figure in {**figures, "F1": rates.f1}.items()}
