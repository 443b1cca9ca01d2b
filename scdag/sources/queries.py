"""Search queries: MS MARCO and ORCAS for English, and MIRACL's topics for seven other languages."""

from pathlib import Path

from ..files import InputError, read_lines
from .download import download, present

MOST = 20_000  # of a source
_MARCO = "https://msmarco.z22.web.core.windows.net/msmarcoranking/{}-doctrain-queries.tsv.gz"
_MIRACL = "https://huggingface.co/datasets/miracl/miracl/resolve/main/miracl-v1.0-{0}/topics/topics.miracl-v1.0-{0}-{1}.tsv"
NAMES = {"msmarco": "MS MARCO", "orcas": "ORCAS", "miracl": "MIRACL"}
SOURCES = {"en": ["msmarco", "orcas"]} | {
    lang: ["miracl"] for lang in ("bn", "de", "es", "fa", "fr", "hi", "zh")
}


def query_file(data: Path, lang: str, source: str, offline: bool) -> Path:
    folder = data / "queries" / lang
    if path := present(folder, f"{source}.tsv*"):
        return path
    if source == "miracl":  # German has no training topics
        url, lines = _MIRACL.format(lang, "dev" if lang == "de" else "train"), None
    else:
        url, lines = _MARCO.format(source), MOST
    return download(url, folder / f"{source}.tsv", offline, read_queries, lines)


def read_queries(path: Path) -> list[str]:
    """Rows of `number<TAB>query`."""
    queries = []
    for number, line in zip(range(1, MOST + 1), read_lines(path)):
        _, tab, query = line.strip().partition("\t")
        if tab:
            queries.append(query)
        elif line.strip():
            raise InputError(f"{path}:{number}: expected a number, a tab and a query")
    return queries
