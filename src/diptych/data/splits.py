"""Which pictures are held out."""

import hashlib
import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from diptych.data.dataset import Example, Split

HELD_OUT_SHARE = 0.05

_SPLIT_NAME = re.compile(
    r"(?:(?P<train>train(?:ing)?)|test(?:ing)?|val(?:id(?:ation)?)?|dev|eval)[-_]?(?:\d.*)?",
    re.IGNORECASE,
)


def split_named(word: str) -> Split | None:
    """The split that `train`, `val2014` or `test_1` names; None for other words."""
    match = _SPLIT_NAME.fullmatch(word)
    if match is None:
        return None
    return "train" if match["train"] else "test"


def split_in_file_name(name: str) -> Split | None:
    """The split that a word in `captions_val.csv` or `train-00000.tar` names."""
    words = re.split(r"[-_. ]", name.rpartition("/")[2])
    return next(filter(None, map(split_named, words)), None)


def split_of(name: str) -> Split:
    """The split that the folders on a relative path name, or else "train"."""
    return next(filter(None, map(split_named, name.split("/")[:-1])), "train")


def with_held_out(examples: Sequence[Example]) -> list[Example]:
    """Keep a set's own split; where it has none, hold out a share chosen by name alone.

    Neither part is left empty, given two pictures. That is the one case in which a new picture
    can move another: the stand-in of a tiny set returns to training once a name falls in the share.
    """
    if len({example.split for example in examples}) != 1:
        return list(examples)
    lots = [lot(example.name) for example in examples]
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


def lot(name: str) -> float:
    """A number in [0, 1) that looks random and depends on `name` alone."""
    digest = hashlib.blake2b(name.encode(errors="replace"), digest_size=6).digest()
    return int.from_bytes(digest, "big") / 2**48
