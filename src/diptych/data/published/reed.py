"""Reed et al.'s ICML 2016 archives: for each picture, a Torch7 table with its embeddings."""

import posixpath
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import numpy as np

from diptych.data.dataset import Example, Skipped, Split
from diptych.data.formats.reed import ALPHABET
from diptych.data.formats.text import tidy
from diptych.data.formats.torch7 import read_torch7
from diptych.data.published.annotations import ReedCaptions, as_embeddings, listed_test_classes
from diptych.data.published.cub import Boxes
from diptych.data.readers.finder import Finder
from diptych.data.readers.reader import Entry, Reader, missing
from diptych.data.splits import FolderSplits, split_named
from diptych.data.tree import Tree, leaves_folder
from diptych.runtime.errors import DataError

_CVPR_FOLDERS = {"images", "text_c10", "word_c10", "bow_c10", "w2v_c10"}
_FILES_PROBED = 5


def _files(tree: Tree) -> list[str]:
    """The Torch7 files, less the vocabulary and the per-class files of the CVPR archives."""
    return [
        name
        for name in tree.ending(".t7")
        if _CVPR_FOLDERS.isdisjoint(name.split("/")[-3:-1]) and not name.endswith("vocab_c10.t7")
    ]


def _record(path: str) -> dict[str, Any]:
    table = read_torch7(path)
    if not (isinstance(table, dict) and isinstance(table.get("img"), str) and "txt" in table):
        raise DataError(f"{path} is not a table with `img` and `txt`. Move it away.")
    return table


def _recognises(tree: Tree) -> bool:
    for name in _files(tree)[:_FILES_PROBED]:
        with suppress(DataError):
            return bool(_record(tree[name]))
    return False


def _captions_from_indices(indices: object) -> tuple[str, ...]:
    """Captions from (characters, captions) indices into the alphabet, where 0 is padding."""
    if not isinstance(indices, np.ndarray) or indices.ndim != 2:
        return ()
    letters = dict(enumerate(ALPHABET, 1))
    return tidy("".join(letters.get(i, " ") for i in caption) for caption in indices.T.tolist())


def _read(tree: Tree) -> Iterator[Entry]:
    finder, boxes, texts = Finder(tree), Boxes(tree), ReedCaptions(tree)
    test_classes, splits = listed_test_classes(tree), FolderSplits(_files(tree))
    for file in _files(tree):
        try:
            record = _record(tree[file])
            embeddings = as_embeddings(record["txt"], tree[file])
        except DataError as error:
            yield Skipped(file, str(error).replace(tree[file], "it").rstrip("."))
            continue
        name, folder = record["img"], posixpath.basename(posixpath.dirname(file))
        if not leaves_folder(name) and (found := finder.anywhere(name)):
            split: Split = "test" if folder in test_classes else splits.of(file) or "train"
            label = None if split_named(folder) else folder or None
            captions = _captions_from_indices(record.get("char"))
            source = boxes.source(found[0])
            yield texts.add_to(Example(name, source, captions, split, label, embeddings=embeddings))
        else:
            yield missing(name)


READER = Reader(format="reed-torch7", recognises=_recognises, read=_read, credit=None)
