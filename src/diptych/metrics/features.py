"""Features of many pictures. They stay on disk and are read a block at a time, so that memory
does not grow with their number."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from diptych.io.files import atomic, file_digest, write_bytes

_BLOCK = 1024


@dataclass(frozen=True)
class Features:
    """Some rows of an (N, D) float32 table."""

    open_table: Callable[[], np.ndarray]
    rows: np.ndarray

    @classmethod
    def of(cls, table: np.ndarray) -> Features:
        """All rows of a table in memory."""
        return cls(lambda: table, np.arange(len(table)))

    @classmethod
    def stored(cls, path: Path, count: int) -> Features:
        """The `count` rows that `write_rows` put in a file."""
        return cls(lambda: np.memmap(path, np.float32, "r").reshape(count, -1), np.arange(count))

    @classmethod
    def cached(cls, path: Path, count: int, batches: Iterable[np.ndarray]) -> Features:
        """`stored`, after writing an absent or damaged file. Only then is `batches` run."""
        seal = path.with_suffix(".sha256")
        if not (path.exists() and seal.exists() and seal.read_bytes() == _seal_of(path)):
            with atomic(path) as partial:
                write_rows(partial, batches)
                write_bytes(seal, _seal_of(partial))
        return cls.stored(path, count)

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, picks: slice | np.ndarray) -> Features:
        return Features(self.open_table, self.rows[picks])

    def blocks(self) -> Iterator[np.ndarray]:
        """The rows in order, in float64."""
        return (block for _, block in self.placed_blocks())

    def placed_blocks(self) -> Iterator[tuple[slice, np.ndarray]]:
        """`blocks`, each with its place."""
        for start in range(0, len(self), _BLOCK):
            place = slice(start, start + _BLOCK)
            yield place, self[place].read().astype(np.float64)

    def read(self) -> np.ndarray:
        """All the rows at once."""
        return np.asarray(self.open_table()[self.rows])

    def at_most(self, count: int) -> Features:
        """Up to `count` rows, spread evenly."""
        return self[np.linspace(0, len(self) - 1, min(count, len(self))).round().astype(int)]


def _seal_of(path: Path) -> bytes:
    return file_digest(path).encode()


def write_rows(path: Path, batches: Iterable[np.ndarray]) -> None:
    """Write batches of rows one after the other, as bare float32."""
    with path.open("wb") as file:
        for batch in batches:
            file.write(np.ascontiguousarray(batch, np.float32).data)
