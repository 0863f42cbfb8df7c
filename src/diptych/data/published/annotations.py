"""Reed et al.'s captions, test classes and embeddings, which several published layouts share."""

from functools import partial

import numpy as np

from diptych.data.dataset import Example
from diptych.data.formats.reed import WIDTH
from diptych.data.formats.text import read_captions, read_text
from diptych.data.readers.reader import Entry, Uncaptioned, with_captions
from diptych.data.tree import Tree, stem
from diptych.io.images import SUFFIXES
from diptych.runtime.errors import DataError

_MISSING = (
    "no caption; Reed et al.'s text_c10 folder belongs beside the pictures, "
    "and `diptych data download` says where to get it"
)


class ReedCaptions:
    """The caption files in a tree: one for each picture, in a folder for each class."""

    def __init__(self, tree: Tree) -> None:
        self._files: dict[str, tuple[str, str]] = {}
        for name in tree.ending(".txt"):
            parts = name.split("/")
            if len(parts) >= 3 and parts[-3] in ("text_c10", "text"):
                self._files[parts[-1][:-4]] = (tree[name], parts[-2])

    def folder(self, picture: str) -> str | None:
        """The class folder that holds a picture's captions."""
        found = self._files.get(_key(picture))
        return found[1] if found else None

    def add_to(self, example: Example) -> Entry:
        """`example` with its captions. Precomputed embeddings can do without them."""
        found = self._files.get(_key(example.name))
        if found is None:
            return Uncaptioned(example, _MISSING) if example.embeddings is None else example
        return with_captions(example, partial(read_captions, found[0], errors="replace"))


def listed_test_classes(tree: Tree) -> set[str]:
    """The class folders that Reed et al.'s `testclasses.txt` names, where it is there."""
    return {
        word for name in tree.named("testclasses.txt") for word in read_text(tree[name]).split()
    }


def _key(picture: str) -> str:
    """The base name without its ending, which StackGAN's names have lost already."""
    base = picture.rpartition("/")[2]
    return stem(base) if base.lower().endswith(SUFFIXES) else base


def as_embeddings(value: object, where: str) -> np.ndarray:
    """One picture's embeddings as float32 (captions, 1024). `where` names them in an error."""
    if not (isinstance(value, np.ndarray) and value.dtype.kind == "f"):
        raise DataError(f"{where} is not an array of embeddings. Download the file again.")
    if value.ndim not in (1, 2) or value.shape[-1] != WIDTH or not value.size:
        raise DataError(
            f"{where} has the shape {value.shape}, but embeddings must be (captions, {WIDTH})."
            " Move the file away to train on the captions instead."
        )
    if not np.isfinite(value).all():
        raise DataError(f"{where} holds numbers that are not finite. Download the file again.")
    return np.ascontiguousarray(np.atleast_2d(value), np.float32)
