import gzip
from http.server import BaseHTTPRequestHandler

import pytest

from scdag import InputError
from scdag.sources import multilexnorm, queries


@pytest.fixture
def answer(serve, monkeypatch):
    """Whatever is asked for, the server gives this body."""

    def with_body(body):
        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                self.send_response(200)
                self.end_headers()
                self.wfile.write(body)

        monkeypatch.setenv("SCDAG_MIRROR", serve(Handler))

    return with_body


def test_only_the_first_lines_of_a_large_file_are_kept(answer, tmp_path, monkeypatch):
    monkeypatch.setattr(multilexnorm, "CLEAN_LINES", 3)
    answer(gzip.compress(b"a line\n" * 10))
    files = multilexnorm.clean_files(tmp_path, "trde", offline=False)
    assert {path.name: path.read_text() for path in files} == dict.fromkeys(
        ["tr.txt", "de.txt"], "a line\n" * 3
    )


def test_queries_and_posts_are_fetched(answer, tmp_path):
    answer(b"7\twho\n")
    assert queries.read_queries(queries.query_file(tmp_path, "hi", "miracl", offline=False)) == ["who"]
    assert multilexnorm.norm_file(tmp_path, "tr", "train", offline=False).read_bytes() == b"7\twho\n"


@pytest.mark.parametrize(
    "fetch",
    [
        lambda folder: multilexnorm.norm_file(folder, "tr", "train", False),
        lambda folder: multilexnorm.clean_files(folder, "tr", False),
        lambda folder: queries.query_file(folder, "hi", "miracl", False),
        lambda folder: queries.query_file(folder, "en", "orcas", False),
    ],
)
def test_a_proxys_page_is_not_kept(answer, tmp_path, fetch):
    answer(b"<html>\n<p>Please sign in</p>\n")
    with pytest.raises(InputError, match="download failed"):
        fetch(tmp_path)
    assert not [path for path in tmp_path.rglob("*") if path.is_file()]
