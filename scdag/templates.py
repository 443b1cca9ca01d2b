"""Query templates, the paper's data-query (section 3): queries on whose entities all taggers agree."""

import re
from collections.abc import Sequence

import torch
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer, pipeline

from .corpus import Sentence
from .pretrained import loading
from .segment import Conventions
from .tags import Span, to_tags

_BATCH = 32
_SLOT = re.compile(r"\bX(\d)\b")


def agreed(queries: Sequence[Sentence], predictions: Sequence[Sequence[Sequence[Span]]]) -> list[Sentence]:
    """The queries in which every tagger finds the same entities, and at least one."""
    return [
        Sentence(query.words, to_tags(first, len(query.words)))
        for query, (first, *others) in zip(queries, zip(*predictions))
        if first and all(list(other) == list(first) for other in others)
    ]


def confirmed(templates: Sequence[Sentence], tagger: str) -> list[Sentence]:
    """Those in which a Hugging Face token classifier finds the same boundaries, whatever its labels."""
    with loading("tagger", tagger):
        classifier = pipeline("token-classification", tagger, aggregation_strategy="first")
    ordered, kept = sorted(templates, key=lambda template: len(template.words)), []
    for template, found in zip(ordered, classifier([" ".join(t.words) for t in ordered], batch_size=_BATCH)):
        text = " ".join(template.words)
        theirs = [
            (len(text[: int(entity["start"])].split()), len(text[: int(entity["end"])].split()))
            for entity in found
        ]
        if theirs == [span[:2] for span in template.spans]:
            kept.append(template)
    return kept


def translated(
    templates: Sequence[Sentence], translator: str, prompt: str, conventions: Conventions
) -> list[Sentence]:
    """With a Hugging Face translation model. A template is dropped unless each slot comes through once."""
    with loading("translator", translator):
        model, tokenizer = (
            AutoModelForSeq2SeqLM.from_pretrained(translator),
            AutoTokenizer.from_pretrained(translator),
        )
    model.to(torch.accelerator.current_accelerator(check_available=True) or "cpu")
    ordered, kept = sorted(templates, key=lambda template: len(template.words)), list[Sentence]()
    for start in range(0, len(ordered), _BATCH):
        some = ordered[start : start + _BATCH]
        batch = tokenizer([prompt + with_slots(t) for t in some], padding=True, return_tensors="pt").to(
            model.device
        )
        outputs = model.generate(**batch, num_beams=1, max_length=2 * batch["input_ids"].shape[1] + 8)
        texts = tokenizer.batch_decode(outputs, skip_special_tokens=True)
        kept += filter(None, (from_slots(text, template, conventions) for text, template in zip(texts, some)))
    return kept


def with_slots(template: Sentence) -> str:
    """`X1`, `X2` and so on stand for the entities. A translator copies them as it would a model number."""
    words = list(template.words)
    for number, (start, end, _) in reversed(list(enumerate(template.spans, 1))):
        words[start:end] = [f"X{number}"]
    return " ".join(words)


def from_slots(text: str, template: Sentence, conventions: Conventions) -> Sentence | None:
    parts, slots = _SLOT.split(text), template.spans
    if sorted(map(int, parts[1::2])) != [*range(1, len(slots) + 1)]:
        return None
    words, spans = list[str](), []
    for place, part in enumerate(parts):
        if place % 2:
            start, end, label = slots[int(part) - 1]
            spans.append(Span(len(words), len(words) + end - start, label))
            words += template.words[start:end]
        else:
            words += conventions.split(part)
    return Sentence(words, to_tags(spans, len(words)))
