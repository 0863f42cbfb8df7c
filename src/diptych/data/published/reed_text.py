"""Reed et al.'s captions for Oxford-102 and CUB: a text file a picture, a folder a class."""

from functools import partial

from diptych.data.dataset import Example
from diptych.data.formats.text import read_captions, read_text
from diptych.data.readers.reader import Entry, Uncaptioned, with_captions
from diptych.data.tree import Tree, stem
from diptych.io.images import SUFFIXES

_MISSING = (
    "no caption; Reed et al.'s text_c10 folder belongs beside the pictures, "
    "and `diptych data download` says where to get it"
)


class ReedCaptions:
    """The caption files in a tree, by the base name of their picture."""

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
