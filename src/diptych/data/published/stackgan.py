"""StackGAN's and HDGAN's pickles: for each split, lists that are aligned by position."""

import posixpath
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from PIL import Image

from diptych.data.dataset import Example
from diptych.data.formats.pickles import read_pickle
from diptych.data.formats.text import real_captions
from diptych.data.frames import Frame
from diptych.data.published.annotations import ReedCaptions, as_embeddings
from diptych.data.published.cub import Boxes
from diptych.data.readers.finder import Finder
from diptych.data.readers.reader import Entry, Reader, missing
from diptych.data.sources import Decoder, Source, file_stamp
from diptych.data.splits import FolderSplits
from diptych.data.tree import Tree, leaves_folder
from diptych.io.images import PictureError
from diptych.runtime.errors import DataError

_NAMES = "filenames.pickle"
_EMBEDDINGS = "char-CNN-RNN-embeddings.pickle"
_PICTURES = {76: "76images.pickle", 304: "304images.pickle"}
"""By the side of their pictures."""


class _Part:
    """The pickles in the folder of one split."""

    def __init__(self, tree: Tree, names_file: str) -> None:
        self._tree, self._folder = tree, posixpath.dirname(names_file)
        path = tree[names_file]
        self.names = [_text(name, path) for name in _listed(read_pickle(path), path)]

    def path(self, basename: str) -> str | None:
        return self._tree.files.get(posixpath.join(self._folder, basename))

    def aligned(self, path: str) -> list[Any]:
        values = _listed(read_pickle(path), path)
        if len(values) != len(self.names):
            raise DataError(
                f"{path} has {len(values):,} entries, but {_NAMES} beside it has "
                f"{len(self.names):,}. Take both from the same download."
            )
        return values

    def labels(self) -> list[str | None]:
        if not (path := self.path("class_info.pickle")):
            return [None] * len(self.names)
        try:
            return [str(int(number)) for number in self.aligned(path)]
        except (TypeError, ValueError, OverflowError) as error:
            raise DataError(f"{path} does not hold class numbers. Download it again.") from error

    def embeddings(self) -> list[np.ndarray | None]:
        if not (path := self.path(_EMBEDDINGS)):
            return [None] * len(self.names)
        return [as_embeddings(v, f"Entry {i} of {path}") for i, v in enumerate(self.aligned(path))]

    def captions(self) -> dict[str, tuple[str, ...]]:
        """HDGAN's captions for COCO, by file name."""
        if not (path := self.path("captions.pickle")):
            return {}
        table = read_pickle(path)
        if not isinstance(table, dict):
            raise DataError(f"{path} does not map file names to captions. Download it again.")
        return {
            _text(name, path): real_captions(
                _text(caption, path) for caption in _listed(captions, path)
            )
            for name, captions in table.items()
        }

    def pickled_pictures(self, loaded: dict[str, list[Any]]) -> list[Source | None]:
        paths = {side: path for side, name in _PICTURES.items() if (path := self.path(name))}
        if not paths:
            return [None] * len(self.names)
        stamp = " ".join(f"{side} {file_stamp(path)}" for side, path in paths.items())
        return [_Pickled(self, paths, loaded, stamp, i) for i in range(len(self.names))]


@dataclass(frozen=True, slots=True)
class _Pickled(Source):
    """One picture in a split's pickle of arrays, which is loaded only to fill the cache."""

    part: _Part
    paths: dict[int, str]
    """The pickles that are there, by the side of their pictures."""

    loaded: dict[str, list[Any]]
    """The one pickle in memory, for all splits: that of CUB's training split takes 2.5 GB."""

    files_stamp: str
    position: int

    def stamp(self) -> str:
        return f"{self.files_stamp} {self.position}"

    def decoder(self, frame: Frame) -> Decoder:
        side = min(
            (side for side in self.paths if side >= max(frame.outer)), default=max(self.paths)
        )
        if (path := self.paths[side]) not in self.loaded:
            self.release()
            self.loaded[path] = self.part.aligned(path)
        array = self.loaded[path][self.position]
        # A view would keep the whole of a stacked array in memory while the next one loads.
        return partial(_fit, array.copy() if isinstance(array, np.ndarray) else None, frame)

    def release(self) -> None:
        self.loaded.clear()

    def pixels(self, frame: Frame) -> np.ndarray:
        return self.decoder(frame)()


def _fit(array: np.ndarray | None, frame: Frame) -> np.ndarray:
    if array is None or array.shape[2:] != (3,) or not array.size:
        raise PictureError("its entry in the pickle is not an RGB array; make the pickle again")
    if array.dtype != np.uint8:
        raise PictureError(f"its array holds {array.dtype}, not uint8; make the pickle again")
    return frame.fit(Image.fromarray(array))


def _listed(value: object, path: str) -> list[Any]:
    if isinstance(value, list | tuple) or (isinstance(value, np.ndarray) and value.ndim):
        return list(value)
    raise DataError(f"{path} lacks a list where StackGAN's files have one. Download it again.")


def _text(value: object, path: str) -> str:
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    if isinstance(value, str):
        return str(value)
    raise DataError(f"{path} lacks text where StackGAN's files have it. Download it again.")


def _read(tree: Tree) -> Iterator[Entry]:
    finder, boxes, texts = Finder(tree), Boxes(tree), ReedCaptions(tree)
    loaded: dict[str, list[Any]] = {}
    folders = FolderSplits(tree.named(_NAMES))
    splits = {name: folders.of(name) or "train" for name in tree.named(_NAMES)}
    for names_file, split in sorted(splits.items(), key=lambda item: item[1] == "test"):
        part = _Part(tree, names_file)
        files = (finder.anywhere(name) for name in part.names)
        sources = [boxes.source(found[0]) if found else None for found in files]
        if not any(sources):
            sources = part.pickled_pictures(loaded)
        captions = part.captions()
        for name, source, label, embeddings in zip(
            part.names, sources, part.labels(), part.embeddings(), strict=True
        ):
            if source is None or leaves_folder(name):
                yield missing(name)
            else:
                example = Example(name, source, split=split, label=label, embeddings=embeddings)
                if name in captions:
                    yield replace(example, captions=captions[name])
                else:
                    yield texts.add_to(example)


READER = Reader(
    format="stackgan", recognises=lambda tree: bool(tree.named(_NAMES)), read=_read, credit=None
)
