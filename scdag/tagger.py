"""A trained model as users see it: raw text in, entities out."""

import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence

from .corpus import Sentence
from .display import Predictions, Tagged
from .ensemble import joint_entities
from .files import InputError, PathLike
from .gazetteer import Gazetteer
from .labeller import Labeller
from .metrics import Scores, score_spans
from .names import Names
from .quantize import prepare_for_tagging
from .segment import Conventions, Segment, spaced_out
from .settings import Device, Precision, convert
from .storage import load_model, save_model
from .tags import Span, to_tags
from .text import Entity

_CHUNK = 32768  # words at a time: enough to batch by length, and a bound on memory


class Tagger:
    def __init__(self, members: list[Labeller], conventions: Conventions, precision: str = "auto") -> None:
        """One member, or those of an ensemble, which share their labels and gazetteer."""
        self._members, self.conventions = members, conventions
        self.labels, self.settings = members[0].labels, members[0].settings
        self.held_out: Sequence[Sentence] = ()  # what `scdag.train` validated on
        for member in members:
            member.hardware = prepare_for_tagging(member.model.encoder, member.hardware, precision)

    @classmethod
    def load(cls, source: PathLike, device: Device = "auto", precision: Precision = "auto") -> Tagger:
        """Opens a saved model, from a folder or by its Hub name."""
        convert("precision", precision, Precision)
        return cls(*load_model(source, device=device, precision=precision), precision)

    def save(self, folder: PathLike, overwrite: bool = False) -> None:
        save_model(self._members, self.conventions, folder, overwrite)

    @property
    def gazetteer(self) -> Gazetteer | None:
        """Assign to it to replace the names. No retraining is needed."""
        return self._members[0].gazetteer

    @gazetteer.setter
    def gazetteer(self, names: Gazetteer | Names) -> None:
        self._use(self._usable(names))

    def add_names(self, names: Gazetteer | Names) -> None:
        """Adds (name, label) entries to the gazetteer."""
        added = self._usable(names)
        self._use(added if self.gazetteer is None else self.gazetteer | added)

    def _use(self, gazetteer: Gazetteer) -> None:
        for member in self._members:
            member.use(gazetteer)

    def _usable(self, names: Gazetteer | Names) -> Gazetteer:
        if self.settings.method == "base":
            raise InputError("this model was trained without a gazetteer, so it cannot use one")
        return checked_gazetteer(names, self.labels)

    def predict(self, texts: Iterable[str]) -> list[Tagged]:
        """For each text of any length, its entities, with character offsets into the text as given."""
        return Predictions(self.stream(texts))

    def stream(self, texts: Iterable[str | Sentence]) -> Iterator[Tagged]:
        """Like `predict`, but yields as it reads, in bounded memory. A Sentence keeps its own words."""
        if isinstance(texts, str):
            raise InputError("predict takes a list of texts; write predict([text])")
        waiting = deque[Tagged]()

        def segments() -> Iterator[tuple[Tagged, Segment]]:
            for text in texts:
                if isinstance(text, Sentence):
                    tagged, parts = Tagged(" ".join(text.words)), iter([spaced_out(text.words)])
                elif isinstance(text, str):
                    tagged, parts = Tagged(text), self.conventions.segments(text)
                else:
                    raise InputError(f"a text must be a string, not {text!r:.60}")
                waiting.append(tagged)
                yield from ((tagged, segment) for segment in parts)

        for chunk in chunks(segments(), lambda item: len(item[1].places)):
            sentences = [[tagged.text[start:end] for start, end in part.places] for tagged, part in chunk]
            for (tagged, segment), words, found in zip(chunk, sentences, self._entities(sentences)):
                self._collect(tagged, segment, words, found)
            while waiting[0] is not chunk[-1][0]:  # the last text may go on in the next chunk
                yield waiting.popleft()
        yield from waiting

    def _collect(self, tagged: Tagged, segment: Segment, words: list[str], found: dict[Span, float]) -> None:
        for (first, stop, label), score in found.items():
            places = segment.places[first:stop]
            start, end = places[0][0], places[-1][1]
            if first in segment.own and (not tagged or tagged[-1].end <= start):
                matches = self.gazetteer.match(words[first:stop]) if self.gazetteer else []
                names = (
                    tagged.text[places[a][0] : places[b - 1][1]] for a, b, its in matches if its == label
                )
                tagged.append(Entity(tagged.text[start:end], label, start, end, score, tuple(names)))

    def tag(self, sentences: Iterable[Sentence]) -> Iterator[Sentence]:
        """Yields tokenized sentences with predicted tags in place of any that they had."""
        for chunk in chunks(sentences, lambda sentence: len(sentence.words)):
            for sentence, found in zip(chunk, self._entities([sentence.words for sentence in chunk])):
                yield Sentence(sentence.words, to_tags(found, len(sentence.words)), sentence.id)

    def evaluate(self, sentences: Sequence[Sentence]) -> Scores:
        if any(sentence.tags is None for sentence in sentences):
            raise InputError("only labelled sentences can be scored")
        return score_spans((gold.spans for gold in sentences), (guess.spans for guess in self.tag(sentences)))

    def _entities(self, sentences: Sequence[Sequence[str]]) -> list[dict[Span, float]]:
        return joint_entities(self._members, [self.conventions.spell(words) for words in sentences])


def checked_gazetteer(names: Gazetteer | Names, labels: Sequence[str]) -> Gazetteer:
    """Names under a label that the model lacks have no effect, so they are never passed over in silence."""
    gazetteer = Gazetteer.of(names)
    if unknown := sorted(set(gazetteer.labels) - set(labels)):
        problem = f"gazetteer labels that the training set lacks: {', '.join(unknown[:10])}"
        if len(unknown) == len(gazetteer.labels):
            raise InputError(f"{problem}; accepted: {', '.join(labels)}. Other types belong in a names table")
        warnings.warn(f"{problem}; their names are ignored", stacklevel=3)
    return gazetteer


def chunks[T](items: Iterable[T], size: Callable[[T], int]) -> Iterator[list[T]]:
    chunk, total = [], 0
    for item in items:
        chunk.append(item)
        total += size(item)
        if total >= _CHUNK:
            yield chunk
            chunk, total = [], 0
    if chunk:
        yield chunk
