"""Where one picture's pixels come from, and the square that they are fitted into."""

import os
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import IO

import numpy as np
from PIL import Image

from diptych.io import images

Decoder = Callable[[], np.ndarray]


@dataclass(frozen=True)
class Frame:
    """A prepared picture: `size` pixels in the centre, and a margin for random crops."""

    size: int

    @property
    def side(self) -> int:
        return self.size * 76 // 64

    @property
    def margin(self) -> int:
        """Pixels above, and to the left of, the centre crop."""
        return (self.side - self.size) // 2

    @property
    def inner(self) -> slice:
        """The rows, and the columns, of the centre crop."""
        return slice(self.margin, self.margin + self.size)

    def fit(self, image: Image.Image) -> np.ndarray:
        """An RGB image as uint8 (side, side, 3)."""
        if image.size == (self.size, self.size):
            around = (self.margin, self.side - self.size - self.margin)
            return np.pad(np.asarray(image), (around, around, (0, 0)), mode="reflect")
        return np.asarray(images.resize(images.centre_square(image), self.side))

    def decode(self, file: str | IO[bytes]) -> np.ndarray:
        """A picture file as uint8 (side, side, 3)."""
        return self.fit(images.decode(file, 2 * self.side))  # the resize needs pixels to average


class Source(ABC):
    """One picture, not yet decoded."""

    __slots__ = ()

    @abstractmethod
    def stamp(self) -> str:
        """The picture's part of the cache key: cheap text that changes whenever it may have."""

    @abstractmethod
    def pixels(self, frame: Frame) -> np.ndarray:
        """The picture as uint8 (side, side, 3), or a `PictureError`."""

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
