"""transformers: the Trainer and the token-classification pipeline."""

import tempfile
from collections.abc import Callable
from typing import Any

import torch
import transformers as hf

from . import BATCH, BF16, DTYPE, EPOCHS, GPU, Sentences

ATTENTION = "sdpa" if GPU else "eager"  # on a CPU and on sentences, the fused kernel is slower
TAGGING_BATCH = 512 if GPU else BATCH


def arguments(**changes: Any) -> hf.TrainingArguments:
    best = {"bf16": BF16, "optim": "adamw_torch_fused", "dataloader_pin_memory": False, "use_cpu": not GPU}
    quiet = {"save_strategy": "no", "logging_strategy": "no", "report_to": "none", "disable_tqdm": True}
    usual = {"per_device_train_batch_size": BATCH, "num_train_epochs": EPOCHS}
    return hf.TrainingArguments(tempfile.gettempdir(), **best | quiet | usual | changes)


def reporting(epoch_done: Callable[[], None]) -> hf.TrainerCallback:
    class Reporter(hf.TrainerCallback):
        def on_epoch_end(self, *_: Any, **__: Any) -> None:
            epoch_done()

    return Reporter()


def load(encoder: str, tags: list[str], dtype: torch.dtype) -> tuple[Any, Any]:
    options = {"id2label": dict(enumerate(tags)), "attn_implementation": ATTENTION, "dtype": dtype}
    model = hf.AutoModelForTokenClassification.from_pretrained(encoder, **options)
    return model, hf.AutoTokenizer.from_pretrained(encoder)


def make_trainer(encoder: str, tags: list[str], sentences: Sentences, **changes: Any) -> hf.Trainer:
    model, tokenizer = load(encoder, tags, torch.float32)
    encoded, examples = tokenizer([words for words, _ in sentences], is_split_into_words=True), []
    for number, (_, gold) in enumerate(sentences):
        words = encoded.word_ids(number)
        labels = [
            -100 if w in (None, last) else tags.index(gold[w]) for last, w in zip([None, *words], words)
        ]
        examples.append({"input_ids": encoded["input_ids"][number], "labels": labels})
    collator = hf.DataCollatorForTokenClassification(tokenizer)
    return hf.Trainer(model, arguments(**changes), collator, examples, processing_class=tokenizer)


def train(encoder: str, tags: list[str], sentences: Sentences, epoch_done: Callable[[], None]) -> None:
    trainer = make_trainer(encoder, tags, sentences, train_sampling_strategy="sequential")
    trainer.add_callback(reporting(epoch_done))
    trainer.train()


def train_and_save(encoder: str, tags: list[str], sentences: Sentences, folder: str) -> None:
    trainer = make_trainer(
        encoder, tags, sentences, train_sampling_strategy="group_by_length", num_train_epochs=1
    )
    trainer.train()
    trainer.save_model(folder)


def tagger(encoder: str, tags: list[str]) -> Callable[[list[str]], Any]:
    model, tokenizer = load(encoder, tags, DTYPE)
    model.classifier.bias.data[0] = 100  # an untrained head would pay for an entity at every word
    device = "cuda" if GPU else "cpu"
    pipeline = hf.pipeline("ner", model, tokenizer=tokenizer, aggregation_strategy="simple", device=device)

    def tag(texts: list[str]) -> Any:
        sizes = map(len, tokenizer(texts)["input_ids"]) if len(texts) > 1 else [0]
        ordered = [text for _, text in sorted(zip(sizes, texts))]
        return pipeline(ordered, batch_size=min(TAGGING_BATCH, len(texts)))

    return tag
