"""Pictures alone. Where they lie in folders named by class, that name is the caption."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

from diptych.config import DataOptions
from diptych.data.dataset import Example, Split
from diptych.data.formats.text import tidy
from diptych.data.readers import unmatched
from diptych.data.readers.reader import Entry, Reader, Uncaptioned
from diptych.data.sources import FileSource
from diptych.data.splits import FolderSplits, Home, home_of, split_named, subject
from diptych.data.tree import Tree, portable
from diptych.io.images import is_picture
from diptych.runtime.progress import say

_NO_CAPTION = (
    "no caption; put a .txt file of the same name beside each picture, or add a metadata.csv "
    "with the columns file_name and text, or sort the pictures into folders named by class"
)
_REPEATS = re.compile(r"(?!\d{3}_[A-Z]{4}$)[1-9]\d{0,2}_(?!\d+(?:[-_. ]|$))(.*[^\W_].*)")
"""kohya's `10_sks dog`, but not a year, a date or a camera's `100_FUJI`."""


def _meanings(pictures: Sequence[str]) -> dict[Home, tuple[str | None, Split]]:
    """The class and the split that each folder gives the pictures directly in it.

    Among `car` and `bus`, `train` is a class: a split's name is one where it holds the pictures
    itself, and at least half of the folders in its place have other names.
    """
    found = FolderSplits(pictures, captioned=False)
    among_classes = {
        parent
        for parent, folders in found.children.items()
        if 2 * sum(not split_named(f) and (*parent, f) not in found.worded for f in folders)
        >= len(folders)
    }
    meanings: dict[Home, tuple[str | None, Split]] = {}
    for home in found.homes:
        splits = list(map(split_named, home))
        if home[:-1] in among_classes and home and home not in among_classes:
            splits[-1] = None
        labels = [home[: depth + 1] for depth, split in enumerate(splits) if not split]
        bare = next(filter(None, splits), None)
        names = [
            label[-1]
            for label in labels
            if label not in found.worded or (bare and subject(label[-1]))  # `test tube/train`
        ]
        names = names or [name for label in labels if (name := subject(label[-1]))]  # `cats_test`
        meanings[home] = (names[-1] if names else None, bare or found.worded_split(home) or "train")
    return meanings


def _without_repeats(folders: Collection[str]) -> dict[str, str]:
    """What kohya's folders are called after their repeat count, if most folders are such."""
    names = {folder: match[1] for folder in folders if (match := _REPEATS.fullmatch(folder))}
    numbered = any(re.match(r"0\d*_", folder) for folder in folders)
    return {} if numbered or 2 * len(names) < len(folders) else names


def kohya_classes(tree: Tree) -> dict[Home, str]:
    """The class that kohya gives the pictures of each folder, or of the data set's own."""
    labels = {home: label for home, (label, _) in _meanings(tree.pictures).items()}
    if list(labels) == [()]:
        labels = {(): portable(tree.root.name)}
    names = _without_repeats(set(filter(None, labels.values())))
    return {home: names[label] for home, label in labels.items() if label in names}


def class_captions(label: str) -> tuple[str, ...]:
    """The caption that stands in for the class `001.sea_lion`: "sea lion"."""
    return tidy([re.sub(r"^\d+\.(?=\D)", "", label).replace("_", " ")])


def _examples(tree: Tree) -> Iterator[tuple[Example, str | None]]:
    """Each picture, without a caption, and its class."""
    unmarked = [name for name in unmatched.unmarked(tree.files) if is_picture(tree[name])]
    names = sorted(tree.pictures + unmarked)
    meanings, kohya = _meanings(names), kohya_classes(tree)
    for name in names:
        home = home_of(name)
        label, split = meanings[home]
        yield Example(name, FileSource(tree[name]), split=split), kohya.get(home, label)


def _has_classes(tree: Tree) -> bool:
    """One folder is only a wrapper, unless it is kohya's: it takes two to sort by class."""
    labels = {label for label, _ in _meanings(tree.pictures).values()} - {None}
    return len(labels) > 1 or bool(kohya_classes(tree))


def _read_classes(tree: Tree, options: DataOptions) -> Iterator[Entry]:
    for example, label in _examples(tree):
        if label is None:
            yield Uncaptioned(example, "no caption; move it into the folder of its class")
        else:
            yield replace(example, captions=class_captions(label), label=label)


def announce_classes(examples: Sequence[Example]) -> None:
    """Say that folder names are the captions, since `2023/` and `2024/` may not be meant so."""
    names = list({example.label: example.captions[0] for example in examples}.values())
    some = ", ".join(map(repr, names[:3]))
    used = f"{len(names):,} folder names, such as" if len(names) > 1 else "the folder's name,"
    say(f"No captions found; using {used} {some}.")


def _read_plain(tree: Tree, options: DataOptions) -> Iterator[Entry]:
    return (Uncaptioned(example, _NO_CAPTION) for example, _ in _examples(tree))


CLASSES = Reader(format="class-folders", recognises=_has_classes, read=_read_classes)
PLAIN = Reader(format="pictures", recognises=lambda tree: bool(tree.pictures), read=_read_plain)
