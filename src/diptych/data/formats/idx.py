"""MNIST's idx files: a big-endian header, then bytes."""

import gzip
import math
import struct
import zlib

import numpy as np

from diptych.data.formats.text import reading
from diptych.runtime.errors import DataError
from diptych.runtime.limits import IDX_BYTES

_BLOCK = 1 << 20
"""Reading in blocks takes memory for what a file holds, not for what its header claims."""


def read_idx(path: str, rank: int) -> np.ndarray:
    """The uint8 array of `rank` dimensions in a plain or gzipped idx file."""
    with reading(path), (gzip.open if path.endswith(".gz") else open)(path, "rb") as file:
        try:
            magic, *shape = struct.unpack(f">{1 + rank}I", file.read(4 + 4 * rank))
            if magic != 0x800 + rank or not 0 < math.prod(shape) <= IDX_BYTES:
                raise ValueError("its header is wrong")
            blocks = (file.read(_BLOCK) for _ in range(math.prod(shape) // _BLOCK + 1))
            return np.frombuffer(b"".join(blocks), np.uint8).reshape(shape)
        except (ValueError, EOFError, struct.error, zlib.error) as error:
            raise DataError(
                f"{path} is not a sound MNIST file ({error}). "
                "Delete it, then run: diptych data download mnist"
            ) from error
