"""The interface between a layout and the rest."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from diptych.config import DataOptions
from diptych.data.dataset import Example, Skipped
from diptych.data.formats.text import BoxesError
from diptych.data.tree import Tree

NOT_DOWNLOADED = "in the data set's index, but not on disk"
OUTSIDE = "the path leads outside the data set; give a folder that holds the picture too"


@dataclass(frozen=True, slots=True)
class Uncaptioned:
    """A picture whose captions cannot be used. It still serves where none are needed."""

    example: Example
    reason: str

    fatal: bool = False
    """Whether the fault is the whole set's, so that `reason` is the error to raise."""

    expected: bool = False
    """As for `Skipped`."""


Entry = Example | Uncaptioned | Skipped


@dataclass(frozen=True, kw_only=True)
class Reader:
    """How to tell one layout and list it, without decoding a picture."""

    format: str
    recognises: Callable[[Tree], bool]
    read: Callable[[Tree, DataOptions], Iterable[Entry]]
    mirror: bool = False

    credit: str | None = ""
    """None for a layout that several published sets share: the pictures' names then tell."""


def first_captions(files: Iterable[Callable[[], tuple[str, ...]]]) -> tuple[str, ...]:
    """The captions in the first of a picture's files that is neither empty nor full of boxes."""
    boxes = None
    for read in files:
        try:
            if captions := read():
                return captions
        except BoxesError as error:
            boxes = error
    if boxes:
        raise boxes
    return ()
