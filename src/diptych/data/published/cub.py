"""CUB-200-2011 birds, cropped to their boxes and split by class: 150 to train on and 50 to test."""

import posixpath
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from diptych.data import credits
from diptych.data.dataset import Example, Skipped, Split
from diptych.data.formats.text import read_text
from diptych.data.frames import Frame
from diptych.data.published.annotations import ReedCaptions
from diptych.data.readers.reader import OUTSIDE, Entry, Reader, missing
from diptych.data.sources import FileSource, Source, file_stamp
from diptych.data.tree import Tree
from diptych.io import images
from diptych.runtime.errors import DataError

TEST_CLASSES = frozenset(
    f"{number:03d}"
    for number in (
        *(1, 4, 6, 8, 9, 14, 23, 29, 31, 33, 34, 35, 36, 37, 38, 43, 49, 51, 53, 66, 72, 79, 83),
        *(84, 86, 91, 95, 96, 98, 101, 102, 103, 112, 114, 119, 121, 130, 135, 138, 147, 156),
        *(163, 165, 166, 180, 183, 185, 186, 187, 197),
    )
)

Box = tuple[int, int, int, int]
"""Left, top, width and height."""


@dataclass(frozen=True, slots=True)
class _Cropped(Source):
    """StackGAN's crop: 1.5 times the box's longer side, clipped to the picture, then stretched."""

    path: str
    box: Box

    def stamp(self) -> str:
        return f"{file_stamp(self.path)} {self.box}"

    def pixels(self, frame: Frame) -> np.ndarray:
        image = images.decode(self.path, whole=True)
        left, top, width, height = self.box
        x, y, reach = left + width // 2, top + height // 2, 3 * max(width, height) // 4
        left, right = max(x - reach, 0), min(x + reach, image.width)
        top, bottom = max(y - reach, 0), min(y + reach, image.height)
        if left >= right or top >= bottom:
            raise images.PictureError("its box lies outside it; was the picture resized?")
        return frame.fit(images.resize(image.crop((left, top, right, bottom)), frame.outer))


class Boxes:
    """CUB's index, where a tree has one: every picture's name, with its box."""

    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self.by_path: dict[str, Box] = {}
        """By path under `folder`, as the index spells it."""
        self.folder = ""
        if (folder := _index_folder(tree)) is None:
            return
        self.folder = posixpath.join(folder, "images")
        paths = _numbered(tree[posixpath.join(folder, "images.txt")], str)
        boxes_file = tree[posixpath.join(folder, "bounding_boxes.txt")]
        boxes = _numbered(boxes_file, _box)
        if lacking := paths.keys() - boxes.keys():
            raise DataError(f"{boxes_file} has no box for picture {min(lacking)}. Copy it again.")
        self.by_path = {path: boxes[number] for number, path in paths.items()}

    def source(self, name: str) -> Source:
        """The picture of this name in the tree, cropped if it has a box."""
        box = self.by_path.get(name.removeprefix(f"{self.folder}/"))
        return _Cropped(self._tree[name], box) if box else FileSource(self._tree[name])


def _index_folder(tree: Tree) -> str | None:
    folders = map(posixpath.dirname, tree.named("bounding_boxes.txt"))
    return next(
        (folder for folder in folders if posixpath.join(folder, "images.txt") in tree), None
    )


def _box(text: str) -> Box:
    left, top, width, height = (int(float(word)) for word in text.split())
    return left, top, width, height


def _numbered[T](path: str, parse: Callable[[str], T]) -> dict[int, T]:
    """An index file whose lines start with a picture's number."""
    values = {}
    for line, text in enumerate(read_text(path).split("\n"), 1):
        if text.strip():
            try:
                number, rest = text.strip().split(maxsplit=1)
                values[int(number)] = parse(rest)
            except (ValueError, OverflowError) as error:
                raise DataError(f"{path}, line {line}, is damaged. Copy the file again.") from error
    return values


def _read(tree: Tree) -> Iterator[Entry]:
    boxes, captions = Boxes(tree), ReedCaptions(tree)
    for path in boxes.by_path:
        name, label = tree.locate(path, boxes.folder), path.partition("/")[0]
        if name is None:
            yield Skipped(path, OUTSIDE)
        elif name not in tree:
            yield missing(path)
        else:
            split: Split = "test" if label[:3] in TEST_CLASSES else "train"
            yield captions.add_to(Example(path, boxes.source(name), split=split, label=label))


READER = Reader(
    format="cub",
    recognises=lambda tree: _index_folder(tree) is not None,
    read=_read,
    credit=credits.CUB,
)
