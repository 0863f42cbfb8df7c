"""Where one picture's pixels come from."""

import os
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from diptych.data.frames import Frame

Decoder = Callable[[], np.ndarray]


class Source(ABC):
    """One picture, not yet decoded."""

    __slots__ = ()

    @abstractmethod
    def stamp(self) -> str:
        """The picture's part of the cache key: cheap text that changes whenever it may have."""

    @abstractmethod
    def pixels(self, frame: Frame) -> np.ndarray:
        """What `frame.fit` makes of the picture, or a `PictureError`."""

    def decoder(self, frame: Frame) -> Decoder:
        """`pixels` as a call that any thread may make. One thread asks, in the set's order."""
        return partial(self.pixels, frame)

    def release(self) -> None:  # noqa: B027  (most sources hold nothing)
        """Let go of what `decoder` has loaded. It is called on the last source that was asked."""


@dataclass(frozen=True, slots=True)
class FileSource(Source):
    """A picture file."""

    path: str

    def stamp(self) -> str:
        return file_stamp(self.path)

    def pixels(self, frame: Frame) -> np.ndarray:
        return frame.decode(self.path)


def file_stamp(path: str) -> str:
    """Size and times of a file. The change time catches a swap that kept the other two."""
    try:
        status = os.stat(path)  # noqa: PTH116
    except OSError:
        return "unreadable"
    return f"{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}"
