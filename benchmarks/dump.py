"""`scdag names --dump` beside qwikidata, on the opening of a real dump, repeated."""

import bz2
import gzip
import tempfile
from collections.abc import Iterator
from pathlib import Path

from qwikidata.entity import WikidataItem
from qwikidata.json_dump import WikidataJsonDump

from scdag.sources.dump import read_dump
from scdag.sources.wikidata import PROPERTIES
from scdag.study.places import data_folder
from scdag.study.presenting import Table

from .matching import seconds

COPIES = {gzip: 10, bz2: 3}


def peer_rows(path: Path, languages: list[str]) -> Iterator[tuple[str, str, str]]:
    for entity in WikidataJsonDump(str(path)):
        if entity["type"] == "item":
            item = WikidataItem(entity)
            snaks = [claim.mainsnak for name in PROPERTIES for claim in item.get_claim_group(name)]
            kinds = [f"Q{snak.datavalue.value['numeric-id']}" for snak in snaks if snak.datavalue]
            for lang in languages:
                names = filter(None, [item.get_label(lang), *item.get_aliases(lang)])
                yield from ((lang, name, kind) for name in names for kind in kinds)


def dump(_: list[str], languages: list[str]) -> Iterator[Table]:
    sources = sorted(data_folder().glob("wikidata/*.json.bz2"))
    text = b"\n".join(bz2.decompress(path.read_bytes()) for path in sources)
    lines = [line.rstrip(b",") for line in text.splitlines() if line.startswith(b"{")]
    rows = []
    for (module, copies), suffix in zip(COPIES.items(), ("gz", "bz2")) if lines else ():
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, f"dump.json.{suffix}")
            path.write_bytes(module.compress(b"[\n" + b",\n".join(lines * copies) + b"\n]\n", 6))
            ours, theirs = (
                copies * len(lines) / seconds(lambda read=read, path=path: list(read(path, languages)))
                for read in (read_dump, peer_rows)
            )
        rows.append(
            {
                "File": suffix,
                "scdag": f"{ours:,.0f}",
                "qwikidata": f"{theirs:,.0f}",
                "Ratio": f"{ours / theirs:.2f}x",
            }
        )
    yield Table("Entities of a Wikidata dump a second", rows or [{"File": "no data/wikidata/*.json.bz2"}])
