"""Pictures alone. Where they lie in folders named by class, that name is the caption."""

import re
from collections.abc import Iterator

from diptych.data.dataset import Example
from diptych.data.files.text import tidy
from diptych.data.options import DataOptions
from diptych.data.readers.reader import Entry, Reader, Uncaptioned
from diptych.data.sources import FileSource
from diptych.data.splits import split_named, split_of
from diptych.data.tree import Tree

_NO_CAPTION = (
    "no caption; put a .txt file of the same name beside each picture, or add a metadata.csv "
    "with the columns file_name and text, or sort the pictures into folders named by class"
)
_CONTAINERS = {"data", "image", "images", "img", "imgs", "jpg", "photos", "pictures", "png"}


def _class_of(name: str) -> str | None:
    """The nearest folder above a picture whose name says something about it."""
    folders = reversed(name.split("/")[:-1])
    return next((f for f in folders if not split_named(f) and f.lower() not in _CONTAINERS), None)


def _has_classes(tree: Tree) -> bool:
    """One folder is only a wrapper: it takes two to sort pictures by class."""
    return len(set(map(_class_of, tree.pictures)) - {None}) > 1


def _read_classes(tree: Tree, options: DataOptions) -> Iterator[Entry]:
    for name in tree.pictures:
        source, label = FileSource(tree[name]), _class_of(name)
        if label is None:
            reason = "no caption; move it into the folder of its class"
            yield Uncaptioned(Example(name, source, split=split_of(name)), reason)
        else:
            words = re.sub(r"^\d+\.(?=\D)", "", label).replace("_", " ")
            yield Example(name, source, tidy([words]), split_of(name), label)


def _read_plain(tree: Tree, options: DataOptions) -> Iterator[Entry]:
    for name in tree.pictures:
        yield Uncaptioned(Example(name, FileSource(tree[name]), split=split_of(name)), _NO_CAPTION)


CLASSES = Reader(format="class-folders", recognises=_has_classes, read=_read_classes)
PLAIN = Reader(format="pictures", recognises=lambda tree: bool(tree.pictures), read=_read_plain)
