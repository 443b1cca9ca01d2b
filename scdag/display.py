"""Entities as highlighted HTML. Everything that came from a user is escaped."""

import zlib
from collections import Counter
from collections.abc import Iterable
from html import escape
from unicodedata import bidirectional

from .text import Entity


def highlight(text: str, entities: Iterable[Entity]) -> str:
    parts, shown = [], 0
    for entity in entities:
        colour = f"hsl({zlib.crc32(entity.label.encode()) % 360} 70% 85%)"
        parts.append(
            f'{escape(text[shown : entity.start])}<mark title="score {entity.score:.2f}" '
            f'style="background:{colour};color:#111;padding:.1em .3em;border-radius:.3em">'
            f"{escape(entity.text)} <bdi><small><b>{escape(entity.label)}</b></small></bdi></mark>"
        )
        shown = entity.end
    parts.append(escape(text[shown:]))
    return f'<p dir="{_direction(text)}" style="white-space:pre-wrap;line-height:2">{"".join(parts)}</p>'


def _direction(text: str) -> str:
    """That of most words. A browser goes by the first, which in Farsi text may be a Latin name."""
    kinds = Counter(bidirectional(word[0]) for word in text.split())
    return "rtl" if kinds["R"] + kinds["AL"] > kinds["L"] else "ltr"


class Tagged(list[Entity]):
    """The entities of one text. Jupyter shows them within it."""

    def __init__(self, text: str, entities: Iterable[Entity] = ()) -> None:
        super().__init__(entities)
        self.text = text

    def _repr_html_(self) -> str:
        return highlight(self.text, self)


class Predictions(list[Tagged]):
    def _repr_html_(self) -> str:
        more = f"<p>and {len(self) - 100:,} more texts</p>" if len(self) > 100 else ""
        return "".join(tagged._repr_html_() for tagged in self[:100]) + more
