"""The token table in small files, of which a page fetches those that its prompt needs.

In float32 the table alone would be 47 MB. So only the tokens of learned words keep all their
precision, and the others get as many bits as the site has room for.
"""

from bisect import bisect_left
from collections.abc import Iterator, Sequence

import numpy as np

from diptych.export.web.packing import pack_numbers

ROWS = 128
"""Tokens in a shard."""

_ALL_BITS, _MOST_BITS = 24, 16
_FEWEST_BITS = 6
_FEWEST_BITS_UNLISTED = 12  # where any token may be a learned one
_TRIED_ROWS = 1024


def row_order(count: int, learned: Sequence[int]) -> list[int]:
    """The tokens as the shards have them. Most prompts then need only the first few shards."""
    return list(dict.fromkeys([*learned, *range(count)]))


def make_shards(rows: np.ndarray, learned: int, room: float) -> list[bytes]:
    """The files of (tokens, width) rows, of which the first are `learned`, in `room` bytes if
    the fewest bits allow it."""
    cut = -(-learned // ROWS) * ROWS
    exact = list(_shards(rows[:cut], _ALL_BITS))
    fewest = _FEWEST_BITS if learned else _FEWEST_BITS_UNLISTED
    bits = _fitting_bits(rows[cut:], room - sum(map(len, exact)), fewest)
    return [*exact, *_shards(rows[cut:], bits)]


def _fitting_bits(rows: np.ndarray, room: float, fewest: int) -> float:
    """The most with which a sample of the rows keeps to its share of the room."""
    sample = rows[:: max(len(rows) // _TRIED_ROWS, 1)]

    def overflows(bits: float) -> bool:
        return sum(map(len, _shards(sample, bits))) * len(rows) > room * len(sample)

    choices = np.arange(fewest, _MOST_BITS + 0.1, 0.125).tolist()
    return choices[max(bisect_left(choices, True, key=overflows) - 1, 0)]


def _shards(rows: np.ndarray, bits: float) -> Iterator[bytes]:
    """Each has a float32 start and step for each row, and then uint32 counts of steps."""
    for first in range(0, len(rows), ROWS):
        some = rows[first : first + ROWS].astype(np.float64)
        start = some.min(1, keepdims=True)
        step = (np.ptp(some, 1, keepdims=True) / (int(2**bits) - 2) + 1e-20).astype(np.float32)
        steps = ((some - start) / step).round().astype("<u4")
        yield pack_numbers(np.hstack([start, step]).astype("<f4").tobytes() + steps.tobytes())
