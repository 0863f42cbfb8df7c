"""Parquet tables. Pictures inside one are streamed past, and stand in its rows as `Embedded`."""

import hashlib
import io
import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from diptych.data.formats.table import Row, Table
from diptych.data.frames import Frame
from diptych.data.sources import Decoder, Source
from diptych.runtime.errors import DataError

if TYPE_CHECKING:
    from pyarrow import DataType
    from pyarrow.parquet import ParquetFile

_BATCH_ROWS = 32


class _Cursor:
    """Reads the pictures of one column. Going forwards costs one pass over it in all."""

    def __init__(self, path: str, column: str, rows: int) -> None:
        self._path, self._column, self._rows = path, column, rows
        self._cells: Iterator[dict[str, Any]] = iter(())
        self._next = rows

    def content(self, row: int) -> bytes:
        with _parsing(self._path):
            if row < self._next:
                self._cells, self._next = _stream(self._path, [self._column]), 0
            for _ in range(row + 1 - self._next):
                cell = next(self._cells)[self._column]
        self._next = row + 1
        if self._next == self._rows:
            self._cells = iter(())  # lets go of the file and its buffers
        return cell["bytes"] if isinstance(cell, dict) else cell


@dataclass(frozen=True, slots=True)
class Embedded(Source):
    """A picture file held in a cell."""

    cursor: _Cursor
    row: int
    digest: str

    old_path: str
    """The path that it once had, or "". Nothing is ever opened by it."""

    def stamp(self) -> str:
        return self.digest

    def decoder(self, frame: Frame) -> Decoder:
        return partial(frame.decode, io.BytesIO(self.cursor.content(self.row)))

    def pixels(self, frame: Frame) -> np.ndarray:
        return self.decoder(frame)()


def holds_pictures(path: str) -> bool:
    """Whether a file has a column that can hold picture files."""
    with _parsing(path), _open(path) as file:
        return any(_is_binary(field.type) for field in file.schema_arrow)


def read_parquet(path: str) -> Table:
    """Read the text, whole numbers and pictures of a file. Class numbers become class names."""
    with _parsing(path):
        with _open(path) as file:
            schema, count = file.schema_arrow, file.metadata.num_rows
        cursors = {f.name: _Cursor(path, f.name, count) for f in schema if _is_binary(f.type)}
        wanted = [f.name for f in schema if f.name in cursors or not _is_numbers(f.type)]
        classes = _class_names(schema.metadata or {})
        rows = []
        for number, cells in enumerate(_stream(path, wanted)):
            for column, cursor in cursors.items():
                cells[column] = _picture(cells[column], cursor, number)
            for column in classes.keys() & cells.keys():
                cells[column] = classes[column].get(cells[column])
            rows.append(Row(f"row {number + 1}", cells))
    return Table(path, schema.names, rows)


def _picture(
    cell: dict[str, Any] | bytes | None, cursor: _Cursor, row: int
) -> Embedded | str | None:
    """The picture in a cell or, where it holds only a path, that path."""
    content, path = (cell["bytes"], cell.get("path")) if isinstance(cell, dict) else (cell, None)
    if not content:
        return path
    return Embedded(cursor, row, hashlib.sha256(content).hexdigest()[:32], path or "")


def _open(path: str) -> ParquetFile:
    from pyarrow.parquet import ParquetFile

    # Unbuffered, Arrow would read a whole row group at once, and that may be the whole file.
    return ParquetFile(path, buffer_size=1 << 20, pre_buffer=False)


def _stream(path: str, columns: list[str]) -> Iterator[dict[str, Any]]:
    with _open(path) as file:
        for group in range(file.num_row_groups):
            for batch in file.iter_batches(_BATCH_ROWS, [group], columns, use_threads=False):
                yield from batch.to_pylist()


def _is_binary(kind: DataType) -> bool:
    from pyarrow import types

    if types.is_struct(kind):
        return kind.get_field_index("bytes") >= 0
    return bool(types.is_binary(kind) or types.is_large_binary(kind))


def _is_numbers(kind: DataType) -> bool:
    """Whether this is a list of numbers, such as an embedding: large, and never a caption."""
    from pyarrow import types

    inner = getattr(kind, "value_type", None)
    if inner is None or types.is_dictionary(kind):
        return False
    return types.is_floating(inner) or types.is_integer(inner) or _is_numbers(inner)


def _class_names(metadata: dict[bytes, bytes]) -> dict[str, dict[int, str]]:
    """The names that Hugging Face records for each column of class numbers."""
    features = json.loads(metadata.get(b"huggingface", b"{}")).get("info", {}).get("features", {})
    return {
        column: {number: name.replace("_", " ") for number, name in enumerate(feature["names"])}
        for column, feature in features.items()
        if isinstance(feature, dict) and feature.get("_type") == "ClassLabel"
    }


@contextmanager
def _parsing(path: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # Arrow's errors on a damaged file have no common kind
        raise DataError(
            f"{path} is not a sound parquet file ({str(error).strip()}). "
            "Download it again, or move it out of the folder."
        ) from error
