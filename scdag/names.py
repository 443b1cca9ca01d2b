"""Reads name lists: tables of `name, type` or `name, label`."""

import csv
import re
from collections.abc import Iterable, Iterator
from os import PathLike as OsPathLike
from pathlib import Path

from .files import InputError, PathLike, content_suffix, read_lines

Names = PathLike | Iterable[tuple[str, str]]

_NAME_HEADINGS = {"name", "names", "entity", "text", "term"}
_TYPE_HEADINGS = {"type", "types", "label", "labels", "tag", "class", "category"}


def read_names(source: Names) -> Iterator[tuple[str, str]]:
    """Pairs from a TSV or CSV file, from a folder with one `LABEL.txt` a label, or as they are given."""
    if not isinstance(source, str | OsPathLike):
        return iter(source)
    return _read_folder(Path(source)) if Path(source).is_dir() else _read_table(source)


def _read_folder(folder: Path) -> Iterator[tuple[str, str]]:
    files = sorted(folder.rglob("[!.]*.[tT][xX][tT]"))
    if not files:
        raise InputError(f"{folder}: no name lists here; expected one LABEL.txt for each label")
    for file in files:
        label = file.relative_to(folder).with_suffix("").as_posix()  # Medication/Vaccine.txt is one label
        yield from ((line.strip(), label) for line in read_lines(file) if line.strip())


def _read_table(path: PathLike) -> Iterator[tuple[str, str]]:
    is_csv = content_suffix(path) == ".csv"
    name, kind, width, count = 0, 1, 0, 0  # the two columns, and how many there are
    for number, row in _csv_rows(path) if is_csv else enumerate(map(_tsv_cells, read_lines(path)), 1):
        cells = [cell.strip() for cell in row]
        if not any(cells):
            continue
        if not width:
            width = 2
            if header := _header(cells):
                (name, kind), width = header, len(cells)
                continue
        if len(cells) <= max(name, kind) or any(cells[width:]) or not (cells[name] and cells[kind]):
            between = "a comma or semicolon" if is_csv else "a tab"
            raise InputError(f"{path}:{number}: expected a name, {between} and a type, but got {cells}")
        count += 1
        yield cells[name], cells[kind]
    if not count:
        raise InputError(f"{path}: no names in this file")


def _header(cells: list[str]) -> tuple[int, int] | None:
    """The columns of the names and of the types, if this row holds their headings."""
    headings = [cell.casefold() for cell in cells]
    names, kinds = (
        [n for n, h in enumerate(headings) if h in known] for known in (_NAME_HEADINGS, _TYPE_HEADINGS)
    )
    return (names[0], kinds[0]) if len(names) == len(kinds) == 1 else None


def _tsv_cells(line: str) -> list[str]:
    """The quotes of `"Heroes"` are part of the name, unless the writer has quoted the type as well."""
    return next(csv.reader([line], "excel-tab")) if '"\t"' in line else line.split("\t")


def _csv_rows(path: PathLike) -> Iterator[tuple[int, list[str]]]:
    lines = list(read_lines(path))
    first = re.sub(r'"[^"]*"', "", next((line for line in lines if line.strip()), ""))
    delimiter = next((mark for mark in "\t;" if mark in first), ",")
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    try:
        yield from ((reader.line_num, row) for row in reader)
    except csv.Error as error:
        raise InputError(f"{path}:{reader.line_num}: broken CSV quoting ({error})") from None
