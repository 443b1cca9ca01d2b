import pytest
import torch
from transformers import AutoModelForTokenClassification, AutoTokenizer

from scdag import Sentence
from scdag.segment import Conventions
from scdag.sources.sample import parse_marked
from scdag.tags import Span
from scdag.templates import agreed, confirmed, from_slots, with_slots

TEMPLATE = parse_marked("did [marie curie|Scientist] live in [paris|City]")
GERMAN = Conventions(True, frozenset())


def test_a_template_needs_an_entity_and_every_taggers_consent():
    queries, city, food = [Sentence(["in", "oslo"])] * 3, [Span(1, 2, "City")], [Span(1, 2, "Food")]
    assert agreed(queries, [[city, city, []], [city, food, []]]) == [parse_marked("in [oslo|City]")]


@pytest.mark.filterwarnings("ignore:Tokenizer does not support real words")
def test_an_outside_tagger_is_asked_only_about_boundaries(tiny, tmp_path):
    model = AutoModelForTokenClassification.from_pretrained(tiny, id2label={0: "O", 1: "B-MISC"})
    model.classifier.weight.data.zero_()
    model.classifier.bias.data = torch.tensor([0.0, 9.0])  # each word is an entity
    model.save_pretrained(tmp_path)
    AutoTokenizer.from_pretrained(tiny).save_pretrained(tmp_path)
    templates = [*map(parse_marked, ["[the|X] [in|Y]", "[the in|X]", "the [in|Y]"])]
    assert confirmed(templates, str(tmp_path)) == templates[:1]


def test_slots_come_through_in_any_order():
    assert with_slots(TEMPLATE) == "did X1 live in X2"
    expected = parse_marked("lebte in [paris|City] einst [marie curie|Scientist] ?")
    assert from_slots("Lebte in X2 einst X1?", TEMPLATE, GERMAN) == expected


def test_a_translation_that_loses_or_repeats_a_slot_is_dropped():
    assert not any(from_slots(text, TEMPLATE, GERMAN) for text in ("X1 lebte", "X1 X2 X2", "X1 in X3"))
