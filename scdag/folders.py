"""A saved model of any kind: one self-contained folder with a manifest, checksums and no pickle."""

import json
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

lazy from huggingface_hub import snapshot_download

from .files import InputError, PathLike, atomic


class Kind(NamedTuple):
    name: str
    manifest: str
    format: int
    entries: str  # a pattern for all else that such a folder holds

    def check_destination(self, folder: PathLike, overwrite: bool) -> None:
        """Only a saved model of this kind is ever replaced, and only on request."""
        folder = Path(folder)
        if not folder.exists() or (folder.is_dir() and not any(folder.iterdir())):
            return
        if not (folder / self.manifest).is_file():
            raise InputError(f"{folder} exists and is not a saved {self.name}; choose another place")
        if not overwrite:
            raise InputError(
                f"{folder} already holds a {self.name}; choose another place, or ask to overwrite it"
            )
        ours = rf"{re.escape(self.manifest)}|README\.md|{self.entries}"
        if others := sorted(path.name for path in folder.iterdir() if not re.fullmatch(ours, path.name)):
            raise InputError(
                f"{folder} also holds {others[0]}, which overwriting would delete; move it first"
            )

    @contextmanager
    def saving(self, folder: PathLike, overwrite: bool, facts: dict[str, Any], card: str) -> Iterator[Path]:
        """Yields a place for the files, which becomes `folder` when all are written."""
        self.check_destination(folder, overwrite)
        with atomic(folder) as draft:
            draft.mkdir()
            yield draft
            files = sorted(path for path in draft.rglob("*") if path.is_file())
            checksums = {path.relative_to(draft).as_posix(): checksum(path) for path in files}
            manifest = {"format": self.format, **facts, "checksums": checksums}
            (draft / self.manifest).write_text(
                json.dumps(manifest, indent=1, ensure_ascii=False), encoding="utf-8"
            )
            (draft / "README.md").write_text(card, encoding="utf-8")

    @contextmanager
    def opening(self, source: PathLike) -> Iterator[tuple[Path, dict[str, Any]]]:
        """Yields the checked folder and its manifest. An entry that the manifest lacks counts as damage."""
        folder = _locate(source)
        if not (folder / self.manifest).is_file():
            raise InputError(f"{source} is not a saved {self.name}: it has no {self.manifest}")
        try:
            manifest = json.loads((folder / self.manifest).read_text(encoding="utf-8"))
            if manifest["format"] > self.format:
                raise InputError(f"{source}: {self.name} format {manifest['format']} needs a newer scdag")
            for name, expected in manifest["checksums"].items():
                if not (folder / name).is_file() or checksum(folder / name) != expected:
                    raise InputError(f"{source} is damaged: {name} is missing or has changed")
            yield folder, manifest
        except (json.JSONDecodeError, UnicodeDecodeError, KeyError, TypeError) as error:
            raise InputError(f"{source} is damaged: {self.manifest} cannot be read ({error})") from error


TAGGER = Kind("model", "scdag.json", 1, r"gazetteer\.npz|evidence\.npz|member-\d+")
NORMALIZER = Kind("normalizer", "normalizer.json", 1, r"tables\.npz|tagger")


def _locate(source: PathLike) -> Path:
    """A folder, or else a Hub name such as `user/model`."""
    if Path(source).is_dir():
        return Path(source)
    if not isinstance(source, str) or source.count("/") != 1 or Path(source).parent.exists():
        raise InputError(f"{source}: no such folder")
    try:
        return Path(snapshot_download(source))
    except (OSError, ValueError) as error:
        reason = str(error).splitlines()[0]
        raise InputError(f"{source}: no such folder, and no such model on the Hub ({reason})") from None


def checksum(path: Path) -> int:
    total = 0
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            total = zlib.crc32(block, total)
    return total
