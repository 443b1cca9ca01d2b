import bz2
import gzip
import json
from http.server import BaseHTTPRequestHandler
from urllib.parse import parse_qs

import pytest
from pyoxigraph import Literal, NamedNode, Quad, QueryResultsFormat, Store

from scdag import InputError, Sentence, write_conll
from scdag.cli import main
from scdag.names import read_names
from scdag.sources import sparql
from scdag.sources.dump import read_dump
from scdag.study.data import load_data


def claim(number, rank="normal"):
    value = {"datavalue": {"value": {"entity-type": "item", "numeric-id": number}}} if number else {}
    return {"mainsnak": {"snaktype": "value" if number else "somevalue", **value}, "rank": rank}


def item(labels, p31, p106=(), aliases=(), wikis=("enwiki",)):
    return {
        "type": "item",
        "labels": {code: {"language": code, "value": name} for code, name in labels.items()} or [],
        "aliases": {"en": [{"language": "en", "value": name} for name in aliases]} if aliases else [],
        "claims": {
            "P31": list(p31),
            "P106": list(p106),
            "P17": [{"mainsnak": {"datavalue": {"value": "x"}}}],
        },
        "sitelinks": {wiki: {"site": wiki} for wiki in wikis} or [],
    }


ITEMS = [
    item({"mul": "Marie Curie", "zh-hans": "居里夫人"}, [claim(5)], [claim(169470), claim(9, "deprecated")]),
    item({"en": "Niels Bohr"}, [claim(5), claim(None)], [claim(169470)], aliases=['N.\t"Bohr"']),
    item({"en": "Oslo", "hi": "ओस्लो"}, [claim(515)]),
    item({"en": "Unlinked"}, [claim(515)], wikis=()),
    item({"en": "Category:Cities"}, [claim(4167836)]),
    item({}, [claim(515)]),
    {"type": "property", "labels": {"en": {"value": "occupation"}}, "claims": []},
]
DUMP = ("[\n" + ",\n".join(map(json.dumps, ITEMS)) + "\n]\n").encode()
PEOPLE = {
    (name, kind) for name in ("Marie Curie", "Niels Bohr", 'N. "Bohr"') for kind in ("wd:Q5", "wd:Q169470")
}


@pytest.mark.parametrize(
    ("suffix", "compress"), [("", bytes), (".gz", gzip.compress), (".bz2", bz2.compress)]
)
def test_a_dump_gives_several_tables_in_one_pass(write, tmp_path, suffix, compress):
    dump = write(compress(DUMP[:333]) + compress(DUMP[333:]), f"dump.json{suffix}")  # of two members
    arguments = ["names", "--dump", str(dump), "--lang", "en", "zh", "--out", f"{tmp_path}/{{lang}}.tsv.gz"]
    assert main(arguments) == 0
    assert set(read_names(tmp_path / "en.tsv.gz")) == {*PEOPLE, ("Oslo", "wd:Q515")}
    assert set(dict(read_names(tmp_path / "zh.tsv.gz"))) == {"居里夫人", "Marie Curie"}
    assert main(arguments) == 2  # the tables exist


def test_items_without_a_wiki_page_can_be_kept(write):
    assert ("en", "Unlinked", "Q515") in read_dump(write(DUMP, "dump.json"), ["en"], min_sitelinks=0)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.json", DUMP[:-2]),
        ("a.json", b"<html>\n"),
        ("a.json.gz", gzip.compress(DUMP)[:-60]),
        ("a.json.bz2", bz2.compress(DUMP)[:-60]),
        ("a.json.gz", b"<html>\n" * 9),
    ],
    ids=["cut", "page", "cut gzip", "cut bzip2", "page as gzip"],
)
def test_a_broken_dump_leaves_no_table(write, tmp_path, capsys, name, content):
    assert main(["names", "--dump", str(write(content, name)), "--lang", "en", "--out", f"{tmp_path}/t"]) == 2
    assert name in capsys.readouterr().err
    assert [path.name for path in tmp_path.iterdir()] == [name]


