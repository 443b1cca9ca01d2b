"""Reading users' text files, and writing so that an interruption loses nothing."""

import os
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterator
from compression import bz2, gzip, lzma, zlib, zstd
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import IO

PathLike = str | os.PathLike[str]

MAX_LINE = 100_000_000
_OPENERS: dict[str, Callable[..., IO[str]]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zst": zstd.open,
}


class InputError(ValueError):
    """A file or a setting that cannot be used. The message names the cause."""


class MissingData(InputError):
    """Data that is neither on disk nor to be downloaded. The message gives the remedy."""


def read_lines(path: PathLike) -> Iterator[str]:
    """The lines of a UTF-8 file, plain or compressed, with their ends. `-` is standard input."""
    source = sys.stdin.fileno() if path == "-" else path
    try:
        with _OPENERS.get(Path(path).suffix, open)(source, "rt", encoding="utf-8-sig") as lines:
            for number, line in enumerate(iter(partial(lines.readline, MAX_LINE + 1), ""), 1):
                if len(line) > MAX_LINE:
                    raise InputError(f"{path}:{number}: a line may have at most {MAX_LINE:,} characters")
                yield line
    except UnicodeDecodeError:
        raise InputError(f"{path}: not UTF-8 text; save it again as UTF-8") from None
    except (EOFError, zlib.error, lzma.LZMAError, zstd.ZstdError, gzip.BadGzipFile) as error:
        raise InputError(f"{path}: damaged archive ({error})") from None


def content_suffix(path: PathLike) -> str:
    """The suffix that tells a file's format: `.csv` for both `a.CSV` and `a.csv.gz`."""
    path = Path(path)
    return (path.with_suffix("") if path.suffix in _OPENERS else path).suffix.lower()


@contextmanager
def atomic(path: PathLike) -> Iterator[Path]:
    """Yields a place to write a file or a folder, which becomes `path` only if the block succeeds."""
    path = Path(path).resolve()
    if path.exists() and not (path.is_file() or path.is_dir()):
        raise InputError(f"{path} is a device or a pipe; give the name of a file")
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = Path(tempfile.mkdtemp(prefix=f".{path.name}.", dir=path.parent))
    draft, previous = scratch / path.name, scratch / f"{path.name}.previous"
    try:
        yield draft
        if path.is_dir() and draft.is_dir():  # a folder cannot be renamed over a full one
            path.rename(previous)
        draft.replace(path)
    finally:
        if previous.exists() and not path.exists():
            previous.rename(path)
        shutil.rmtree(scratch)


@contextmanager
def write_text(path: PathLike) -> Iterator[IO[str]]:
    """Opens a UTF-8 file to write atomically, compressed if its suffix says so."""
    with atomic(path) as draft, _OPENERS.get(Path(path).suffix, open)(draft, "wt", encoding="utf-8") as file:
        yield file
