"""Where one picture's pixels come from, and the square that they are fitted into."""

import io
import os
from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np
from PIL import Image

from diptych.io import images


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

    @property
    def detail(self) -> int:
        """The shorter side to keep when decoding, so that the resize has pixels to average."""
        return 2 * self.side

    def hold(self, image: Image.Image) -> np.ndarray:
        """An RGB image as uint8 (side, side, 3)."""
        if image.size == (self.size, self.size):
            around = (self.margin, self.side - self.size - self.margin)
            return np.pad(np.asarray(image), (around, around, (0, 0)), mode="reflect")
        return np.asarray(images.resize(images.centre_square(image), self.side))


class Source(ABC):
    """One picture, not yet decoded."""

    __slots__ = ()

    @abstractmethod
    def stamp(self) -> str:
        """Cheap text that changes whenever the picture may have."""

    @abstractmethod
    def pixels(self, frame: Frame) -> np.ndarray:
        """The picture as uint8 (side, side, 3), or a `PictureError`."""

    def fetched(self, frame: Frame) -> Source:
        """A source that any thread may decode. One thread calls this, in the order of the set."""
        return self

    def release(self) -> None:  # noqa: B027  (most sources hold nothing)
        """Let go of what `fetched` has loaded. It is called on the last source that was fetched."""


@dataclass(frozen=True, slots=True)
class FileSource(Source):
    """A picture file."""

    path: str

    def stamp(self) -> str:
        return file_stamp(self.path)

    def pixels(self, frame: Frame) -> np.ndarray:
        return frame.hold(images.decode(self.path, frame.detail))


@dataclass(frozen=True, slots=True)
class BytesSource(Source):
    """The content of a picture file, taken out of a container."""

    content: bytes

    def stamp(self) -> str:
        raise NotImplementedError("the container gives the stamp")

    def pixels(self, frame: Frame) -> np.ndarray:
        return frame.hold(images.decode(io.BytesIO(self.content), frame.detail))


def file_stamp(path: str) -> str:
    """Size and times of a file. The change time catches a swap that kept the other two."""
    try:
        status = os.stat(path)  # noqa: PTH116
    except OSError:
        return "unreadable"
    return f"{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}"
