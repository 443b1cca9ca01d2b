"""Names from a Wikidata query service, by the paper's route.

Training mentions are looked up to find the types that matter; the table then holds members of those types.
"""

import hashlib
import json
import os
import warnings
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from email.utils import parsedate_to_datetime
from http.client import HTTPException
from importlib.metadata import version
from pathlib import Path
from time import sleep, time
from urllib.error import HTTPError, URLError
from urllib.parse import urlencode
from urllib.request import Request, urlopen

from tqdm import tqdm

from ..corpus import Sentence
from ..files import InputError, MissingData, atomic
from ..text import is_unspaced
from .wikidata import MAX_TYPES, NOT_ENTITIES, PER_TYPE, PROPERTIES, Row, label_codes

URL = "https://query.wikidata.org/sparql"
BATCH, PAGE, SMALLEST_PAGE = 400, 5000, 100  # spellings a look-up, and items a page
_TRIES, _PAUSE, _LONGEST_WAIT = 5, 0.2, 900  # the last two in seconds

_PREFIXES = """PREFIX wd: <http://www.wikidata.org/entity/>
PREFIX wdt: <http://www.wikidata.org/prop/direct/>
PREFIX rdfs: <http://www.w3.org/2000/01/rdf-schema#>
PREFIX skos: <http://www.w3.org/2004/02/skos/core#>
PREFIX schema: <http://schema.org/>
"""
_HAS_TYPE, _HAS_NAME = "|".join(f"wdt:{name}" for name in PROPERTIES), "rdfs:label|skos:altLabel"


class TooSlow(Exception):
    """The service gave a query up. A smaller one may pass."""


class Service:
    """Asks one thing at a time, waits when told to, and keeps each answer, so that a second run resumes."""

    def __init__(self, url: str, cache: Path) -> None:
        if not url.startswith(("http://", "https://")):
            raise InputError(f"{url!r} is not the address of a query service, such as {URL}")
        self.url, self.cache = url, cache
        contact = os.environ.get("SCDAG_CONTACT", "no contact given")
        agent = f"scdag/{version('scdag')} (names for an NER gazetteer; {contact})"
        self.headers = {"User-Agent": agent, "Accept": "application/sparql-results+json"}

    def select(self, query: str) -> list[dict[str, str]]:
        path = self.cache / f"{hashlib.sha256(f'{self.url} {query}'.encode()).hexdigest()[:24]}.json"
        if not path.exists():
            rows = self._ask(
                Request(self.url, urlencode({"query": _PREFIXES + query}).encode(), self.headers)
            )
            with atomic(path) as draft:
                draft.write_text(json.dumps(rows))
        return json.loads(path.read_text())

    def _ask(self, request: Request) -> list[dict[str, str]]:
        wait = _PAUSE
        for _ in range(_TRIES):
            sleep(wait)
            try:
                with urlopen(request, timeout=75) as response:
                    if "json" not in response.headers.get_content_type():
                        raise MissingData(f"{self.url} does not answer as a query service")
                    rows = json.loads(response.read())["results"]["bindings"]
                return [{name: cell["value"] for name, cell in row.items()} for row in rows]
            except HTTPError as error:
                if error.code in (500, 504):
                    raise TooSlow from None
                wait = _retry_after(error.headers.get("Retry-After"))
                if error.code not in (429, 502, 503) or wait > _LONGEST_WAIT:
                    hint = "Wikidata wants a contact: set SCDAG_CONTACT to your e-mail address, or try later"
                    raise MissingData(f"{self.url} refused the query ({error}). {hint}") from None
            except URLError as error:
                raise MissingData(f"cannot reach {self.url} ({error.reason})") from None
            except OSError, HTTPException, json.JSONDecodeError, UnicodeDecodeError:
                raise TooSlow from None  # at its time limit the service breaks off in mid-answer
        raise MissingData(f"{self.url} stays busy. Try again later; the answers so far are kept")


