"""Which column of a table holds the pictures and which the captions, and what a cell means."""

import ast
import json
import re
from collections.abc import Callable

from diptych.data.formats.parquet import Embedded
from diptych.data.formats.table import Table, normalised_name
from diptych.data.formats.text import NO_VALUE, CaptionError, real_captions
from diptych.io.images import SUFFIXES
from diptych.runtime.errors import DataError
from diptych.runtime.limits import CAPTION_FILE_BYTES
from diptych.runtime.progress import say

PICTURE_NAMES = {
    kind + detail
    for kind in ("", "file", "image", "img", "picture", "photo")
    for detail in ("", "file", "filename", "filepath", "name", "path")
} - {"", "name"}
CAPTION_NAMES = {
    word + plural
    for word in ("text", "caption", "prompt", "description", "sentence", "txt")
    for plural in ("", "s")
}
LABEL_NAMES = {"label", "class", "category"}
SPLIT_NAMES = {"split"}
_NEVER_CAPTIONS = {
    *("id", "key", "sku", "status", "source", "license", "licence", "copyright", *SPLIT_NAMES),
    *("author", "photographer", "creator", "owner", "credit", "credits"),
}

NO_COLUMN = "No column"

_SAMPLE_ROWS = 200

_QUOTED = r"""(?:"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*')"""
_LIST = re.compile(rf"\[\s*(?:(?:{_QUOTED}|None|null|nan|NaN|<NA>)[\s,]*)*\]")


def picture_column(table: Table, requested: str) -> str:
    """The column that holds or names the pictures."""
    if requested:
        return _requested(table, requested, "picture")
    likely = columns_of_pictures(table) or columns_named(table, PICTURE_NAMES)
    if any(isinstance(cell, Embedded) for column in likely for cell in _sample(table, column)):
        likely = _columns_where(table, lambda cell: isinstance(cell, Embedded))
    for names in ({"filename"}, PICTURE_NAMES):
        likely = [column for column in likely if normalised_name(column) in names] or likely
    return _only(table, likely, "picture")


def caption_column(table: Table, requested: str, pictures: str) -> str:
    """The column with a name usual for captions or, failing that, the only one with words."""
    if requested:
        return _requested(table, requested, "caption")
    if usual := [
        c for c in table.columns if normalised_name(c).rstrip("0123456789") in CAPTION_NAMES
    ]:
        return _only(table, usual, "caption")
    taken = {pictures, *columns_of_pictures(table), *columns_named(table, _NEVER_CAPTIONS)}
    worded = [column for column in _columns_where(table, _has_words) if column not in taken]
    column = _only(table, worded, "caption")
    say(f"Taking the captions in {table.path} from its column {column!r}.")
    return column


def columns_named(table: Table, names: set[str]) -> list[str]:
    """The columns whose plain name is one of `names`."""
    return [column for column in table.columns if normalised_name(column) in names]


def columns_of_pictures(table: Table) -> list[str]:
    """The columns whose cells are picture files or their names, whatever the header says."""
    return _columns_where(table, _is_picture)


def captions_in(cell: object) -> tuple[str, ...]:
    """The captions in a cell: none, one, a list, or a list that was printed into the cell."""
    if isinstance(cell, str) and len(cell) <= CAPTION_FILE_BYTES and _LIST.fullmatch(cell.strip()):
        cell = [_unquote(quoted) for quoted in re.findall(_QUOTED, cell)]
    items = cell if isinstance(cell, list) else [cell]
    items = [item for item in items if item is not None and item == item]  # NaN is pandas' blank
    if not all(type(item) in (str, int, float) for item in items):
        raise CaptionError("its caption is not text; give a string or a list of strings")
    return real_captions(map(str, items))


def _unquote(quoted: str) -> str:
    if "\\" not in quoted:
        return quoted[1:-1]
    try:
        return json.loads(quoted) if quoted[0] == '"' else ast.literal_eval(quoted)
    except ValueError, SyntaxError:
        return quoted[1:-1]


def _sample(table: Table, column: str) -> list[object]:
    spread = table.rows[:: max(1, len(table.rows) // _SAMPLE_ROWS)]
    return [cell for row in spread if (cell := row.cells.get(column)) not in (None, "")]


def _columns_where(table: Table, test: Callable[[object], bool]) -> list[str]:
    """The columns in which half or more of the filled cells pass `test`."""
    samples = {column: _sample(table, column) for column in table.columns}
    return [c for c, cells in samples.items() if cells and 2 * sum(map(test, cells)) >= len(cells)]


def _is_picture(cell: object) -> bool:
    if isinstance(cell, str):
        return cell.strip().lower().endswith(SUFFIXES) and "://" not in cell
    return isinstance(cell, Embedded)


def _has_words(cell: object) -> bool:
    text = cell[0] if isinstance(cell, list) and cell else cell
    if not isinstance(text, str) or text in NO_VALUE:
        return False
    return "://" not in text and any(map(str.isalpha, text))


def _requested(table: Table, requested: str, role: str) -> str:
    found = (
        [requested]
        if requested in table.columns
        else columns_named(table, {normalised_name(requested)})
    )
    if not found:
        raise DataError(f"{table.path} has no column {requested!r}. {_choices(table, role)}")
    return _only(table, found, role)


def _only(table: Table, likely: list[str], role: str) -> str:
    if len(likely) == 1:
        return likely[0]
    problem = (
        f"The {role}s in {table.path} could be in {' or '.join(map(repr, likely))}."
        if likely
        else f"{NO_COLUMN} of {table.path} seems to hold {role}s."
    )
    step = "" if likely else " Or, if it is no table of captions, move it away."
    raise DataError(f"{problem} {_choices(table, role)}{step}")


def _choices(table: Table, role: str) -> str:
    found = ", ".join(map(repr, table.columns))
    return f"Its columns are {found}. Choose one with --{role}-column NAME."
