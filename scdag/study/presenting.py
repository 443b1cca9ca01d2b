"""What a notebook cell can show: a table, a picture, or a piece of the library's source."""

import inspect
import re
import textwrap
from dataclasses import dataclass
from typing import Any

from IPython.display import Markdown


@dataclass(repr=False)
class Table:
    title: str
    rows: list[dict[str, str]]
    note: str = ""

    def _repr_markdown_(self) -> str:
        columns = list(dict.fromkeys(column for row in self.rows for column in row))
        columns = [column for column in columns if any(row.get(column) for row in self.rows)]
        numeric = [all(re.match(r"[-+]?\d|$", row.get(c, "")) for row in self.rows) for c in columns]
        lines = [
            [_plain(column) for column in columns],
            ["---:" if right else ":---" for right in numeric],
            *([_plain(row.get(column, "")) for column in columns] for row in self.rows),
        ]
        grid = "\n".join(f"| {' | '.join(line)} |" for line in lines)
        return f"**{self.title}**\n\n{grid}\n\n{self.note}".rstrip() + "\n"

    def __repr__(self) -> str:
        return self.title


def _plain(cell: str) -> str:
    """A cell may hold a type from a user's names table, which must not turn into markup."""
    return re.sub(r"[\\`*|<>$]|(?<=\])\(", r"\\\g<0>", cell)


@dataclass(repr=False)
class Picture:
    png: bytes

    def _repr_png_(self) -> bytes:
        return self.png

    def __repr__(self) -> str:
        return "<picture>"


def source(*objects: Any) -> Markdown:
    """The library's own lines, so that a notebook never holds a second copy."""
    code = "\n".join(textwrap.dedent(inspect.getsource(one)) for one in objects)
    return Markdown(f"```python\n{code}```")


def percent(share: float) -> str:
    return f"{100 * share:.1f}"
