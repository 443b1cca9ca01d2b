"""Sentences, and the CoNLL and JSON Lines files that hold them."""

import json
import re
import zlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from .files import InputError, PathLike, content_suffix, read_lines, write_text
from .tags import Span, is_tag, tag_names, to_spans, to_tags

JSON_SUFFIXES = (".jsonl", ".json", ".ndjson")
_BREAK = re.compile(r"[ \t\r\n]")


@dataclass(frozen=True, slots=True)
class Sentence:
    words: list[str]
    tags: list[str] | None = None
    id: str | None = None
    line: int = field(default=0, compare=False, repr=False)  # where it starts in its file, for messages
    origin: Sentence | None = field(default=None, compare=False, repr=False)  # if it is a variant of one

    def __post_init__(self) -> None:
        if isinstance(self.words, str) or set(map(type, self.words)) - {str}:
            raise InputError(f"words must be a list of strings, not {self.words[:20]!r}")
        if self.tags is None:
            return
        if not isinstance(self.tags, list | tuple) or set(map(type, self.tags)) - {str}:
            raise InputError(f"tags must be a list of strings such as O, B-X and I-X, not {self.tags!r:.60}")
        if len(self.tags) != len(self.words):
            raise InputError(f"{len(self.words)} words but {len(self.tags)} tags in {self.words[:8]}")
        if wrong := [tag for tag in set(self.tags) if not is_tag(tag)]:
            raise InputError(f"{wrong[0]!r} is not a tag such as O, B-X or I-X, in {self.words[:8]}")

    @property
    def spans(self) -> list[Span]:
        return to_spans(self.tags or ())


def read_conll(path: PathLike) -> list[Sentence]:
    """Reads a word from each row's first column and a tag from its last. Tags come back as IOB2."""
    return list(parse_conll(read_lines(path), path))


def read_corpus(path: PathLike) -> list[Sentence]:
    """JSON Lines if the file's name says so, and CoNLL otherwise."""
    parse = parse_jsonl if content_suffix(path) in JSON_SUFFIXES else parse_conll
    return list(parse(read_lines(path), path))


def parse_jsonl(lines: Iterable[str], path: PathLike) -> Iterator[Sentence]:
    """An object a line, with `tokens` and, if it is labelled, `tags` or `ner_tags`."""
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        try:
            record = json.loads(line)
            words = record.get("tokens") if isinstance(record, dict) else None
            if not isinstance(words, list):
                raise InputError('expected an object with a list of "tokens"')
            checked = Sentence(words, record.get("tags", record.get("ner_tags")))
        except json.JSONDecodeError as error:
            raise InputError(
                f"{path}:{number}: expected one JSON object on each line ({error.msg})"
            ) from None
        except InputError as error:
            raise InputError(f"{path}:{number}: {error}") from None
        tags = checked.tags and to_tags(checked.spans, len(words))
        yield Sentence(words, tags, str(record["id"]) if "id" in record else None, line=number)


def looks_like_conll(lines: Iterable[str]) -> bool:
    """Whether these first lines of a file are rows that end in a tag or in `_`, and not raw text."""
    rows = [columns for _, block in _blocks(lines) for _, columns in block]
    untagged = sum(len(row) < 2 or not (is_tag(row[-1]) or row[-1] == "_") for row in rows)
    return 2 * untagged < len(rows) - 1 and any(row[-1] in ("O", "_") for row in rows)


def parse_conll(lines: Iterable[str], path: PathLike) -> Iterator[Sentence]:
    shape = None  # of the first row: its number of columns, and whether it has a tag
    for sentence_id, rows in _blocks(lines):
        for number, columns in rows:
            labelled = len(columns) > 1 and columns[-1] != "_"
            shape = shape or (len(columns), labelled)
            if len(columns) != shape[0]:
                raise InputError(f"{path}:{number}: {len(columns)} columns, but earlier rows have {shape[0]}")
            if labelled != shape[1]:
                raise InputError(f"{path}:{number}: some rows have a tag and others have `_`")
            if labelled and not is_tag(columns[-1]):
                raise InputError(f"{path}:{number}: {columns[-1]!r} is not a tag such as O, B-X or I-X")
        tags = to_tags(to_spans([columns[-1] for _, columns in rows]), len(rows)) if labelled else None
        yield Sentence([columns[0] for _, columns in rows], tags, sentence_id, line=rows[0][0])


