"""The pictures in StackGAN's pickles of arrays, which are loaded only to fill the cache."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from PIL import Image

from diptych.data.sources import Frame, Source
from diptych.io.images import PictureError

FILES = {76: "76images.pickle", 304: "304images.pickle"}
"""By the side of their pictures."""


class PickleCache:
    """Holds the arrays of one pickle at a time: those of CUB's training split take 2.5 GB."""

    def __init__(self) -> None:
        self._held: dict[str, list[Any]] = {}

    def arrays(self, path: str, load: Callable[[str], list[Any]]) -> list[Any]:
        if path not in self._held:
            self.clear()
            self._held[path] = load(path)
        return self._held[path]

    def clear(self) -> None:
        self._held.clear()


@dataclass(frozen=True, slots=True)
class Pickled(Source):
    """One position in the pickles of a split."""

    cache: PickleCache
    paths: Mapping[int, str]
    """The pickles that are there, by the side of their pictures."""

    load: Callable[[str], list[Any]]
    files_stamp: str
    position: int

    def stamp(self) -> str:
        return f"{self.files_stamp} {self.position}"

    def fetched(self, frame: Frame) -> Source:
        side = min((side for side in self.paths if side >= frame.side), default=max(self.paths))
        array = self.cache.arrays(self.paths[side], self.load)[self.position]
        # A view would keep the whole of a stacked array in memory while the next one loads.
        return _Array(array.copy() if isinstance(array, np.ndarray) else None)

    def release(self) -> None:
        self.cache.clear()

    def pixels(self, frame: Frame) -> np.ndarray:
        return self.fetched(frame).pixels(frame)


@dataclass(frozen=True, slots=True)
class _Array(Source):
    array: np.ndarray | None

    def stamp(self) -> str:
        raise NotImplementedError("the pickle gives the stamp")

    def pixels(self, frame: Frame) -> np.ndarray:
        array = self.array
        if array is None or array.shape[2:] != (3,) or not array.size:
            raise PictureError("its entry in the pickle is not an RGB array; make the pickle again")
        if array.dtype != np.uint8:
            raise PictureError(f"its array holds {array.dtype}, not uint8; make the pickle again")
        return frame.hold(Image.fromarray(array))
