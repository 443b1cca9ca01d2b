"""Build a names table from Wikidata."""

import shutil
from argparse import ArgumentParser, Namespace
from pathlib import Path

lazy from tqdm import tqdm

from ..files import InputError
from ..settings import convert
from ..sources.wikidata import MAX_TYPES, PER_TYPE, write_tables
from .train import read_labelled
lazy from ..sources.dump import read_dump
lazy from ..sources.sparql import Service, query_names


def declare(parser: ArgumentParser) -> None:
    source, add = parser.add_mutually_exclusive_group(required=True), parser.add_argument
    source.add_argument("--dump", type=Path, metavar="FILE", help="a JSON dump: plain, .gz or .bz2")
    source.add_argument(
        "--sparql", metavar="URL", help="a query service, as https://query.wikidata.org/sparql"
    )
    add("--lang", required=True, nargs="+", action="extend", help="language codes; several only with --dump")
    add("--out", required=True, metavar="TABLE", help="for several languages, with {lang} in it")
    add(
        "--min-sitelinks",
        default=1,
        metavar="N",
        help="with --dump: wiki pages that an item needs (default: 1)",
    )
    add(
        "--train",
        metavar="F",
        help="with --sparql: the training corpus, whose mentions are sent to the service",
    )
    add("--max-types", default=MAX_TYPES, metavar="N", help="with --sparql (default: %(default)s)")
    add(
        "--per-type", default=PER_TYPE, metavar="N", help="with --sparql: items a type (default: %(default)s)"
    )
    add("--overwrite", action="store_true", help="replace TABLE")


def run(options: Namespace) -> None:
    paths = {lang: Path(options.out.replace("{lang}", lang)) for lang in options.lang}
    if len(set(paths.values())) < len(paths):
        raise InputError("for several languages, --out needs {lang} in it, as names/{lang}.tsv.gz")
    if (taken := next(filter(Path.exists, paths.values()), None)) and not options.overwrite:
        raise InputError(f"{taken} exists; choose another place, or give --overwrite")
    limits = [
        convert(name, getattr(options, name), int) for name in ("min_sitelinks", "max_types", "per_type")
    ]
    if options.dump:
        rows = read_dump(options.dump, list(paths), limits[0])
        counts = write_tables(tqdm(rows, unit=" rows", unit_scale=True, leave=False), paths)
    elif len(paths) > 1 or not options.train:
        raise InputError(
            "--sparql takes one language, and needs --train: the corpus whose mentions to look up"
        )
    else:
        [(lang, path)] = paths.items()
        service = Service(options.sparql, Path(f"{path}.answers"))
        counts = write_tables(query_names(service, lang, read_labelled(options.train), *limits[1:]), paths)
        shutil.rmtree(service.cache)
    for lang, path in paths.items():
        print(f"{path}: {counts[lang]:,} rows")
