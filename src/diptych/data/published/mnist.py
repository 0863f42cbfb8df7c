"""`mnist-cb`: MNIST digits in coloured ink on a coloured background, captioned by digit."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image

from diptych.data import credits
from diptych.data.dataset import Example
from diptych.data.formats.idx import read_idx
from diptych.data.frames import Frame
from diptych.data.readers.reader import Entry, Reader
from diptych.data.sources import Source, file_stamp
from diptych.data.splits import name_hash
from diptych.data.tree import Tree
from diptych.io import images
from diptych.io.files import cache_folder
from diptych.runtime.errors import DataError

DIGITS = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")

# Every ink is light and every background dark, so any pair contrasts and the two are independent.
INKS = {
    "white": (250, 250, 250),
    "yellow": (255, 226, 40),
    "cyan": (60, 236, 246),
    "pink": (255, 140, 214),
}
GROUNDS = {
    "black": (14, 14, 14),
    "red": (150, 20, 24),
    "green": (16, 104, 40),
    "blue": (24, 44, 168),
}

_IMAGES = re.compile(r"(?:.*/)?(train|t10k)-images[-.]idx3-ubyte(?:\.gz)?")


def draw(digit: np.ndarray, ink: str, ground: str, side: int) -> np.ndarray:
    """A grey digit, uint8 (28, 28), as a coloured picture, uint8 (side, side, 3)."""
    shades = np.linspace(GROUNDS[ground], INKS[ink], 256).round().astype(np.uint8)
    return shades.take(np.asarray(images.resize(Image.fromarray(digit), (side, side))), axis=0)


@dataclass(frozen=True, slots=True)
class _Digit(Source):
    digit: np.ndarray
    ink: str
    ground: str
    file_stamp: str

    def stamp(self) -> str:
        return f"{self.file_stamp} {INKS[self.ink]} {GROUNDS[self.ground]}"

    def pixels(self, frame: Frame) -> np.ndarray:
        drawn = draw(self.digit, self.ink, self.ground, max(frame.shape))
        if not frame.is_papers:
            return frame.fit(Image.fromarray(drawn))
        canvas = np.tile(np.array(GROUNDS[self.ground], np.uint8), (*frame.outer, 1))
        canvas[frame.inner] = drawn
        return canvas


def local_copy() -> Path:
    """The folder that `DIPTYCH_MNIST` names, or else a download in the cache."""
    if named := os.environ.get("DIPTYCH_MNIST"):
        folder = Path(named).expanduser()
        if not (folder.is_dir() and _image_files(Tree(folder))):
            raise DataError(
                f"DIPTYCH_MNIST is {named}, which holds no t10k-images-idx3-ubyte.gz. "
                "Point it at a folder of MNIST's idx files, or unset it to download them."
            )
        return folder
    from diptych.data.downloads.catalogue import download

    try:
        return download("mnist", cache_folder() / "mnist")
    except DataError as error:
        raise DataError(
            f"{error}\nIf you have MNIST's idx files, set DIPTYCH_MNIST to their folder."
        ) from error


def _image_files(tree: Tree) -> dict[str, str]:
    """One image file for each of "train" and "t10k" that is there."""
    return {match[1]: match[0] for match in map(_IMAGES.fullmatch, tree.files) if match}


def _read(tree: Tree) -> Iterator[Entry]:
    for part, file in sorted(_image_files(tree).items()):
        digits, labels = read_idx(tree[file], 3), _labels(tree, file)
        if len(labels) != len(digits) or labels.max() > 9:
            raise DataError(f"The labels beside {tree[file]} are not its own. Copy both again.")
        stamp = file_stamp(tree[file])
        for i, label in enumerate(labels.tolist()):
            name = f"{part}/{i:05d}"
            pair = int(name_hash(f"colours of {name}") * len(INKS) * len(GROUNDS))
            ink, ground = list(INKS)[pair % len(INKS)], list(GROUNDS)[pair // len(INKS)]
            yield Example(
                name,
                _Digit(digits[i], ink, ground, stamp),
                captions=(f"the digit {DIGITS[label]}",),
                split="train" if part == "train" else "test",
                label=DIGITS[label],
                factors={"digit": label, "ink": ink, "ground": ground},
            )


def _labels(tree: Tree, images: str) -> np.ndarray:
    plain = re.sub(r"images([-.])idx3-ubyte(\.gz)?$", r"labels\1idx1-ubyte", images)
    for name in (plain, f"{plain}.gz"):
        if name in tree:
            return read_idx(tree[name], 1)
    raise DataError(f"{tree[images]} has no labels. Put {plain}.gz beside it.")


READER = Reader(
    format="mnist-cb",
    recognises=lambda tree: bool(_image_files(tree)),
    read=_read,
    credit=credits.MNIST,
)
