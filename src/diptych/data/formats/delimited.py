"""CSV and its kin, as spreadsheets and people write them."""

import csv
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from itertools import islice
from typing import Any

from diptych.data.formats.table import Row, Table, plain_name
from diptych.data.formats.text import NOT_UTF8, read_text
from diptych.io.images import SUFFIXES
from diptych.runtime.errors import DataError

_DELIMITERS = ",;\t|"
_HEAD_ROWS = 50

Record = tuple[int, list[str]]
"""The line on which a row starts, and its cells."""


def read_delimited(path: str, known: Collection[str], finds: Callable[[str], object]) -> Table:
    """Read a table. `known` holds plain names that mark a row as the header.

    `finds` tells whether a name without an ending is a picture's. Columns without a name are
    called by their number, from 1.
    """
    text = re.sub(r'" +\n', '"\n', read_text(path) + "\n")
    if "\0" in text:
        raise DataError(f"{path} is {NOT_UTF8}.")
    lines = re.findall(r".*\n", text)
    with _cells_up_to(len(text)):
        heads = {delimiter: _head(lines, delimiter) for delimiter in _DELIMITERS}
        delimiter, start, header = _by_header(heads, known) or _by_first_picture(heads, path)
        records = _strict_records(lines, delimiter, path, finds)
    columns = _unique(header)
    rows = []
    for line, cells in records:
        if line >= start and cells != header:  # joined files repeat their header
            fault = ""
            if any(cells[len(columns) :]):
                fault = (
                    f"has more cells than the header; put quotes around text with a {delimiter!r}"
                )
            rows.append(Row(f"line {line}", dict(zip(columns, cells, strict=False)), fault))
    return Table(path, columns, rows)


@contextmanager
def _cells_up_to(characters: int) -> Iterator[None]:
    """The limit on a cell belongs to the whole process, so it is put back."""
    before = csv.field_size_limit(max(characters, csv.field_size_limit()))
    try:
        yield
    finally:
        csv.field_size_limit(before)


def _records(
    lines: list[str], delimiter: str, finds: Callable[[str], object] | None = None, **dialect: Any
) -> Iterator[Record]:
    """With `finds`, a row that has swallowed others is an error."""
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, **dialect)
    line = 1
    try:
        for raw in reader:
            end = reader.line_num
            if finds and end > line and _are_rows(lines[line - 1 : end], delimiter, finds):
                raise csv.Error(f"a quote opens there and takes in the rows up to line {end}")
            cells = [cell.strip() for cell in raw]
            if any(cells):
                yield line, cells
            line = end + 1
    except csv.Error as error:
        raise csv.Error(f"line {line}, cannot be read ({error})") from error


def _are_rows(lines: list[str], delimiter: str, finds: Callable[[str], object]) -> bool:
    """Whether two of these lines, each taken alone, name a picture in the same column."""
    rows = (line.split(delimiter) for line in lines if delimiter in line)
    cells = [(column, cell.strip(' "\n')) for row in rows for column, cell in enumerate(row)]
    columns = [column for column, cell in cells if _names_picture(cell)]
    columns = columns or [column for column, cell in cells if finds(cell)]
    return len(set(columns)) < len(columns)


def _strict_records(
    lines: list[str], delimiter: str, path: str, finds: Callable[[str], object]
) -> list[Record]:
    """Strict, since an open quote would otherwise swallow the rows after it without a word."""
    try:
        return list(_records(lines, delimiter, finds, strict=True))
    except csv.Error as error:
        if delimiter == "\t":  # in plain TSV a quote is a character like any other
            records = list(_records(lines, delimiter, quoting=csv.QUOTE_NONE))
            if not _cuts_a_cell(records):
                return records
        raise DataError(
            f"{path}, {error}. Put quotes around the whole of a cell, and write a quote inside "
            'them as "".'
        ) from error


def _cuts_a_cell(records: list[Record]) -> bool:
    """Whether a short row is one end of a quoted cell of several lines."""
    width = Counter(len(cells) for _, cells in records).most_common(1)[0][0]
    return any(
        len(cells) < max(width, 2) and (cells[0].endswith('"') or cells[-1].startswith('"'))
        for _, cells in records[1:]
        if not any(map(_names_picture, cells))
    )


def _head(lines: list[str], delimiter: str) -> list[Record]:
    """The first rows that this delimiter splits into two cells or more."""
    records = islice(_records(lines, delimiter), _HEAD_ROWS)
    return [(line, cells) for line, cells in records if sum(map(bool, cells)) > 1]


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
