"""A tiny random encoder with XLM-R's design, for trying everything out without a download."""

from collections import Counter
from dataclasses import replace
from pathlib import Path

import torch
from filelock import FileLock
from transformers import XLMRobertaConfig, XLMRobertaModel, XLMRobertaTokenizer

from ..files import atomic
from ..pretrained import quiet_transformers
from ..settings import Settings
from ..sources.sample import SAMPLE_LANGUAGES, sample_sentences
from ..text import is_unspaced
from .cache import code_digest
from .places import cache_folder
from .profiles import TINY


def real_encoder(settings: Settings) -> Settings:
    """With the name `tiny` replaced by the folder of that encoder."""
    if settings.encoder != TINY:
        return settings
    folder = cache_folder() / f"tiny-{code_digest('study/tiny')[:8]}"
    with FileLock(f"{folder}.lock"):
        return replace(settings, encoder=str(tiny_encoder(folder)))


def tiny_encoder(folder: Path) -> Path:
    """Saves the encoder in `folder`, unless it is there already."""
    if folder.exists():
        return folder
    words = Counter(w for lang in SAMPLE_LANGUAGES for s in sample_sentences(lang, "train") for w in s.words)
    common = [f"▁{word}" for word, count in words.items() if count > 2 and not is_unspaced(word)]
    pieces = ["<s>", "<pad>", "</s>", "<unk>", "▁", *sorted(set("".join(words))), *common, "<mask>"]
    config = XLMRobertaConfig.from_dict(
        {
            "vocab_size": len(pieces),
            "hidden_size": 64,
            "intermediate_size": 128,
            "num_hidden_layers": 2,
            "num_attention_heads": 2,
            "max_position_embeddings": 130,
        }
    )
    torch.manual_seed(0)
    with atomic(folder) as draft, quiet_transformers():
        XLMRobertaModel(config).save_pretrained(draft)
        XLMRobertaTokenizer(vocab=[(piece, -1.0) for piece in pieces]).save_pretrained(draft)
    return folder
