"""The five transformations of section 5, and the rules that carry out the three of case."""

from typing import NamedTuple

KINDS = NONE, CAPITALIZE, UPPERCASE, LOWERCASE, MODIFY = (
    "none",
    "capitalize",
    "uppercase",
    "lowercase",
    "modify",
)


class Casing(NamedTuple):
    turkish: bool = False  # where i goes with İ, and ı with I

    @classmethod
    def of(cls, lang: str | None) -> Casing:
        return cls(lang in ("tr", "trde", "az"))

    def lower(self, token: str) -> str:
        return (token.replace("I", "ı") if self.turkish else token).replace("İ", "i").lower()

    def upper(self, token: str) -> str:
        return (token.replace("i", "İ") if self.turkish else token).upper()

    def capitalize(self, token: str) -> str:
        return token[:1].replace("i", "İ" if self.turkish else "I").title() + self.lower(token[1:])

    def apply(self, kind: str, token: str) -> str:
        rule = {CAPITALIZE: self.capitalize, UPPERCASE: self.upper, LOWERCASE: self.lower}.get(kind)
        return token if rule is None else rule(token)

    def kind(self, raw: str, gold: str) -> str:
        return next((kind for kind in KINDS if self.apply(kind, raw) == gold), MODIFY)
