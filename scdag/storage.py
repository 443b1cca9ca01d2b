"""A saved tagger, and the networks within any saved model."""

from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from safetensors.torch import load_file, save_file

from .evidence import Evidence
from .files import PathLike
from .folders import TAGGER
from .gazetteer import Gazetteer
from .labeller import Knowledge, Labeller
from .pretrained import load_pretrained, quiet_transformers
from .segment import Conventions
from .settings import Settings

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


def save_model(members: list[Labeller], conventions: Conventions, folder: PathLike, overwrite: bool) -> None:
    first = members[0]
    manifest = {
        "members": len(members),
        **describe(first),
        "lowercase": conventions.lowercase,
        "abbreviations": sorted(conventions.abbreviations),
    }
    facts = {
        "members": len(members),
        "names": len(first.gazetteer or ()),
        "labels": "\n    ".join(first.labels),
    }
    card = _CARD.format(settings=Settings(**manifest["settings"]), **facts)
    with TAGGER.saving(folder, overwrite, manifest, card) as draft:
        for number, member in enumerate(members, 1):
            save_network(member, draft / f"member-{number}")
        if first.gazetteer is not None:
            first.gazetteer.save(draft / "gazetteer.npz")
        if isinstance(first.knowledge, Evidence):
            first.knowledge.save(draft / "evidence.npz")


def load_model(source: PathLike, **hardware: Any) -> tuple[list[Labeller], Conventions]:
    with TAGGER.opening(source) as (folder, manifest):
        listed = "gazetteer.npz" in manifest["checksums"]
        gazetteer = Gazetteer.load(folder / "gazetteer.npz") if listed else None
        plus = manifest["settings"]["method"] == "plus"
        knowledge = Evidence.load(folder / "evidence.npz", gazetteer) if plus else gazetteer
        parts = [folder / f"member-{number + 1}" for number in range(manifest["members"])]
        members = [load_network(part, manifest, knowledge, **hardware) for part in parts]
        return members, Conventions(manifest["lowercase"], frozenset(manifest["abbreviations"]))


def describe(labeller: Labeller) -> dict[str, Any]:
    """What `load_network` needs beside the files."""
    encoder = Path(labeller.settings.encoder)  # a model may be shared, and its author's folders are private
    name = encoder.name if encoder.is_dir() else labeller.settings.encoder
    settings = replace(labeller.settings, encoder=name, device="auto", precision="auto")
    return {"settings": asdict(settings), "labels": labeller.labels}


def save_network(labeller: Labeller, folder: Path) -> None:
    """The encoder and tokenizer as transformers saves them, and all other weights beside them."""
    weights = labeller.model.state_dict()
    others = {name: w.cpu() for name, w in weights.items() if not name.startswith("encoder.model.")}
    try:
        with quiet_transformers():
            labeller.model.encoder.model.save_pretrained(folder)
            labeller.splitter.tokenizer.save_pretrained(folder)
        save_file(others, folder / "head.safetensors")
    except Exception as error:  # both libraries report a full disk with an exception of their own
        raise OSError(f"cannot write the model: {error}") from error


def load_network(
    folder: Path, described: dict[str, Any], knowledge: Knowledge | None, **hardware: Any
) -> Labeller:
    settings, weights = Settings(**described["settings"] | hardware), load_file(folder / "head.safetensors")
    labeller = Labeller(*load_pretrained(str(folder)), described["labels"], knowledge, settings)
    if "encoder.lexicon.pieces" in weights:
        labeller.model.encoder.add_lexicon(weights["encoder.lexicon.pieces"])
    labeller.model.load_state_dict(weights, strict=False)
    return labeller
