"""Fetches a data file once. A cut-off transfer or a proxy's page is never kept."""

import gzip
import os
import shutil
import zlib
from collections.abc import Callable
from http.client import HTTPException
from itertools import islice
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import urlopen

from ..files import InputError, MissingData, atomic


def download(
    url: str, path: Path, offline: bool, is_whole: Callable[[Path], object], lines: int | None = None
) -> Path:
    """With `lines`, `url` is a gzip file, of which just so many lines are kept, unpacked."""
    if path.exists():
        return path
    remedy = f"Save {url} there{', unpacked' * bool(lines)}, or set SCDAG_DATA to a folder that has it."
    if offline:
        raise MissingData(f"{path} is missing and downloads are off. {remedy}")
    if mirror := os.environ.get("SCDAG_MIRROR"):
        url = mirror.rstrip("/") + urlsplit(url).path
    try:
        with urlopen(url, timeout=30) as response, atomic(path) as draft:
            with draft.open("wb") as file:
                if lines:
                    file.writelines(islice(gzip.GzipFile(fileobj=response), lines))
                else:
                    shutil.copyfileobj(response, file)
            if (response.length and not lines) or not is_whole(draft):
                raise HTTPException("the answer is not the whole file")
    except (OSError, EOFError, zlib.error, HTTPException, InputError) as error:
        raise MissingData(f"{path} is missing and its download failed ({error}). {remedy}") from None
    return path


def present(folder: Path, pattern: str) -> Path | None:
    return min(folder.glob(pattern), default=None)
