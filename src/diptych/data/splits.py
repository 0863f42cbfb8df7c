"""Which pictures are held out."""

import hashlib
import posixpath
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from diptych.data.dataset import Example, Split

HELD_OUT_SHARE = 0.05

Home = tuple[str, ...]
"""The folders above a picture, less those whose names say nothing."""

_SPLIT_NAME = re.compile(
    r"(?:(?P<train>train(?:ing)?)|test(?:ing)?|val(?:id(?:ation)?)?|dev|eval)[-_]?(?:\d.*)?",
    re.IGNORECASE,
)
_KEYWORDS: dict[str, Split] = {
    "train": "train",
    "training": "train",
    "validation": "test",
    "valid": "test",
    "val": "test",
    "dev": "test",
    "test": "test",
    "testing": "test",
    "eval": "test",
    "evaluation": "test",
}
_WORD = re.compile(r"[^-._ 0-9]+")
"""The keywords, and what parts them from other words, are those of Hugging Face's `datasets`."""

_CONTAINERS = {"data", "image", "images", "img", "imgs", "jpg", "photos", "pictures", "png"}
_NO_SUBJECT = _CONTAINERS | {"captions", "dataset", "full", "partial", "set", "split", "v"}


def split_named(word: str) -> Split | None:
    """The split whose bare name this is, as with `train`, `val2014` or `test_1`."""
    match = _SPLIT_NAME.fullmatch(word)
    if match is None:
        return None
    return "train" if match["train"] else "test"


def split_in(text: str) -> Split | None:
    """The split that `val` or `partial-test` speaks of. `contest` and `train_val` give None."""
    found = {_KEYWORDS[word] for word in _WORD.findall(text.lower()) if word in _KEYWORDS}
    return split_named(text) or (found.pop() if len(found) == 1 else None)


def split_in_file_name(name: str) -> Split | None:
    """The split that a word in `captions_val.csv` or `train-00000.tar` names."""
    base = posixpath.basename(name)
    return _first_named(re.split(r"[-_. ]", base)) or split_in(base)


def split_of(name: str) -> Split | None:
    """The split whose bare name a folder on a relative path has."""
    return _first_named(name.split("/")[:-1])


def _first_named(words: Iterable[str]) -> Split | None:
    return next(filter(None, map(split_named, words)), None)


def subject(folder: str) -> str:
    """What a name says beside a split: "cats" for `cats_test`, and nothing for `test_images`."""
    words = _WORD.findall(folder.lower())
    return " ".join(word for word in words if word not in _KEYWORDS and word not in _NO_SUBJECT)


def home_of(name: str) -> Home:
    """The home of the file of this name."""
    return tuple(folder for folder in name.split("/")[:-1] if folder.lower() not in _CONTAINERS)


class FolderSplits:
    """Tells the folders that are splits, as `seg_test`, from classes, as `test tube`.

    `captioned` says that the pictures do not depend on their folders for a caption.
    """

    def __init__(self, names: Iterable[str], *, captioned: bool = True) -> None:
        self.homes = set(map(home_of, {name[: name.rfind("/") + 1] for name in names}))
        self.children: dict[Home, set[str]] = defaultdict(set)
        for home in self.homes:
            for depth, folder in enumerate(home):
                self.children[home[:depth]].add(folder)
        common: Home = ()  # a folder that holds everything sets nothing apart
        while common not in self.homes and len(self.children.get(common, ())) == 1:
            common += tuple(self.children[common])
        self.worded = {
            (*parent, folder): split
            for parent, folders in self.children.items()
            if len(parent) >= len(common)
            for folder, split in self._among(parent, folders, captioned)
        }
        """The splits that have more than a bare name."""
        self._known: dict[str, Split | None] = {}

    def of(self, name: str) -> Split | None:
        """The split that the folders above a file give it. A bare name comes first."""
        folder = name[: name.rfind("/") + 1]
        if folder not in self._known:
            self._known[folder] = split_of(folder) or self.worded_split(home_of(folder))
        return self._known[folder]

    def worded_split(self, home: Home) -> Split | None:
        """The split of the innermost folder that is in `worded`."""
        above = (home[:depth] for depth in range(len(home), 0, -1))
        return next(filter(None, map(self.worded.get, above)), None)

    def _among(
        self, parent: Home, folders: Collection[str], captioned: bool
    ) -> Iterator[tuple[str, Split]]:
        spoken = {folder: split for folder in folders if (split := split_in(folder))}
        pairs = {(subject(folder), split) for folder, split in spoken.items()}
        sure = {
            folder
            for folder in spoken
            if split_named(folder)
            or not subject(folder)
            or {(subject(folder), "train"), (subject(folder), "test")} <= pairs
        }
        others = sum(folder not in sure and spoken.get(folder) != "test" for folder in folders)
        no_classes = len(sure) > others or (captioned and len(folders) <= 2)
        for folder, split in spoken.items():
            doubtful = (*parent, folder) in self.homes and not (split == "test" and no_classes)
            if not split_named(folder) and (folder in sure or not doubtful):
                yield folder, split


def with_held_out(examples: Sequence[Example]) -> list[Example]:
    """Keep a set's own split; where it has none, hold out a share chosen by name alone.

    Neither part is left empty, given two pictures. That is the one case in which a new picture
    can move another: the stand-in of a tiny set returns to training once a name falls in the share.
    """
    if len({example.split for example in examples}) != 1:
        return list(examples)
    lots = [name_hash(example.name) for example in examples]
    bar = max(HELD_OUT_SHARE, min(lots))
    last = max(lots)
    splits: list[Split] = ["test" if drawn <= bar and drawn < last else "train" for drawn in lots]
    return [
        example if example.split == split else replace(example, split=split)
        for example, split in zip(examples, splits, strict=True)
    ]


def shuffled(rows: np.ndarray) -> np.ndarray:
    """`rows` in a fixed order that is blind to class, so that the first n are a fair sample."""
    return np.random.default_rng(0).permutation(rows)


def name_hash(name: str) -> float:
    """A number in [0, 1) that looks random and depends on `name` alone."""
    digest = hashlib.blake2b(name.encode(errors="replace"), digest_size=6).digest()
    return int.from_bytes(digest, "big") / 2**48
