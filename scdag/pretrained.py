"""Loads Hugging Face encoders, quietly and with short errors."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
from safetensors import SafetensorError
from transformers import AutoModel, AutoTokenizer
from transformers.utils import logging

from .files import InputError


@contextmanager
def quiet_transformers() -> Iterator[None]:
    verbosity, bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
        if bars:
            logging.enable_progress_bar()


@contextmanager
def loading(role: str, name: str) -> Iterator[None]:
    try:
        with quiet_transformers():
            yield
    except (OSError, ValueError, SafetensorError) as error:
        raise InputError(f"cannot load the {role} {name!r}: {str(error).splitlines()[0]}") from None


def load_pretrained(name: str) -> tuple[Any, Any]:
    """The model and the tokenizer of a Hub name or a folder."""
    with loading("encoder", name):
        model, report = AutoModel.from_pretrained(name, dtype=torch.float32, output_loading_info=True)
        tokenizer = AutoTokenizer.from_pretrained(name)
    if missing := sorted(key for key in report["missing_keys"] if not key.startswith("pooler.")):
        raise InputError(f"the encoder {name!r} lacks {len(missing)} of its weights, such as {missing[0]}")
    return model, tokenizer
