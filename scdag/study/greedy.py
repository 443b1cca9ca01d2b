"""The other reading of "maximum length matching": flashtext's greedy longest match, without overlaps."""

from collections.abc import Iterable, Sequence

from flashtext import KeywordProcessor

from ..gazetteer import Gazetteer
from ..tags import Span
from ..text import folded_units


class GreedyGazetteer:
    """Matches like `Gazetteer.match`, but only in the sentences that it was made for."""

    def __init__(self, gazetteer: Gazetteer, sentences: Iterable[Sequence[str]]) -> None:
        # flashtext knows only ASCII word boundaries and takes over a kilobyte a name. So units are written as
        # numbers, and names with a unit that never occurs are left out.
        units = {unit for words in sentences for word in words for unit in folded_units(word)}
        self.codes = {unit: f"{number:07}" for number, unit in enumerate(units)}
        self.gazetteer, self.keywords = gazetteer, KeywordProcessor()
        for name, label in gazetteer:
            if units.issuperset(name.split()):
                code = " ".join(self.codes[unit] for unit in name.split())
                self.keywords[code] = [*(self.keywords[code] or ()), label]

    def match(self, words: Sequence[str]) -> list[Span]:
        units = [(self.codes[unit], place) for place, word in enumerate(words) for unit in folded_units(word)]
        found = self.keywords.extract_keywords(" ".join(code for code, _ in units), span_info=True)
        whole_words = set(self.gazetteer.match(words))  # flashtext would also take the york of new-york
        spans = [
            Span(units[start // 8][1], units[end // 8][1] + 1, label)
            for labels, start, end in found
            for label in labels
        ]
        return [span for span in spans if span in whole_words]
