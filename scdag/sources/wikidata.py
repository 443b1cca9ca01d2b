"""What the two routes to Wikidata share: which names and types count, and the table that they write."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from contextlib import ExitStack

from ..files import InputError, PathLike, write_text

Row = tuple[str, str, str]  # language, name, type

PROPERTIES = ("P31", "P106")  # instance of, and occupation
# Scholarly articles and Wikimedia's categories, templates, lists and disambiguation pages: they name nothing
# that a tagger looks for, and would fill most of a table.
NOT_ENTITIES = {"Q13442814", "Q4167836", "Q11266439", "Q13406463", "Q4167410"}
MAX_TYPES, PER_TYPE = 150, 10_000  # the default bounds on what a query service is asked for
_VARIANTS = {"zh": ["zh-hans", "zh-cn"], "pt": ["pt-br"]}


def label_codes(lang: str) -> list[str]:
    """The labels that count for a language. `mul` stands for all, and may be an item's only one."""
    if not re.fullmatch(r"[a-z]{2,3}(-[a-z]+)*", lang):
        raise InputError(f"{lang!r} is not a language code such as hi or pt-br")
    return list(dict.fromkeys([lang, *_VARIANTS.get(lang, []), "mul"]))


def write_tables(rows: Iterable[Row], paths: Mapping[str, PathLike]) -> Counter[str]:
    """Writes a names table for each language, and counts their rows. A failure leaves no table behind."""
    counts = Counter[str]()
    with ExitStack() as stack:
        tables = {lang: stack.enter_context(write_text(path)) for lang, path in paths.items()}
        for table in tables.values():
            table.write("name\ttype\n")
        for lang, name, kind in rows:
            if words := name.split():
                tables[lang].write(f"{' '.join(words)}\twd:{kind}\n")
                counts[lang] += 1
        if not counts:
            raise InputError(f"Wikidata gave no names for {', '.join(paths)}")
    return counts
