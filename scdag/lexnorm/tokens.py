"""Raw text to tokens as social media corpora have them, and normalized tokens back into the text."""

from collections.abc import Sequence

import regex

from ..text import RUN

URL = regex.compile(r"(?:https?://|www\.)\S+", regex.I)
_TOKEN = regex.compile(
    rf"""{URL.pattern} | [:;=]['-]?[DPOSX3]+(?!\w) | <3+ | [@\#]\w+
    | {RUN}(?:(?:[-'’_@]|(?<=\d)[.,:/](?=\d)|(?<=@[\w.-]+)\.|\.(?=[\w.]{{1,64}}@)){RUN})*
    | [.!?]+ | [:;=]['-]?[()/|]+ | (?=\S)\X""",
    regex.V1 | regex.X | regex.I,
)


def tokenize(text: str) -> list[str]:
    return _TOKEN.findall(text)


def rewrite(text: str, normal: Sequence[str]) -> str:
    """Puts each token's normal form in its place. A merged token goes with the space before it."""
    parts, copied = [], 0
    for match, form in zip(_TOKEN.finditer(text), normal, strict=True):
        gap = text[copied : match.start()]
        parts += [gap if form else gap.rstrip(" "), form]
        copied = match.end()
    return "".join([*parts, text[copied:]])
