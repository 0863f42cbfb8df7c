"""CSV and its kin, as spreadsheets and people write them."""

import csv
import io
import re
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import suppress
from itertools import islice
from typing import Any

from diptych.data.files.table import Row, Table, plain_name
from diptych.data.files.text import NOT_UTF8, read_text
from diptych.errors import DataError
from diptych.limits import TEXT_CHARACTERS
from diptych.pictures import SUFFIXES

_DELIMITERS = ",;\t|"
_HEAD_ROWS = 50
_HEAD_CHARACTERS = 200_000

Record = tuple[int, list[str]]
"""The line on which a row starts, and its cells."""


def read_delimited(path: str, known: Collection[str]) -> Table:
    """Read a table. `known` holds plain names that mark a row as the header.

    Columns without a name are called by their number, from 1.
    """
    text = re.sub(r'" +\n', '"\n', read_text(path) + "\n")
    if "\0" in text:
        raise DataError(f"{path} is {NOT_UTF8}.")
    heads = {delimiter: _head(text, delimiter) for delimiter in _DELIMITERS}
    delimiter, start, header = _by_header(heads, known) or _by_first_picture(heads, path)
    columns = _unique(header)
    rows = []
    for line, cells in _strict_records(text, delimiter, path):
        if line >= start and cells != header:  # joined files repeat their header
            fault = ""
            if any(cells[len(columns) :]):
                fault = (
                    f"has more cells than the header; put quotes around text with a {delimiter!r}"
                )
            rows.append(Row(f"line {line}", dict(zip(columns, cells, strict=False)), fault))
    return Table(path, columns, rows)


def _records(text: str, delimiter: str, **dialect: Any) -> Iterator[Record]:
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, **dialect)
    line = 1
    try:
        for raw in reader:
            cells = [cell.strip() for cell in raw]
            if any(cells):
                yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise csv.Error(f"line {line}, cannot be read ({error})") from error


def _strict_records(text: str, delimiter: str, path: str) -> list[Record]:
    """Strict, since an open quote would otherwise swallow the rows after it without a word."""
    try:
        return list(_records(text, delimiter, strict=True))
    except csv.Error as error:
        if delimiter == "\t":  # in plain TSV a quote is a character like any other
            with suppress(csv.Error):
                return list(_records(text, delimiter, quoting=csv.QUOTE_NONE))
        raise DataError(
            f"{path}, {error}. Put quotes around the whole of a cell, write a quote inside them as "
            f'"", and keep captions within the limit of {TEXT_CHARACTERS:,} characters.'
        ) from error


def _head(text: str, delimiter: str) -> list[Record]:
    """The first rows that this delimiter splits into two cells or more."""
    head = []
    with suppress(csv.Error):
        records = _records(text[:_HEAD_CHARACTERS], delimiter)
        for line, cells in islice(records, _HEAD_ROWS):
            if sum(map(bool, cells)) > 1:
                head.append((line, cells))
    return head


def _by_header(
    heads: dict[str, list[Record]], known: Collection[str]
) -> tuple[str, int, list[str]] | None:
    """Delimiter, first line of data and header, from the row with the most known names."""
    best, found = 0, None
    for delimiter, head in heads.items():
        for line, cells in head:
            if any(map(_names_picture, cells)):
                break
            score = sum(plain_name(cell) in known for cell in cells)
            if score > best:
                best, found = score, (delimiter, line + 1, cells)
    return found


def _by_first_picture(heads: dict[str, list[Record]], path: str) -> tuple[str, int, list[str]]:
    """The same, from the first row that names a picture. The row above, if any, is the header."""
    naming = {
        delimiter: [i for i, (_, cells) in enumerate(head) if any(map(_names_picture, cells))]
        for delimiter, head in heads.items()
    }
    delimiter = max(naming, key=lambda delimiter: len(naming[delimiter]))
    if not naming[delimiter]:
        raise DataError(
            f"{path} has no column of pictures beside a column of captions. "
            "Start it with the line file_name,text and give each picture a line below that."
        )
    head, first = heads[delimiter], naming[delimiter][0]
    if first:
        return delimiter, head[first - 1][0] + 1, head[first - 1][1]
    return delimiter, head[0][0], [""] * min(len(head[i][1]) for i in naming[delimiter])


def _names_picture(cell: str) -> bool:
    return cell.lower().endswith(SUFFIXES) and not any(mark in cell for mark in ";\t|")


def _unique(header: list[str]) -> list[str]:
    """Name the unnamed, and tell repeats apart by a mark that `plain_name` ignores."""
    while len(header) > 2 and any(header) and not header[-1]:
        header = header[:-1]
    seen: Counter[str] = Counter()
    columns = []
    for number, name in enumerate(header, 1):
        columns.append(name + "'" * seen[name] if name else str(number))
        seen[name] += 1
    return columns
