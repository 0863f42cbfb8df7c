"""The interface between a layout and the rest."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

from diptych.data.dataset import Example, Skipped
from diptych.data.formats.text import BoxesError, CaptionError
from diptych.data.tree import Tree, leaves_folder

EMPTY_CAPTION = "its caption is empty, or a stand-in such as #N/A; write one"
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

    absent: bool = False
    """Whether nobody wrote a caption, so that one may be made up. A faulty one never is."""


Entry = Example | Uncaptioned | Skipped


@dataclass(frozen=True, kw_only=True)
class Reader:
    """How to tell one layout and list it, without decoding a picture."""

    format: str
    recognises: Callable[[Tree], bool]
    read: Callable[[Tree], Iterable[Entry]]

    credit: str | None = ""
    """None for a layout that several published sets share: the pictures' names then tell."""


def missing(name: str) -> Skipped:
    """The entry for a picture that a published set's index names, but that its folder lacks."""
    if leaves_folder(name):
        return Skipped(name, OUTSIDE)
    return Skipped(name, "in the data set's index, but not on disk", expected=True)


def with_captions(example: Example, read: Callable[[], tuple[str, ...]]) -> Example | Uncaptioned:
    """`example` with the captions that `read` returns, or with the reason why it cannot."""
    try:
        return replace(example, captions=read())
    except CaptionError as error:
        return Uncaptioned(example, str(error), absent=isinstance(error, BoxesError))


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
