"""The tables of notebook 01."""

from collections.abc import Sequence
from typing import get_args

from ..construction import Coverage, Rule, coverage
from ..gazetteer import Gazetteer
from ..tags import tag_names
from .greedy import GreedyGazetteer
from .paper import TABLE_1
from .presenting import Table, percent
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
    data, rows = study.data, []
    for top, name in ((1, "Top one (stands in for the manual mapping)"), (2, "Top two (statistical)")):
        gazetteer = data.names.gazetteer(data.names.fit(data.train, top))
        everything = coverage(gazetteer, data.train + data.held_out + data.dev)
        dev = _rates(coverage(gazetteer, data.dev))
        rows.append(
            {
                "Mapping": name,
                "Names": f"{len(gazetteer):,}",
                "Train + dev: present": percent(everything.present),
                "Train + dev: right label": percent(everything.labelled),
                **{
                    f"Dev: {measure[0].lower()}{measure[1:]}".replace("f1", "F1"): v
                    for measure, v in dev.items()
                },
                "Paper: entries": f"{TABLE_1['entries'][study.lang]:,.0f}",
                "Paper: coverage": f"{TABLE_1['manual' if top == 1 else 'statistical'][study.lang]:.1f}",
            }
        )
    files = ", ".join(f"`{path.name}`" for path in data.name_files)
    note = f"Names from {files}" + ("." if data.is_sample else ", which are not the paper's gazetteer.")
    return study.table("table_1", "Table 1: coverage of mentions, in per cent", rows, note)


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
