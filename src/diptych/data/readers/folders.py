"""Pictures alone. Where they lie in folders named by class, that name is the caption."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from diptych.data.dataset import Example, Split
from diptych.data.formats.text import tidy
from diptych.data.readers.finder import of_unknown_type
from diptych.data.readers.reader import Entry, Reader, Uncaptioned
from diptych.data.sources import FileSource
from diptych.data.splits import (
    GENERIC_FOLDERS,
    KEYWORDS,
    WORD,
    FolderPath,
    folder_path,
    shared_depth,
    split_in,
    split_named,
)
from diptych.data.tree import Tree, portable
from diptych.io.images import is_picture
from diptych.runtime.progress import say

_NO_CAPTION = (
    "no caption; put a .txt file of the same name beside each picture, or add a metadata.csv "
    "with the columns file_name and text, or sort the pictures into folders named by class"
)
_REPEATS = re.compile(r"(?!\d{3}_[A-Z]{4}$)[1-9]\d{0,2}_(?!\d+(?:[-_. ]|$))(.*[^\W_].*)")
"""kohya's `10_sks dog`, but not a year, a date or a camera's `100_FUJI`."""

_FILLER_WORDS = GENERIC_FOLDERS | {"captions", "dataset", "full", "partial", "set", "split", "v"}


def _subject(folder: str) -> str:
    """What a name says beside a split: "cats" for `cats_test`, and nothing for `test_images`."""
    words = WORD.findall(folder.lower())
    return " ".join(word for word in words if word not in KEYWORDS and word not in _FILLER_WORDS)


def _keyword_splits(siblings: set[str], leaves: set[str]) -> dict[str, Split]:
    """The sibling folders that are splits, as `seg_test` is, and not classes, as `test tube` is.

    `leaves` are those that hold pictures themselves. Bare names are left to the caller.
    """
    splits = {folder: split for folder in siblings if (split := split_in(folder))}
    pairs = {(_subject(folder), split) for folder, split in splits.items()}
    certain = {
        folder
        for folder in splits
        if split_named(folder)
        or not _subject(folder)
        or {(_subject(folder), "train"), (_subject(folder), "test")} <= pairs
    }
    classes = sum(folder not in certain and splits.get(folder) != "test" for folder in siblings)
    return {
        folder: split
        for folder, split in splits.items()
        if not split_named(folder)
        and (
            folder in certain
            or folder not in leaves
            or (split == "test" and len(certain) > classes)
        )
    }


def _labels_and_splits(pictures: Sequence[str]) -> dict[FolderPath, tuple[str | None, Split]]:
    """The class and the split that each folder gives the pictures directly in it."""
    found = names_and_splits(pictures).items()
    return {path: (names[-1] if names else None, split) for path, (names, split) in found}


def names_and_splits(pictures: Sequence[str]) -> dict[FolderPath, tuple[list[str], Split]]:
    """For each folder of pictures, the names on its path that are no split's, and its split.

    Among `car` and `bus`, `train` is a class: a split's name is one where it holds the pictures
    itself, and at least half of its siblings have other names.
    """
    paths = set(map(folder_path, {name[: name.rfind("/") + 1] for name in pictures}))
    children: dict[FolderPath, set[str]] = defaultdict(set)
    for path in paths:
        for depth, folder in enumerate(path):
            children[path[:depth]].add(folder)
    shared = shared_depth(paths)
    keyword_splits: dict[FolderPath, Split] = {}
    class_parents = set()
    for parent, siblings in children.items():
        leaves = {folder for folder in siblings if (*parent, folder) in paths}
        found = _keyword_splits(siblings, leaves) if len(parent) >= shared else {}
        keyword_splits |= {(*parent, folder): split for folder, split in found.items()}
        if 2 * sum(not split_named(f) and f not in found for f in siblings) >= len(siblings):
            class_parents.add(parent)
    result: dict[FolderPath, tuple[list[str], Split]] = {}
    for path in paths:
        splits = list(map(split_named, path))
        if path and path[:-1] in class_parents and path not in class_parents:
            splits[-1] = None
        bare = next(filter(None, splits), None)
        others = [path[: depth + 1] for depth, split in enumerate(splits) if not split]
        labels = [
            other[-1]
            for other in others
            if other not in keyword_splits or (bare and _subject(other[-1]))  # `test tube/train`
        ]
        labels = labels or [
            name for other in others if (name := _subject(other[-1]))
        ]  # `cats_test`
        innermost = next(filter(None, map(keyword_splits.get, reversed(others))), None)
        result[path] = (labels, bare or innermost or "train")
    return result


def kohya_classes(tree: Tree) -> dict[FolderPath, str]:
    """The class of each folder without kohya's repeat count, if the numbers are such counts."""
    labels = {path: label for path, (label, _) in _labels_and_splits(tree.pictures).items()}
    if list(labels) == [()]:
        labels = {(): portable(tree.root.name)}
    folders = set(filter(None, labels.values()))
    names = {folder: match[1] for folder in folders if (match := _REPEATS.fullmatch(folder))}
    numbered = any(re.match(r"0\d*_", folder) for folder in folders)
    if numbered or 2 * len(names) < len(folders) or _merges_siblings(tree, names):
        return {}
    return {path: names[label] for path, label in labels.items() if label in names}


