"""Pictures alone. Where they lie in folders named by class, that name is the caption."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from diptych.data.dataset import Example, Split
from diptych.data.files.text import tidy
from diptych.data.options import DataOptions
from diptych.data.readers import strays
from diptych.data.readers.reader import Entry, Reader, Uncaptioned
from diptych.data.sources import FileSource
from diptych.data.splits import split_named
from diptych.data.tree import Tree
from diptych.pictures import is_picture
from diptych.progress import say

_NO_CAPTION = (
    "no caption; put a .txt file of the same name beside each picture, or add a metadata.csv "
    "with the columns file_name and text, or sort the pictures into folders named by class"
)
_CONTAINERS = {"data", "image", "images", "img", "imgs", "jpg", "photos", "pictures", "png"}


def _folders(name: str) -> tuple[str, ...]:
    """The folders above a picture, less those whose names say nothing."""
    return tuple(folder for folder in name.split("/")[:-1] if folder.lower() not in _CONTAINERS)


def _meanings(pictures: Sequence[str]) -> dict[tuple[str, ...], tuple[str | None, Split]]:
    """The class and the split that each folder gives the pictures directly in it.

    Among `car` and `bus`, `train` is a class: a split's name is one where it holds the pictures
    itself, and at least half of the folders in its place have other names.
    """
    homes = set(map(_folders, pictures))
    children = defaultdict(set)
    for home in homes:
        for depth, folder in enumerate(home):
            children[home[:depth]].add(folder)
    among_classes = {
        parent
        for parent, folders in children.items()
        if 2 * sum(split_named(folder) is None for folder in folders) >= len(folders)
    }
    meanings = {}
    for home in homes:
        splits = list(map(split_named, home))
        if home[:-1] in among_classes and home and home not in among_classes:
            splits[-1] = None
        labels = [folder for folder, split in zip(home, splits, strict=True) if not split]
        split: Split = next(filter(None, splits), "train")
        meanings[home] = (labels[-1] if labels else None, split)
    return meanings


def _examples(tree: Tree) -> Iterator[tuple[Example, str | None]]:
    """Each picture, without a caption, and its class."""
    unmarked = [name for name in strays.unmarked(tree.files) if is_picture(tree[name])]
    names = sorted(tree.pictures + unmarked)
    meanings = _meanings(names)
    for name in names:
        label, split = meanings[_folders(name)]
        yield Example(name, FileSource(tree[name]), split=split), label


def _has_classes(tree: Tree) -> bool:
    """One folder is only a wrapper: it takes two to sort pictures by class."""
    return len({label for label, _ in _meanings(tree.pictures).values()} - {None}) > 1


def _read_classes(tree: Tree, options: DataOptions) -> Iterator[Entry]:
    for example, label in _examples(tree):
        if label is None:
            yield Uncaptioned(example, "no caption; move it into the folder of its class")
        else:
            words = re.sub(r"^\d+\.(?=\D)", "", label).replace("_", " ")
            yield replace(example, captions=tidy([words]), label=label)


def announce_classes(examples: Sequence[Example]) -> None:
    """Say that folder names are the captions, since `2023/` and `2024/` may not be meant so."""
    names = list({example.label: example.captions[0] for example in examples}.values())
    some = ", ".join(map(repr, names[:3]))
    say(f"No captions found; using {len(names):,} folder names, such as {some}.")


def _read_plain(tree: Tree, options: DataOptions) -> Iterator[Entry]:
    return (Uncaptioned(example, _NO_CAPTION) for example, _ in _examples(tree))


CLASSES = Reader(format="class-folders", recognises=_has_classes, read=_read_classes)
PLAIN = Reader(format="pictures", recognises=lambda tree: bool(tree.pictures), read=_read_plain)
