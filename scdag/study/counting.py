"""Turns predictions into counts. They are enough for every score and interval, and give away no corpus."""

from collections.abc import Sequence
from typing import NamedTuple

from ..construction import mention_key
from ..corpus import Sentence
from ..metrics import COARSE, score_spans
from ..tags import Span

GROUPS = 100  # the sentences are dealt into so many, and a bootstrap draws whole groups

Predicted = Sequence[Sequence[Span]]
Counted = list[dict[str, tuple[int, ...]]]  # for each group and label: correct, predicted and gold mentions
Views = dict[str, Counted]


class Seen(NamedTuple):
    """What a training set holds."""

    mentions: set[str]
    sentences: set[str]

    @classmethod
    def of(cls, sentences: Sequence[Sentence]) -> Seen:
        mentions = {mention_key(s.words[start:end]) for s in sentences for start, end, _ in s.spans}
        return cls(mentions, {" ".join(sentence.words) for sentence in sentences})

    def new_mentions(self, sentences: Sequence[Sentence], spans: Predicted) -> Predicted:
        return [
            [span for span in some if mention_key(s.words[span.start : span.end]) not in self.mentions]
            for s, some in zip(sentences, spans)
        ]

    def new_sentences(self, sentences: Sequence[Sentence], spans: Predicted) -> Predicted:
        return [[] if " ".join(s.words) in self.sentences else some for s, some in zip(sentences, spans)]


def coarse(predicted: Predicted) -> Predicted:
    return [
        [Span(start, end, COARSE.get(label, label)) for start, end, label in spans] for spans in predicted
    ]


def counted(gold: Predicted, predicted: Predicted, groups: int = GROUPS) -> Counted:
    scores = (score_spans(gold[n::groups], predicted[n::groups]) for n in range(min(groups, len(gold))))
    return [{label: tuple(counts) for label, counts in some.per_class.items()} for some in scores]


def views(sentences: Sequence[Sentence], predicted: Predicted, seen: Seen) -> Views:
    """`unseen` leaves out, from gold and prediction alike, every span whose words training has."""
    both = [sentence.spans for sentence in sentences], predicted
    return {
        "all": counted(*both),
        "coarse": counted(coarse(both[0]), coarse(both[1]), groups=1),
        "unseen": counted(seen.new_mentions(sentences, both[0]), seen.new_mentions(sentences, both[1])),
        "new_sentences": counted(
            seen.new_sentences(sentences, both[0]), seen.new_sentences(sentences, both[1])
        ),
    }
