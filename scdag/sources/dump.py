"""Names from a Wikidata JSON dump, in one pass: decompressed on all cores, and parsed only where needed."""

import io
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import msgspec
import rapidgzip
from msgspec import Struct, defstruct

from ..files import InputError
from .wikidata import NOT_ENTITIES, PROPERTIES, Row, label_codes


class _Term(Struct):
    value: str


class _Target(Struct):
    id: int = msgspec.field(name="numeric-id")


class _Value(Struct):
    value: _Target


class _Snak(Struct):
    datavalue: _Value | None = None  # `somevalue` and `novalue` have none


class _Claim(Struct):
    mainsnak: _Snak
    rank: str


def _map_of(keys: Sequence[str], value: Any) -> Any:
    """The type of a map of which only these keys are parsed. An empty map may be written as `[]`."""
    fields = [(key.replace("-", "_"), value | None, msgspec.field(default=None, name=key)) for key in keys]
    return defstruct("Map", fields) | list | None


def read_dump(path: Path, languages: Sequence[str], min_sitelinks: int = 1) -> Iterator[Row]:
    """Each label and alias of each item, with each of its types."""
    codes = {lang: label_codes(lang) for lang in languages}
    wanted = sorted({code for some in codes.values() for code in some})
    parts = {
        "labels": _map_of(wanted, _Term),
        "aliases": _map_of(wanted, list[_Term]),
        "claims": _map_of(PROPERTIES, list[_Claim]),
        "sitelinks": dict[str, msgspec.Raw] | list | None,
    }
    decoder = msgspec.json.Decoder(
        defstruct("Item", [("type", str), *((n, t, None) for n, t in parts.items())])
    )
    for number, line in _entity_lines(path):
        try:
            item: Any = decoder.decode(line)
        except msgspec.DecodeError as error:
            raise InputError(f"{path}:{number}: not an entity of a Wikidata JSON dump ({error})") from None
        claims = [claim for name in PROPERTIES for claim in getattr(item.claims, name, None) or ()]
        values = [claim.mainsnak.datavalue for claim in claims if claim.rank != "deprecated"]
        kinds = dict.fromkeys(f"Q{value.value.id}" for value in values if value)
        if item.type != "item" or len(item.sitelinks or ()) < min_sitelinks or NOT_ENTITIES & kinds.keys():
            continue
        for lang, some in codes.items():
            terms = []
            for field in (code.replace("-", "_") for code in some):
                terms += [getattr(item.labels, field, None), *(getattr(item.aliases, field, None) or ())]
            for name in dict.fromkeys(term.value for term in terms if term):
                yield from ((lang, name, kind) for kind in kinds)


def _entity_lines(path: Path) -> Iterator[tuple[int, bytes]]:
    """A dump is one JSON array with an entity on each line."""
    line = b""
    with path.open("rb") as file:
        try:
            with rapidgzip.open(file, parallelization=0) if path.suffix in (".gz", ".bz2") else file as raw:
                for number, line in enumerate(io.BufferedReader(raw, 1 << 22), 1):
                    if line.strip() not in (b"[", b"]", b""):
                        yield number, line.rstrip(b",\r\n")
        except (RuntimeError, ValueError) as error:
            raise InputError(f"{path}: damaged archive ({str(error).splitlines()[0]})") from None
    if line.strip() != b"]":
        raise InputError(f"{path}: the dump ends before its closing `]`; is the download complete?")
