"""The two sides of a comparison: real pictures from a prepared set, and a model's samples."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np
from PIL import Image

from diptych.data import Frame, Prepared
from diptych.data.dataset import Text
from diptych.inference.model import Model
from diptych.io.files import cache_folder, cache_key
from diptych.io.images import PictureLike
from diptych.metrics.extractors import Extractor
from diptych.metrics.features import Features
from diptych.runtime.progress import track

_DRAWN_AT_ONCE = 256


class PictureSet(ABC):
    """Pictures at the scoring size, each with the caption that it should show, or ""."""

    label: str
    captions: Sequence[str]

    classes: Sequence[str | None]
    """The class that each picture should be of, where that is known."""

    def __len__(self) -> int:
        return len(self.captions)

    @abstractmethod
    def pixels(self, picks: slice) -> np.ndarray:
        """uint8 (n, H, W, channels)."""

    @abstractmethod
    def _file(self, name: str) -> Path:
        """Where to keep the features of that name."""

    def batches(self, size: int, label: str) -> Iterator[np.ndarray]:
        for start in track(range(0, len(self), size), f"{label}, {self.label}"):
            yield self.pixels(slice(start, start + size))

    def features(self, extractor: Extractor, mirrored: bool = False) -> Features:
        """The pictures' features, which are computed on the first call only."""
        path = self._file(cache_key(extractor.protocol, mirrored))
        batches = self.batches(extractor.batch, type(extractor).__name__)
        rows = (extractor(np.flip(b, 2).copy() if mirrored else b) for b in batches)
        return Features.cached(path, len(self), rows)


class StoredPictures(PictureSet):
    """Rows of a prepared set. Their features stay in the cache for later commands."""

    def __init__(self, data: Prepared, rows: np.ndarray, label: str) -> None:
        self.data, self.rows, self.label = data, rows, label
        self.captions = [next(iter(data.examples[row].captions), "") for row in rows]
        self.classes = [data.examples[row].label for row in rows]

    def pixels(self, picks: slice) -> np.ndarray:
        return self.data.centre(self.rows[picks])

    def _file(self, name: str) -> Path:
        key = cache_key(name, self.data.pixel_digest, repr(self.data.frame), self.rows.tolist())
        return cache_folder() / "features" / f"{key}.f32"


class DrawnPictures(PictureSet):
    """Pictures that a model drew, kept in `scratch`. They are resized whole: having learned from
    crops, a model already frames its pictures as the real side's crop does."""

    label = "samples"

    def __init__(
        self, pictures: Iterable[PictureLike], captions: Sequence[str], frame: Frame, scratch: Path
    ) -> None:
        self.captions, self.frame, self.scratch = captions, frame, scratch
        self.classes = [None] * len(captions)
        with (scratch / "pixels").open("wb") as file:
            for picture in track(pictures, "Gathering samples", len(captions)):
                file.write(frame.read(picture).tobytes())

    def pixels(self, picks: slice) -> np.ndarray:
        shape = (len(self), self.frame.height, self.frame.width, self.frame.channels)
        return np.array(np.memmap(self.scratch / "pixels", np.uint8, "r", shape=shape)[picks])

    def _file(self, name: str) -> Path:
        return self.scratch / name


def draw_samples(model: Model, texts: Sequence[Text], seed: int) -> Iterator[Image.Image]:
    """What `generate` draws for text i with `seed` + i, even if it knows none of the words."""
    for start in range(0, len(texts), _DRAWN_AT_ONCE):
        some = texts[start : start + _DRAWN_AT_ONCE]
        seeds = range(seed + start, seed + start + len(some))
        styles = model.sample_styles(seeds, content=model.encode_text(some))
        yield from model.decode(styles, model.encode_text(some, seeds))