def _blocks(lines: Iterable[str]) -> Iterator[tuple[str | None, list[tuple[int, list[str]]]]]:
    """Each sentence's id and numbered rows."""
    sentence_id, rows = None, list[tuple[int, list[str]]]()
    for number, line in enumerate(lines, 1):
        # Not str.split(): a token may be a no-break or ideographic space.
        columns = [column for column in line.rstrip("\n").replace("\t", " ").split(" ") if column]
        if not columns or columns[0] == "-DOCSTART-":
            if rows:
                yield sentence_id, rows
                sentence_id, rows = None, []
        elif not rows and _is_comment(columns):
            if columns[1] == "id":
                sentence_id = next((column for column in columns[2:] if column != "="), None)
        else:
            rows.append((number, columns))
    if rows:
        yield sentence_id, rows


def _is_comment(columns: list[str]) -> bool:
    """`# id 7` and `# text = ...` are comments; `# _ _ O` is the token `#`."""
    if columns[0] != "#" or len(columns) == 1:
        return False
    return columns[1] == "id" or columns[2:3] == ["="] or not (is_tag(columns[-1]) or columns[-1] == "_")


def format_conll(sentence: Sentence) -> str:
    """One sentence in MultiCoNER's four columns, with its closing blank line."""
    if (
        wrong := next((word for word in sentence.words if not word or _BREAK.search(word)), None)
    ) is not None:
        raise InputError(f"CoNLL cannot hold the word {wrong!r}: columns are parted by spaces")
    header = [] if sentence.id is None else [f"# id {sentence.id}"]
    endings = [f" {tag}" for tag in sentence.tags] if sentence.tags else [""] * len(sentence.words)
    return "\n".join([*header, *(f"{word} _ _{end}" for word, end in zip(sentence.words, endings)), "\n"])


def write_conll(sentences: Iterable[Sentence], path: PathLike) -> None:
    with write_text(path) as file:
        file.writelines(map(format_conll, sentences))


def labels_of(sentences: Iterable[Sentence]) -> list[str]:
    return sorted({span.label for sentence in sentences for span in sentence.spans})


def tag_numbers(sentences: Iterable[Sentence], labels: Sequence[str]) -> list[int]:
    """The IOB2 tag of every word, as its place in `tag_names`. A label that is not listed reads as `O`."""
    number = {tag: place for place, tag in enumerate(tag_names(labels))}
    return [number.get(tag, 0) for s in sentences for tag in to_tags(s.spans, len(s.words))]


def keeping_labels(kept: list[Sentence], held_out: list[Sentence]) -> tuple[list[Sentence], list[Sentence]]:
    """Holding sentences out must not cost a model one of its labels."""
    labels = set(labels_of(kept))
    needed = [sentence for sentence in held_out if not labels.issuperset(labels_of([sentence]))]
    return kept + needed, [sentence for sentence in held_out if labels.issuperset(labels_of([sentence]))]


def text_hash(words: Sequence[str]) -> int:
    return zlib.crc32(" ".join(words).casefold().encode())


def hold_out(
    sentences: Sequence[Sentence], share: float = 0.05, fold: int = 0
) -> tuple[list[Sentence], list[Sentence]]:
    """Splits into (kept, held out) by a hash of the text, so twins stay on one side whatever the seed."""
    hashes = [text_hash(sentence.words) for sentence in sentences]
    distinct = sorted(set(hashes))
    held = set(distinct[int(fold * share * len(distinct)) : int((fold + 1) * share * len(distinct))])
    return (
        [sentence for sentence, text in zip(sentences, hashes) if text not in held],
        [sentence for sentence, text in zip(sentences, hashes) if text in held],
    )
