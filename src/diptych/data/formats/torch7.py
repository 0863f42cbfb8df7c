"""Torch7's binary files, as written on 64-bit Linux. Only data is read: functions are refused."""

import math
import struct
from pathlib import Path
from typing import Any

import numpy as np

from diptych.data.formats.text import reading
from diptych.runtime.errors import DataError

_NIL, _NUMBER, _STRING, _TABLE, _OBJECT, _BOOLEAN = range(6)
_FUNCTIONS = (6, 7, 8)

_ELEMENTS = {
    "Byte": "u1",
    "Char": "i1",
    "Short": "<i2",
    "Int": "<i4",
    "Long": "<i8",
    "Float": "<f4",
    "Double": "<f8",
    "Cuda": "<f4",
}
_MAX_DIMENSIONS = 16
_MAX_DEPTH = 64


def read_torch7(path: str) -> Any:
    """The value in a file: tables become dicts, and tensors read-only arrays."""
    with reading(path):
        content = Path(path).read_bytes()
    try:
        return _Parser(content).value(0)
    except ValueError as error:
        raise DataError(f"{path} is not a sound Torch7 file: {error}. Copy it again.") from error


class _Parser:
    def __init__(self, content: bytes) -> None:
        self._rest = memoryview(content)
        self._seen: dict[int, Any] = {}

    def value(self, depth: int) -> Any:
        if depth > _MAX_DEPTH:
            raise ValueError("it is nested too deeply")
        tag = self._number("i")
        if tag == _NIL:
            return None
        if tag == _NUMBER:
            number = self._number("d")
            return int(number) if number.is_integer() else number
        if tag == _STRING:
            return self._string()
        if tag == _BOOLEAN:
            return bool(self._number("i"))
        if tag in _FUNCTIONS:
            raise ValueError("it holds Lua code, which is never run")
        if tag not in (_TABLE, _OBJECT):
            raise ValueError(f"it has the unknown tag {tag}")
        identity = self._number("i")
        if identity not in self._seen:
            if tag == _TABLE:
                self._fill(self._seen.setdefault(identity, {}), depth + 1)
            else:
                self._seen[identity] = self._object(depth + 1)
        return self._seen[identity]

    def _fill(self, table: dict[Any, Any], depth: int) -> None:
        for _ in range(self._number("i")):
            key = self.value(depth)
            if not isinstance(key, str | int | float):
                raise ValueError("a table has a key that is neither text nor a number")
            table[key] = self.value(depth)

    def _object(self, depth: int) -> np.ndarray:
        name = self._string()
        if name.startswith("V "):
            name = self._string()
        for kind, element in _ELEMENTS.items():
            if name == f"torch.{kind}Storage":
                dtype = np.dtype(element)
                return np.frombuffer(self._take(self._number("q") * dtype.itemsize), dtype)
            if name == f"torch.{kind}Tensor":
                return self._tensor(np.dtype(element), depth)
        raise ValueError(f"it holds a {name[:40]!r}, where only tensors are read")

    def _tensor(self, dtype: np.dtype, depth: int) -> np.ndarray:
        rank = self._number("i")
        if not 0 <= rank <= _MAX_DIMENSIONS:
            raise ValueError(f"a tensor has {rank} dimensions")
        sizes = [self._number("q") for _ in range(rank)]
        strides = [self._number("q") for _ in range(rank)]
        start = self._number("q") - 1
        storage = self.value(depth)
        if not rank:
            return np.empty(0, dtype)
        end = start + sum((size - 1) * stride for size, stride in zip(sizes, strides, strict=True))
        if not (
            isinstance(storage, np.ndarray)
            and (storage.dtype, storage.strides) == (dtype, (dtype.itemsize,))
            and min(sizes) >= 1
            and min(start, *strides) >= 0
            and max(end + 1, math.prod(sizes), *strides) <= len(storage)
        ):
            raise ValueError("a tensor does not fit its storage")
        steps = [stride * dtype.itemsize for stride in strides]
        return np.lib.stride_tricks.as_strided(storage[start:], sizes, steps, writeable=False)

    def _string(self) -> str:
        return str(self._take(self._number("i")), "utf-8", "replace")

    def _number(self, code: str) -> Any:
        return struct.unpack(f"<{code}", self._take(struct.calcsize(f"<{code}")))[0]

    def _take(self, count: int) -> memoryview:
        if not 0 <= count <= len(self._rest):
            raise ValueError("it ends too early")
        taken, self._rest = self._rest[:count], self._rest[count:]
        return taken
