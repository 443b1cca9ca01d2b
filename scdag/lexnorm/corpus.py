"""Posts, and MultiLexNorm's files: rows of `raw<TAB>gold`, with a blank line after each post."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from ..corpus import text_hash
from ..files import InputError, PathLike, read_lines, write_text

MAX_TOKEN = 10_000  # characters
_BREAK = re.compile(r"[\t\r\n]")


@dataclass(frozen=True, slots=True)
class Post:
    """A gold entry with spaces splits its token. An empty one merges its token into the one before."""

    raw: list[str]
    gold: list[str] = field(default_factory=list)  # no entries if the post is unlabelled
    line: int = field(default=0, compare=False, repr=False)  # where it starts in its file, for messages

    def __post_init__(self) -> None:
        for tokens in (self.raw, self.gold):
            if not isinstance(tokens, list | tuple) or set(map(type, tokens)) - {str}:
                raise InputError(f"tokens must be a list of strings, not {tokens!r:.60}")
            if _BREAK.search("".join(tokens)):
                raise InputError(f"a token cannot hold a tab or a line break, as in {tokens!r:.60}")
        if self.gold and len(self.gold) != len(self.raw):
            raise InputError(f"{len(self.raw)} raw tokens but {len(self.gold)} gold in {self.raw[:8]}")


def read_norm(path: PathLike) -> list[Post]:
    """Reads a labelled file."""
    posts = list(parse_norm(read_lines(path), path))
    if not any(any(post.gold) for post in posts):
        problem = "no gold; expected a token, a tab and its normal form" if posts else "no posts in this file"
        raise InputError(f"{path}:{posts[0].line if posts else 1}: {problem}")
    return posts


def parse_norm(lines: Iterable[str], path: PathLike) -> Iterator[Post]:
    """A row without a tab has an empty gold, since editors trim the tab."""
    raw, gold, number = list[str](), list[str](), 0
    for number, line in enumerate(lines, 1):
        token, *rest = (cell.strip(" ") for cell in line.rstrip("\n").split("\t"))
        if not token and not any(rest):
            if raw:
                yield Post(raw, gold, number - len(raw))
            raw, gold = [], []
        elif not token or any(rest[1:]) or (" " in token and not rest):
            raise InputError(
                f"{path}:{number}: expected a token, a tab and its normal form, not {line!r:.60}"
            )
        elif len(line) > 2 * MAX_TOKEN:
            raise InputError(f"{path}:{number}: a token may have at most {MAX_TOKEN:,} characters")
        else:
            raw.append(token)
            form = rest[0] if rest else ""
            gold.append(form if form == token else form.replace("\xa0", " "))
    if raw:
        yield Post(raw, gold, number + 1 - len(raw))


def format_norm(post: Post) -> str:
    rows = map("\t".join, zip(post.raw, post.gold)) if post.gold else post.raw
    return "\n".join([*rows, "\n"])


def write_norm(posts: Iterable[Post], path: PathLike) -> None:
    with write_text(path) as file:
        file.writelines(map(format_norm, posts))


def is_lowercase(posts: Iterable[Post]) -> bool:
    return all(form == form.lower() for post in posts for form in post.gold)


def fold_numbers(posts: Sequence[Post], folds: int) -> list[int]:
    """Even folds, fixed by the text alone, with twins together."""
    hashes = [text_hash(post.raw) for post in posts]
    rank = {code: place for place, code in enumerate(sorted(set(hashes)))}
    return [rank[code] % folds for code in hashes]


def split(posts: Sequence[Post], folds: int = 10, fold: int = 0) -> tuple[list[Post], list[Post]]:
    """The posts outside one fold, and those in it. By default, the paper's 90/10 split."""
    numbers = fold_numbers(posts, folds)
    return [p for p, n in zip(posts, numbers) if n != fold], [p for p, n in zip(posts, numbers) if n == fold]


def invert(post: Post) -> Post:
    """The post with its sides swapped: a split becomes a merge, and a merge a split."""
    raw, gold = list[str](), list[str]()
    for token, normal in zip(post.raw, post.gold):
        if words := normal.split():
            raw += words
            gold += [token] + [""] * (len(words) - 1)
        elif raw:
            owner = max(place for place, entry in enumerate(gold) if entry or not place)
            gold[owner] += f" {token}"
    return Post(raw, gold)
