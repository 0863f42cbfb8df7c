"""The token table in small files, of which a page fetches those that its prompt needs."""

from collections.abc import Iterator

import numpy as np

from diptych.export.web.packing import pack_numbers

ROWS = 128
"""Tokens in a shard."""

_ALL_BITS, _ROUNDED_BITS = 24, 12


def make_shards(rows: np.ndarray, rounded: bool) -> Iterator[bytes]:
    """The files of (tokens, width) rows. Each has a float32 start and step for each row, and then
    uint32 counts of steps."""
    most = 2 ** (_ROUNDED_BITS if rounded else _ALL_BITS) - 2
    for first in range(0, len(rows), ROWS):
        some = rows[first : first + ROWS].astype(np.float64)
        start = some.min(1, keepdims=True)
        step = (np.ptp(some, 1, keepdims=True) / most + 1e-20).astype(np.float32)
        steps = ((some - start) / step).round().astype("<u4")
        yield pack_numbers(np.hstack([start, step]).astype("<f4").tobytes() + steps.tobytes())
