"""Which pictures are held out."""

import hashlib
import posixpath
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import takewhile

import numpy as np

from diptych.data.dataset import Example, Split

HELD_OUT_SHARE = 0.05

FolderPath = tuple[str, ...]
"""The folders above a picture, without generic ones such as `images`."""

KEYWORDS: dict[str, Split] = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("test", "testing", "eval", "evaluation"), "test"),
    **dict.fromkeys(("val", "valid", "validation", "dev"), "test"),
}
WORD = re.compile(r"[^-._ 0-9]+")
"""The keywords, and the characters that end a word, are those of Hugging Face's `datasets`."""

GENERIC_FOLDERS = {"data", "image", "images", "img", "imgs", "jpg", "photos", "pictures", "png"}

_BARE_NAME = re.compile(r"([a-z]+)[-_]?(?:\d.*)?")


def split_named(word: str) -> Split | None:
    """The split whose bare name this is: a keyword and at most a number, as in `val2014`."""
    match = _BARE_NAME.fullmatch(word.lower())
    return KEYWORDS.get(match[1]) if match else None


def split_in(text: str) -> Split | None:
    """The split that a word of `partial-test` names. `contest` and `train_val` give None."""
    found = {KEYWORDS[word] for word in WORD.findall(text.lower()) if word in KEYWORDS}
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


def folder_path(name: str) -> FolderPath:
    """The folders above the file of this name."""
    return tuple(part for part in name.split("/")[:-1] if part.lower() not in GENERIC_FOLDERS)


def shared_depth(paths: Iterable[FolderPath]) -> int:
    """How many folders all the paths start with. Such a folder sets no picture apart."""
    levels = zip(*paths, strict=False)
    return len(list(takewhile(lambda folders: len(set(folders)) == 1, levels)))


class FolderSplits:
    """The splits that folders give their files, where the folders' names are not the captions."""

    def __init__(self, names: Iterable[str]) -> None:
        folders = {name[: name.rfind("/") + 1] for name in names}
        self._shared = shared_depth(map(folder_path, folders))
        self._cache: dict[str, Split | None] = {}

    def of(self, name: str) -> Split | None:
        """The split of the outermost bare name above a file, or else of the innermost keyword."""
        folder = name[: name.rfind("/") + 1]
        if folder not in self._cache:
            splits = map(split_in, reversed(folder_path(folder)[self._shared :]))
            self._cache[folder] = split_of(folder) or next(filter(None, splits), None)
        return self._cache[folder]


def with_held_out(examples: Sequence[Example]) -> list[Example]:
    """Keep a set's own split; where it has none, hold out a share chosen by name alone.

    Neither part is left empty, given two pictures. That is the one case in which a new picture
    can move another: the picture held out of a tiny set returns once a name falls in the share.
    """
    if len({example.split for example in examples}) != 1:
        return list(examples)
    hashes = [name_hash(example.name) for example in examples]
    threshold = max(HELD_OUT_SHARE, min(hashes))
    last = max(hashes)
    splits: list[Split] = ["test" if h <= threshold and h < last else "train" for h in hashes]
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
