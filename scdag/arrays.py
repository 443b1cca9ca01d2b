"""A JSON header and plain arrays in one `.npz` file: a zip, whose checksums reveal damage."""

import json
import zipfile
from collections.abc import Mapping
from typing import Any

import numpy as np

from .files import InputError, PathLike, atomic

Arrays = dict[str, np.ndarray]


def save_arrays(path: PathLike, header: dict[str, Any], arrays: Mapping[str, Any]) -> None:
    with atomic(path) as draft, draft.open("wb") as file:
        np.savez(file, header=np.frombuffer(json.dumps(header).encode(), np.uint8), **arrays)


def load_arrays(path: PathLike, kind: str, newest_format: int) -> tuple[dict[str, Any], Arrays]:
    try:
        with np.load(path) as file:
            arrays = dict(file)
        header = json.loads(arrays.pop("header").tobytes())
    except ValueError, KeyError, EOFError, zipfile.BadZipFile:
        raise InputError(f"{path}: not a saved {kind}, or a damaged one") from None
    if header["format"] > newest_format:
        raise InputError(f"{path}: {kind} format {header['format']} needs a newer scdag")
    return header, arrays


def prefixed(prefix: str, arrays: Mapping[str, Any]) -> Arrays:
    return {f"{prefix}.{name}": array for name, array in arrays.items()}


def under(prefix: str, arrays: Arrays) -> Arrays:
    """Undoes `prefixed`."""
    return {name[len(prefix) + 1 :]: array for name, array in arrays.items() if name.startswith(f"{prefix}.")}


def runs_of(sizes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For runs of these sizes laid end to end: the run of each element, and its place in that run."""
    owners = np.repeat(np.arange(len(sizes)), sizes)
    return owners, np.arange(len(owners)) - (np.cumsum(sizes) - sizes)[owners]


def code_points(text: str) -> np.ndarray:
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.int32)


def text_of(points: np.ndarray) -> str:
    return points.astype(np.int32).tobytes().decode("utf-32-le", "surrogatepass")
