"""A saved model: one self-contained folder with no pickle in it."""

import json
import re
import zlib
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from huggingface_hub import snapshot_download
from safetensors.torch import load_file, save_file

from .files import InputError, PathLike, atomic
from .gazetteer import Gazetteer
from .labeller import Labeller
from .pretrained import load_pretrained, quiet_transformers
from .segment import Conventions
from .settings import Settings

FORMAT = 1
MANIFEST = "scdag.json"

_CARD = """---
library_name: scdag
pipeline_tag: token-classification
---
# Named entity tagger

Method `{settings.method}` with the `{settings.head}` head, fine-tuned from `{settings.encoder}`.
Members: {members}. Names in the gazetteer: {names:,}. Labels:

    {labels}

```python
import scdag
scdag.Tagger.load("path/to/this/folder").predict(["some text"])
```
"""


def check_destination(folder: PathLike, overwrite: bool) -> None:
    """Only a saved model is ever replaced, and only on request."""
    folder = Path(folder)
    if not folder.exists() or (folder.is_dir() and not any(folder.iterdir())):
        return
    if not (folder / MANIFEST).is_file():
        raise InputError(f"{folder} exists and is not a saved model; choose another place")
    if not overwrite:
        raise InputError(f"{folder} already holds a model; choose another place, or ask to overwrite it")
    ours = rf"{MANIFEST}|README\.md|gazetteer\.npz|member-\d+"
    if others := sorted(path.name for path in folder.iterdir() if not re.fullmatch(ours, path.name)):
        raise InputError(f"{folder} also holds {others[0]}, which overwriting would delete; move it first")


def save_model(members: list[Labeller], conventions: Conventions, folder: PathLike, overwrite: bool) -> None:
    check_destination(folder, overwrite)
    labels, gazetteer, settings = members[0].labels, members[0].gazetteer, members[0].settings
    encoder = Path(settings.encoder)  # a model may be shared, and its author's folders are private
    name = encoder.name if encoder.is_dir() else settings.encoder
    settings = replace(settings, encoder=name, device="auto", precision="auto")
    with atomic(folder) as draft:
        for number, member in enumerate(members, 1):
            _save_member(member, draft / f"member-{number}")
        if gazetteer is not None:
            gazetteer.save(draft / "gazetteer.npz")
        files = sorted(path for path in draft.rglob("*") if path.is_file())
        manifest = {
            "format": FORMAT,
            "members": len(members),
            "settings": asdict(settings),
            "labels": labels,
            "lowercase": conventions.lowercase,
            "abbreviations": sorted(conventions.abbreviations),
            "checksums": {path.relative_to(draft).as_posix(): _checksum(path) for path in files},
        }
        facts = {"members": len(members), "names": len(gazetteer or ()), "labels": "\n    ".join(labels)}
        (draft / MANIFEST).write_text(json.dumps(manifest, indent=1, ensure_ascii=False), encoding="utf-8")
        (draft / "README.md").write_text(_CARD.format(settings=settings, **facts), encoding="utf-8")


def _save_member(member: Labeller, folder: Path) -> None:
    """The encoder and tokenizer as transformers saves them, and all other weights beside them."""
    head = {name: w.cpu() for name, w in member.model.state_dict().items() if not name.startswith("encoder.")}
    try:
        with quiet_transformers():
            member.model.encoder.model.save_pretrained(folder)
            member.splitter.tokenizer.save_pretrained(folder)
        save_file(head, folder / "head.safetensors")
    except Exception as error:  # both libraries report a full disk with an exception of their own
        raise OSError(f"cannot write the model: {error}") from error


def load_model(source: PathLike, **hardware: Any) -> tuple[list[Labeller], Conventions]:
    folder = _locate(source)
    try:
        manifest = json.loads((folder / MANIFEST).read_text(encoding="utf-8"))
        if manifest["format"] > FORMAT:
            raise InputError(f"{source}: model format {manifest['format']} needs a newer scdag")
        settings, labels, checksums = (
            Settings(**manifest["settings"]),
            manifest["labels"],
            manifest["checksums"],
        )
        conventions = Conventions(manifest["lowercase"], frozenset(manifest["abbreviations"]))
        parts = [folder / f"member-{number + 1}" for number in range(manifest["members"])]
    except FileNotFoundError:
        raise InputError(f"{source} is not a saved model: it has no {MANIFEST}") from None
    except (json.JSONDecodeError, UnicodeDecodeError, KeyError, TypeError) as error:
        raise InputError(f"{source} is damaged: {MANIFEST} cannot be read ({error})") from None
    settings = replace(settings, **hardware)
    for name, checksum in checksums.items():
        if not (folder / name).is_file() or _checksum(folder / name) != checksum:
            raise InputError(f"{source} is damaged: {name} is missing or has changed")
    gazetteer = None if settings.method == "base" else Gazetteer.load(folder / "gazetteer.npz")
    members = [Labeller(*load_pretrained(str(part)), labels, gazetteer, settings) for part in parts]
    for member, part in zip(members, parts):
        member.model.load_state_dict(load_file(part / "head.safetensors"), strict=False)
    return members, conventions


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


def _checksum(path: Path) -> int:
    total = 0
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            total = zlib.crc32(block, total)
    return total
