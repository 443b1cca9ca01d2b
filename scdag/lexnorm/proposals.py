"""The forms that a token might take, from every source, each with the features that rank it."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

import numpy as np
from rapidfuzz.distance import OSA, LCSseq, Prefix

from ..arrays import code_points
from ..matcher import Memo
from .casing import KINDS, Casing
from .corpus import Post
from .ngram import read
from .scoring import replacements
from .smt import Translator, masked, model_text
from .vocabulary import Vocabulary, skeleton

_DECODED, _NEAR, _ALIKE, _REMEMBERED = 8, 3, 3, 6  # forms from each source
_WIDE_MARGIN = 3.0
_LONGEST = 64  # characters; a longer token is left alone
_NO_COUNTS = Counter[str]()
Proposal = tuple[list[str], np.ndarray]  # the forms, of which the first is the token itself, and their rows


class Proposer:
    def __init__(
        self, posts: Sequence[Post], translator: Translator, vocabulary: Vocabulary, casing: Casing
    ) -> None:
        """The translator has been trained on the same posts."""
        self.translator, self.vocabulary, self.casing = translator, vocabulary, casing
        lowered = [Post([*map(casing.lower, post.raw)], [*map(casing.lower, post.gold)]) for post in posts]
        self.exact, self.became = replacements(posts), replacements(lowered)
        self.by_skeleton = replacements(Post([*map(skeleton, post.raw)], post.gold) for post in lowered)
        self.cased = any(post.gold != small.gold for post, small in zip(posts, lowered))
        self.written = Counter(form for post in posts for form in post.gold)
        self.gold = Counter(form for post in lowered for form in post.gold)
        self.made = Counter(b for post in lowered for a, b in zip(post.raw, post.gold) if a != b)
        self.pairs = Counter(pair for post in lowered for pair in pairwise(["", *post.gold, ""]))
        self.beside = Counter[tuple[int, str, str, str]]()  # a side, the word there, the token and its form
        for post in lowered:
            for left, raw, right, gold in zip(["", *post.raw], post.raw, [*post.raw[1:], ""], post.gold):
                self.beside.update([(-1, left, raw, gold), (1, right, raw, gold)])
        self._alone = Memo(self._propose_alone)

    def propose(self, tokens: Sequence[str], chances: np.ndarray) -> Iterator[Proposal]:
        """For each token of a post. `chances` are the tagger's, a row for each token."""
        lower, counts = self.casing.lower, self.vocabulary.counts
        decoded = self.translator.translate(tokens)
        raw, guess = ["", *map(lower, tokens), ""], ["", *map(lower, decoded), ""]
        habits = self._habits(tokens, decoded, chances)
        for place, token in enumerate(tokens):
            forms, rows = self._alone[token, decoded[place]]
            if len(forms) == 1:
                yield forms, rows
                continue
            word, left, right = raw[place + 1], guess[place], guess[place + 2]
            before = tokens[place - 1] if place else ""
            frequency = self.vocabulary.frequency
            setting = [
                place, len(tokens) - place, before[-1:] in tuple(".!?"), before[:1] in tuple("@#"),
                before.isalpha(), sum(map(str.isalpha, tokens[max(place - 8, 0) : place])), *chances[place],
                *habits, chances[max(place - 1, 0), -1], chances[min(place + 1, len(tokens) - 1), -1],
                frequency(raw[place] + word), frequency(word + raw[place + 2]),
            ]  # fmt: skip
            fits = np.array(
                [
                    (
                        self.beside[-1, raw[place], word, small], self.beside[1, raw[place + 2], word, small],
                        self.pairs[left, small], self.pairs[small, right],
                        counts.get(f"{left} {small.partition(' ')[0]}", 0),
                        counts.get(f"{small.rpartition(' ')[2]} {right}", 0),
                    )
                    for small in map(lower, forms)
                ]
            )  # fmt: skip
            fluency = self._fluency(decoded[max(place - 2, 0) : place], forms, decoded[place + 1 : place + 2])
            shares = fits / (fits.sum(0) + 1)
            agreement = chances[place][rows[:, 0].astype(int)]
            setting_rows = np.broadcast_to(setting, (len(forms), len(setting)))
            columns = [
                rows,
                setting_rows,
                fits,
                shares,
                fluency - fluency[0],
                fluency - fluency.max(0),
                agreement,
            ]
            yield forms, np.column_stack(columns).astype(np.float32)

    def _habits(self, tokens: Sequence[str], decoded: Sequence[str], chances: np.ndarray) -> list[float]:
        """How this writer writes. One who types any accents probably types them all."""
        words = [token for token in tokens if token.isalpha()]
        shares = (
            sum(not word.isascii() for word in words),
            sum(word[0].isupper() for word in words),
            sum(word.isupper() for word in words),
            sum(map(str.__ne__, tokens, decoded)),
            chances[:, -1].sum(),
        )
        return [share / (len(words) + 1) for share in shares]

    def _fluency(self, before: Sequence[str], forms: Sequence[str], after: Sequence[str]) -> np.ndarray:
        """[forms, 2]: each language model's log-probability of the form and the next token."""
        opening, scores = code_points(model_text(before)), np.empty((len(forms), 2))
        texts = [code_points(model_text([form, *after])[1:]) for form in forms]
        for column, model in enumerate((self.translator.own_model, self.translator.clean_model)):
            state = read(*model, 0, opening)[1]
            scores[:, column] = [read(*model, state, text)[0] for text in texts]
        return scores

    def _propose_alone(self, key: tuple[str, str]) -> Proposal:
        """What does not depend on the neighbours, given the form that the decoder chose among them."""
        token, chosen = key
        casing, vocabulary, word = self.casing, self.vocabulary, self.casing.lower(token)
        exact, became = self.exact.get(token, _NO_COUNTS), self.became.get(word, _NO_COUNTS)
        unchanged = chosen == token and set(became) <= {word}
        if masked(token) != token or len(token) > _LONGEST or (unchanged and not token[:1].isalnum()):
            return [token], np.zeros(0)
        kin = self.by_skeleton.get(skeleton(word), _NO_COUNTS)
        decoded: dict[str, np.ndarray] = {}
        for [form], sums in self.translator.candidates([token], _DECODED, margin=_WIDE_MARGIN):
            decoded.setdefault(casing.lower(form), np.append(sums @ self.translator.weights, sums[:2]))
        best = next(iter(decoded.values()))
        settled = became[word] >= 20 and len(became) == 1
        ranked = [[]] * 4 if settled else [
            [*decoded], vocabulary.near(word)[:_NEAR], vocabulary.alike(word)[:_ALIKE], vocabulary.split(word)
        ]  # fmt: skip
        remembered = [form for seen in (exact, became, kin) for form, _ in seen.most_common(_REMEMBERED)]
        forms = [token, chosen, *remembered, *(form for some in ranked for form in some)]
        forms = [
            *dict.fromkeys(self._cased(forms, token) if self.cased else self._keeping_case(forms, token))
        ]
        rows = []
        for form in forms:
            small = casing.lower(form)
            rows.append(
                [
                    KINDS.index(casing.kind(token, form)), _shape(token), _shape(form), form == chosen,
                    small == casing.lower(chosen), chosen == token, len(token), len(form) - len(token),
                    form.count(" "), token.isalpha(), token.isascii(), len(word) - len(skeleton(word)),
                    exact[form], exact.total(), exact[form] / (exact.total() + 0.5),
                    became[small], became.total(), became[small] / (became.total() + 0.5),
                    became[word] / (became.total() + 0.5), kin[small], kin[small] / (kin.total() + 0.5),
                    self.gold[small], self.gold[word], self.made[small],
                    (self.written[form] + 0.1) / (self.gold[small] + 0.2),
                    *(decoded[small] - best if small in decoded else [-20] * 3),
                    (decoded[word][0] if word in decoded else -20) - best[0], best[0] / (len(token) + 1),
                    *(some.index(small) if small in some else _DECODED for some in ranked),
                    vocabulary.frequency(small), vocabulary.frequency(word),
                    vocabulary.frequency(small) - vocabulary.frequency(word),
                    vocabulary.counts.get(small, 0), vocabulary.counts.get(word, 0),
                    vocabulary.capitals.get(small.partition(" ")[0], -1),
                    OSA.distance(word, small), OSA.distance(skeleton(word), skeleton(small)),
                    LCSseq.similarity(word, small) - len(word), LCSseq.similarity(word, small) - len(small),
                    Prefix.normalized_similarity(word, small),
                ]
            )  # fmt: skip
        return forms, np.array(rows, np.float32)

    def _cased(self, forms: Sequence[str], token: str) -> Iterator[str]:
        for form in forms:
            yield from (form, self.casing.lower(form), self.casing.capitalize(form))
        yield self.casing.upper(token)

    def _keeping_case(self, forms: Iterable[str], token: str) -> Iterator[str]:
        """A corpus without capitals says nothing of case, so a mere change of case is never proposed."""
        return (token if self.casing.lower(form) == self.casing.lower(token) else form for form in forms)


def _shape(token: str) -> int:
    return 0 if token == token.lower() else 2 if token.isupper() else 1 if token[1:].islower() else 3
