"""Pickles of lists, text, numbers and arrays, from Python 2 or 3, read without running anything.

Not even NumPy's own constructors are called with what a file says, since they can be talked into
treating bytes as pointers. Stand-ins collect the arguments, and arrays are built from those.
"""

import mmap
import pickle
import re
import struct
from pathlib import Path
from typing import Any

import numpy as np

from diptych.data.formats.text import reading
from diptych.runtime.errors import DataError

_CRLF_DAMAGE = re.compile(rb"(\([ld]p\d+|cnumpy[\w.]*)\r\n")


def read_pickle(path: str) -> Any:
    """The value in a pickle. Arrays are resolved at its top and one list or dict down."""
    with reading(path), Path(path).open("rb") as file:
        if _CRLF_DAMAGE.match(file.read(64)):
            raise DataError(
                f"{path} is a pickle whose line ends were changed to CRLF, as Git does on Windows. "
                "Clone it again with `git clone -c core.autocrlf=false`, or run dos2unix on it."
            )
        try:
            # Reading from a map never allocates more than the file holds, whatever size it claims.
            with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
                value = _resolved(_Unpickler(content, encoding="latin1").load())
            if isinstance(value, list | tuple):
                return [_resolved(item) for item in value]
            if isinstance(value, dict):
                return {key: _resolved(item) for key, item in value.items()}
            return value
        except _Refused as error:
            raise DataError(
                f"{path} holds more than plain data ({error}), so it is not loaded. "
                "Save it again as plain lists and NumPy arrays."
            ) from error
        except Exception as error:  # a damaged pickle can raise nearly anything
            raise DataError(
                f"{path} is not a sound pickle ({str(error)[:100] or 'it ends too early'}). "
                "Download it again."
            ) from error


class _Refused(Exception):
    """The file asks for something that is not data."""


class _Dtype:
    """Stands in for `numpy.dtype`."""

    def __init__(self, code: Any, *_: Any) -> None:
        if not isinstance(code, str) or not re.fullmatch(r"[biufSUO]\d{1,6}", code):
            raise _Refused("an array that is not of numbers or text")
        self.code, self.order = code, "="

    def build(self, state: Any) -> None:
        self.order = state[1] if state[1] in ("<", ">") else "="

    def elements(self, content: Any) -> np.ndarray:
        """A flat array. NumPy refuses to make objects from bytes."""
        return np.frombuffer(_as_bytes(content), self.order + self.code)


class _Array:
    """Stands in for an array whose content is still to come."""

    value: Any = None

    def __init__(self, *_: Any) -> None:
        pass

    def build(self, state: Any) -> None:
        shape, dtype, fortran, content = state[-4:]
        if isinstance(content, list):  # an array of objects, such as arrays of differing lengths
            self.value = content
        else:
            self.value = _from_buffer(content, dtype, shape, "F" if fortran else "C")


def _from_buffer(content: Any, dtype: _Dtype, shape: Any, order: Any) -> np.ndarray:
    return _Dtype.elements(dtype, content).reshape(shape, order=order)


def _scalar(dtype: _Dtype, content: Any) -> Any:
    return _Dtype.elements(dtype, content).item()


def _as_bytes(content: Any, *_: Any) -> bytes:
    """Python 2's byte strings arrive as Latin-1 text."""
    return content.encode("latin1") if isinstance(content, str) else content


def _resolved(value: Any) -> Any:
    return value.value if isinstance(value, _Array) else value


_SAFE_GLOBALS = {
    "numpy.dtype": _Dtype,
    "numpy.ndarray": _Array,
    "numpy.core.multiarray._reconstruct": _Array,
    "numpy.core.multiarray.scalar": _scalar,
    "numpy.core.numeric._frombuffer": _from_buffer,
    "_codecs.encode": _as_bytes,
}


class _Unpickler(pickle._Unpickler):
    """The unpickler written in Python: the one in C allocates whatever sizes a file names."""

    dispatch = pickle._Unpickler.dispatch.copy()
    stack: list[Any]
    read: Any

    def find_class(self, module: str, name: str) -> Any:
        whole = f"{module}.{name}".replace("numpy._core", "numpy.core")
        if whole not in _SAFE_GLOBALS:
            raise _Refused(f"it calls for {whole[:80]!r}")
        return _SAFE_GLOBALS[whole]

    def _build(self) -> None:
        state = self.stack.pop()
        if not isinstance(self.stack[-1], _Dtype | _Array):
            raise _Refused("it sets attributes")
        self.stack[-1].build(state)

    def _byte_array(self) -> None:
        self.stack.append(self.read(struct.unpack("<Q", self.read(8))[0]))

    dispatch[pickle.BUILD[0]] = _build  # type: ignore[assignment]
    dispatch[pickle.BYTEARRAY8[0]] = _byte_array  # type: ignore[assignment]