def _retry_after(header: str | None) -> float:
    with suppress(ValueError):
        return int(header or "")
    with suppress(ValueError):
        return max(0, parsedate_to_datetime(header or "").timestamp() - time())
    return 60


def query_names(
    service: Service,
    lang: str,
    train: Sequence[Sentence],
    max_types: int = MAX_TYPES,
    per_type: int = PER_TYPE,
) -> Iterator[Row]:
    """The looked-up mentions themselves stay out, or the table would know train far better than new text."""
    mentions = {_written(sentence.words[start:end]) for sentence in train for start, end, _ in sentence.spans}
    # Wikidata compares exactly, and a corpus may be in lower case.
    spellings = sorted(
        {form for name in mentions for form in (name, name.title(), name.capitalize(), name.upper())}
    )
    literals = [
        f"{json.dumps(name, ensure_ascii=False)}@{code}" for name in spellings for code in label_codes(lang)
    ]
    found = set()
    for start in tqdm(range(0, len(literals), BATCH), "Looking up mentions", leave=False):
        found |= _look_up(service, literals[start : start + BATCH])
    counts = Counter(kind for _, kind in sorted(found) if kind not in NOT_ENTITIES)
    for kind, _ in tqdm(counts.most_common(max_types), "Fetching types", leave=False):
        yield from ((lang, name, kind) for name in sorted(_members(service, lang, kind, per_type)))


def _written(words: Sequence[str]) -> str:
    spaced = (
        word if is_unspaced(word) or is_unspaced(last) else f" {word}"
        for last, word in zip(["", *words], words)
    )
    return "".join(spaced).replace("\\", "").strip(" ,।")  # SPARQL would read `\u` even inside a string


def _look_up(service: Service, literals: list[str]) -> set[tuple[str, str]]:
    """(name, type) pairs."""
    pattern = f"VALUES ?name {{ {' '.join(literals)} }} ?item {_HAS_NAME} ?name . ?item {_HAS_TYPE} ?type"
    try:
        rows = service.select(f"SELECT DISTINCT ?name ?type WHERE {{ {pattern} }}")
    except TooSlow:
        if len(literals) == 1:
            raise MissingData(f"{service.url} fails on the smallest query; try again later") from None
        half = len(literals) // 2
        return _look_up(service, literals[:half]) | _look_up(service, literals[half:])
    pairs = ((row["name"].casefold(), row["type"].rpartition("/")[2]) for row in rows)
    return {(name, kind) for name, kind in pairs if kind[:1] == "Q" and kind[1:].isdecimal()}


def _members(service: Service, lang: str, kind: str, most: int) -> set[str]:
    """The names of a type's items that have an article in the language's Wikipedia."""
    wiki, codes = f"<https://{lang.split('-')[0]}.wikipedia.org/>", json.dumps(label_codes(lang))[1:-1]
    # There is no ORDER BY: sorting a large type would never finish.
    has_article = f"?page schema:about ?item ; schema:isPartOf {wiki}"
    items = f"SELECT DISTINCT ?item WHERE {{ ?item {_HAS_TYPE} wd:{kind} . {has_article} }}"
    its_names = f"OPTIONAL {{ ?item {_HAS_NAME} ?name FILTER(LANG(?name) IN ({codes})) }}"
    names, offset, size = set[str](), 0, PAGE
    while offset < most:
        size = min(size, most - offset)
        try:
            rows = service.select(
                f"SELECT * WHERE {{ {{ {items} LIMIT {size} OFFSET {offset} }} {its_names} }}"
            )
        except TooSlow:
            if size <= SMALLEST_PAGE:
                warnings.warn(f"the service gave up on type {kind} after {offset} items", stacklevel=2)
                break
            size = max(size // 4, SMALLEST_PAGE)
            continue
        names |= {row["name"] for row in rows if "name" in row}
        if len({row["item"] for row in rows}) < size:
            break
        offset += size
    return names
