"""CSV and its kin, as spreadsheets and people write them."""

import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable
from itertools import islice, takewhile

from diptych.data.formats.table import Row, Table, normalised_name
from diptych.data.formats.text import NOT_UTF8, read_text
from diptych.io.images import SUFFIXES
from diptych.runtime.errors import DataError

_DELIMITERS = ",;\t|"
_HEAD_ROWS = 50

_FORMULA = r"(?='*[-=+@＝＋－＠])"

Record = tuple[int, list[str]]
"""The line on which a row starts, and its cells."""


def read_delimited(path: str, known: Collection[str], finds: Callable[[str], object]) -> Table:
    """Read a table. `known` holds the normalised column names that mark a row as the header.

    `finds` tells whether a name without an ending is a picture's. Columns without a name are
    called by their number, from 1.
    """
    text = re.sub(r'" +\n', '"\n', read_text(path) + "\n")
    if "\0" in text:
        raise DataError(f"{path} is {NOT_UTF8}.")
    lines = re.findall(r".*\n", text)
    limit = csv.field_size_limit(max(len(text), csv.field_size_limit()))
    try:
        delimiter = _delimiter(lines, known)
        records = _parse(lines, delimiter, path, finds)
    finally:
        csv.field_size_limit(limit)  # the limit on a cell belongs to the whole process
    header_line, header = _header(records, known, path)
    columns = _unique(header)
    too_long = f"has more cells than the header; put quotes around text with a {delimiter!r}"
    rows = []
    for line, cells in records:
        if line > header_line and cells != header:  # joined files repeat their header
            fault = too_long if any(cells[len(columns) :]) else ""
            rows.append(Row(f"line {line}", dict(zip(columns, cells, strict=False)), fault))
    return Table(path, columns, rows)


def guarded(text: str) -> str:
    """`text`, behind an apostrophe if a spreadsheet would take it for a formula."""
    return re.sub(f"^{_FORMULA}", "'", text)


def unguarded(cell: str) -> str:
    """The text that `guarded` was given."""
    return re.sub(f"^'{_FORMULA}", "", cell) if cell.startswith("'") else cell


def write_delimited(rows: Iterable[Iterable[str]]) -> bytes:
    """A CSV file. Excel needs the byte order mark to read it as UTF-8."""
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    return text.getvalue().encode("utf-8-sig")


def _delimiter(lines: list[str], known: Collection[str]) -> str:
    """The delimiter that sets apart the most column names or, failing that, the most pictures."""
    head = list(islice(filter(str.strip, lines), _HEAD_ROWS))

    def evidence(delimiter: str) -> tuple[int, int]:
        reader = csv.reader(head, delimiter=delimiter, skipinitialspace=True)
        rows = [cells for _, cells in _filled(enumerate(reader)) if sum(map(bool, cells)) > 1]
        return max(_header_scores(rows, known), default=0), sum(map(_has_picture, rows))

    return max(_DELIMITERS, key=evidence)


def _header(records: list[Record], known: Collection[str], path: str) -> Record:
    """The row with the most known names or, failing that, the row above the first picture."""
    head = [record for record in records[:_HEAD_ROWS] if sum(map(bool, record[1])) > 1]
    scores = _header_scores([cells for _, cells in head], known)
    if any(scores):
        return head[scores.index(max(scores))]
    if len(scores) == len(head):
        raise DataError(
            f"{path} has no column of pictures beside a column of captions. "
            "Start it with the line file_name,text and give each picture a line below that."
        )
    if scores:
        return head[len(scores) - 1]
    return head[0][0] - 1, [""] * min(len(cells) for _, cells in head if _has_picture(cells))


def _header_scores(rows: list[list[str]], known: Collection[str]) -> list[int]:
    """The number of known column names in each row above the first picture."""
    above = takewhile(lambda cells: not _has_picture(cells), rows)
    return [sum(normalised_name(cell) in known for cell in cells) for cells in above]


def _parse(
    lines: list[str], delimiter: str, path: str, finds: Callable[[str], object]
) -> list[Record]:
    """The rows that are not blank. Parsing is strict, or an open quote would swallow rows."""
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    records, line = [], 1
    try:
        for cells in reader:
            end = reader.line_num
            if end > line and _are_rows(lines[line - 1 : end], delimiter, finds):
                raise csv.Error(f"a quote opens there and takes in the rows up to line {end}")
            records.append((line, cells))
            line = end + 1
    except csv.Error as error:
        # In plain TSV a quote is a character like any other.
        records = list(enumerate((text.split("\t") for text in lines), 1))
        if delimiter != "\t" or _cuts_a_cell(_filled(records)):
            raise DataError(
                f"{path}, line {line}, cannot be read ({error}). Put quotes around the whole of "
                'a cell, and write a quote inside them as "".'
            ) from error
    return _filled(records)


def _filled(records: Iterable[Record]) -> list[Record]:
    stripped = ((line, [cell.strip() for cell in cells]) for line, cells in records)
    return [(line, cells) for line, cells in stripped if any(cells)]


def _are_rows(lines: list[str], delimiter: str, finds: Callable[[str], object]) -> bool:
    """Whether two lines of one quoted cell each name a picture in the same column."""
    rows = (line.split(delimiter) for line in lines if delimiter in line)
    cells = [(column, cell.strip(' "\n')) for row in rows for column, cell in enumerate(row)]
    columns = [column for column, cell in cells if _names_picture(cell)]
    columns = columns or [column for column, cell in cells if finds(cell)]
    return len(set(columns)) < len(columns)


def _cuts_a_cell(records: list[Record]) -> bool:
    """Whether a short row is one end of a quoted cell of several lines."""
    width = Counter(len(cells) for _, cells in records).most_common(1)[0][0]
    return any(
        len(cells) < max(width, 2) and (cells[0].endswith('"') or cells[-1].startswith('"'))
        for _, cells in records[1:]
        if not _has_picture(cells)
    )


def _has_picture(cells: list[str]) -> bool:
    return any(map(_names_picture, cells))


def _names_picture(cell: str) -> bool:
    return cell.lower().endswith(SUFFIXES) and not any(mark in cell for mark in ";\t|")


def _unique(header: list[str]) -> list[str]:
    """Name the unnamed, and tell repeats apart by a mark that `normalised_name` ignores."""
    while len(header) > 2 and any(header) and not header[-1]:
        header = header[:-1]
    seen: Counter[str] = Counter()
    columns = []
    for number, name in enumerate(header, 1):
        columns.append(name + "'" * seen[name] if name else str(number))
        seen[name] += 1
    return columns