def _merges_siblings(tree: Tree, names: dict[str, str]) -> bool:
    """Whether these new names would make one class of two siblings, as of `1_euro` and `2_euro`."""
    paths = {tuple(name.split("/")[:-1]) for name in tree.pictures}
    renamed = {(path[:i], part) for path in paths for i, part in enumerate(path) if part in names}
    return len({(parent, names[folder]) for parent, folder in renamed}) < len(renamed)


def class_captions(label: str) -> tuple[str, ...]:
    """The caption that stands in for the class `001.sea_lion`: "sea lion"."""
    return tidy([re.sub(r"^\d+\.(?=\D)", "", label).replace("_", " ")])


def _examples(tree: Tree) -> Iterator[tuple[Example, str | None]]:
    """Each picture, without a caption, and its class."""
    recognised = [name for name in of_unknown_type(tree.files) if is_picture(tree[name])]
    names = sorted(tree.pictures + recognised)
    folders, kohya = _labels_and_splits(names), kohya_classes(tree)
    for name in names:
        path = folder_path(name)
        label, split = folders[path]
        yield Example(name, FileSource(tree[name]), split=split), kohya.get(path, label)


def _has_classes(tree: Tree) -> bool:
    """One folder is only a wrapper, unless it is kohya's: it takes two to sort by class."""
    labels = {label for label, _ in _labels_and_splits(tree.pictures).values()} - {None}
    return len(labels) > 1 or bool(kohya_classes(tree))


def _read_classes(tree: Tree) -> Iterator[Entry]:
    for example, label in _examples(tree):
        if label is None:
            reason = "no caption; move it into the folder of its class"
            yield Uncaptioned(example, reason, absent=True)
        else:
            yield replace(example, captions=class_captions(label), label=label)


def announce_classes(examples: Sequence[Example]) -> None:
    """Say that folder names are the captions, since `2023/` and `2024/` may not be meant so."""
    names = list({example.label: example.captions[0] for example in examples}.values())
    some = ", ".join(map(repr, names[:3]))
    used = f"{len(names):,} folder names, such as" if len(names) > 1 else "the folder's name,"
    say(f"No captions found; using {used} {some}.")


def _read_plain(tree: Tree) -> Iterator[Entry]:
    return (Uncaptioned(example, _NO_CAPTION, absent=True) for example, _ in _examples(tree))


CLASSES = Reader(format="class-folders", recognises=_has_classes, read=_read_classes)
PLAIN = Reader(format="pictures", recognises=lambda tree: bool(tree.pictures), read=_read_plain)