def as_store(items):
    """The entities as the query service holds them."""
    store = Store()
    for number, entity in enumerate(items):
        subject, facts = NamedNode(f"http://www.wikidata.org/entity/Q0{number}"), []
        for code, term in dict(entity["labels"]).items():
            facts.append(
                ("http://www.w3.org/2000/01/rdf-schema#label", Literal(term["value"], language=code))
            )
        for code, terms in dict(entity.get("aliases", ())).items():
            facts += [
                ("http://www.w3.org/2004/02/skos/core#altLabel", Literal(t["value"], language=code))
                for t in terms
            ]
        for name in ("P31", "P106"):
            for one in dict(entity["claims"]).get(name, ()):
                if one["rank"] != "deprecated":
                    kind = one["mainsnak"].get("datavalue", {}).get("value", {}).get("numeric-id")
                    target = f"entity/Q{kind}" if kind else ".well-known/genid/1f"
                    facts.append(
                        (
                            f"http://www.wikidata.org/prop/direct/{name}",
                            NamedNode(f"http://www.wikidata.org/{target}"),
                        )
                    )
        store.extend(Quad(subject, NamedNode(predicate), value) for predicate, value in facts)
        if "enwiki" in entity.get("sitelinks", ()):
            page = NamedNode(f"https://en.wikipedia.org/wiki/{number}")
            store.add(Quad(page, NamedNode("http://schema.org/about"), subject))
            store.add(
                Quad(page, NamedNode("http://schema.org/isPartOf"), NamedNode("https://en.wikipedia.org/"))
            )
    return store


@pytest.fixture
def service(serve, monkeypatch):
    """Oxigraph behind HTTP. `faults` holds the answers that replace the next results."""

    class Handler(BaseHTTPRequestHandler):
        store, queries, faults, waits, agents = as_store(ITEMS), [], [], [], set()

        def do_POST(self):
            [query] = parse_qs(self.rfile.read(int(self.headers["Content-Length"])).decode())["query"]
            self.queries.append(query)
            self.agents.add(self.headers["User-Agent"])
            fault = self.faults.pop(0) if self.faults else None
            body = self.store.query(query).serialize(format=QueryResultsFormat.JSON)
            self.send_response(fault if isinstance(fault, int) else 200)
            self.send_header("Content-Type", "application/sparql-results+json")
            self.send_header("Retry-After", "7")
            self.end_headers()
            self.wfile.write(body[:30] + b"\nTimeoutException" if fault == "broken off" else body)

        def log_message(self, *_):
            pass

    Handler.url = serve(Handler)
    monkeypatch.setattr(sparql, "sleep", Handler.waits.append)
    monkeypatch.setattr(sparql, "PAGE", 4)
    monkeypatch.setattr(sparql, "SMALLEST_PAGE", 1)
    return Handler


TRAIN = [
    Sentence(["marie", "curie", "left", "oslo"], ["B-PER", "I-PER", "O", "O"]),
    Sentence(['"}#\\u0022'], ["B-PER"]),
]


@pytest.fixture
def ask(service, tmp_path):
    write_conll(TRAIN, corpus := tmp_path / "train.conll")
    arguments = [
        "names",
        "--sparql",
        service.url,
        "--lang",
        "en",
        "--train",
        corpus,
        "--out",
        tmp_path / "en.tsv",
    ]
    return lambda *more: main([*map(str, arguments), *more])


@pytest.mark.parametrize("faults", [[], [429, 503], [500, "broken off"], [None, 504, None, 429]])
def test_the_members_of_the_mentions_types_are_fetched(ask, service, tmp_path, monkeypatch, faults):
    monkeypatch.setenv("SCDAG_CONTACT", "someone@example.org")
    service.faults += faults
    assert ask() == 0
    assert set(read_names(tmp_path / "en.tsv")) == PEOPLE
    assert service.waits.count(7) == faults.count(429) + faults.count(503)
    assert not any("oslo" in query.lower() for query in service.queries)  # it is no mention
    assert all("someone@example.org" in agent for agent in service.agents)


def test_a_second_run_resumes(ask, service, tmp_path):
    service.faults += [None, None, 403]
    assert ask() == 2
    assert not (tmp_path / "en.tsv").exists()
    assert ask() == 0
    assert len(service.queries) == len(set(service.queries)) + 1
    assert {path.name for path in tmp_path.iterdir()} == {"train.conll", "en.tsv"}


def test_the_size_is_bounded(ask, tmp_path):
    assert ask("--max-types", "1", "--per-type", "1") == 0
    rows = set(read_names(tmp_path / "en.tsv"))
    assert len({kind for _, kind in rows}) == 1
    assert {name for name, _ in rows} in ({"Marie Curie"}, {"Niels Bohr", 'N. "Bohr"'})


def test_a_study_without_a_table_asks_only_about_train(service, tmp_path, monkeypatch):
    monkeypatch.setenv("SCDAG_DATA", str(tmp_path))
    write_conll(TRAIN, tmp_path / "multiconer2/EN-English/en_train.conll")
    write_conll([Sentence(["oslo"], ["B-LOC"])], tmp_path / "multiconer2/EN-English/en_dev.conll")
    for offline in (True, False):  # switched off, and then out of reach
        with pytest.raises(InputError, match="scdag names --dump"):
            load_data("en", "real", offline)
    monkeypatch.setenv("SCDAG_SPARQL_URL", service.url)
    assert set(read_names(*load_data("en", "real", offline=False).name_files)) == PEOPLE
    assert not any("oslo" in query.lower() for query in service.queries)
