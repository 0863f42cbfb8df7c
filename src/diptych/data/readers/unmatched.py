"""Files that may be pictures although their ending does not say so, and captions left over."""

import posixpath
import re
from collections.abc import Collection, Iterable

from diptych.data.tree import stem
from diptych.io.images import SUFFIXES

NO_PICTURE = "a caption file has no picture of its name; add the picture or remove the file"

_CAPTIONS = (".txt", ".caption")
_TELLING = (
    *SUFFIXES,
    *_CAPTIONS,
    ".text",
    ".prompt",
    ".cls",
    ".json",
    ".csv",
    ".xml",
    ".md",
    ".npy",
    ".npz",
    ".parquet",
    ".tar",
)
_ABOUT_THE_SET = re.compile(
    r"(read_?me|licen[cs]e)([-_. ][a-z]+)?|copying|copyright|notice|citation|credits|attribution"
    r"|authors|changelog|notes|requirements|classes|labels",
    re.IGNORECASE,
)


def unmarked(files: Iterable[str]) -> list[str]:
    """The files whose ending, if they have one, leaves open what they are."""
    return [name for name in files if not name.lower().endswith(_TELLING)]


def unclaimed(files: Collection[str], claimed: Collection[str]) -> dict[str, list[str]]:
    """Each caption file whose stem is not `claimed`, with the files that may be its picture."""
    texts = {
        stem(name): name
        for name in files
        if name.lower().endswith(_CAPTIONS) and stem(name) not in claimed
    }
    found: dict[str, list[str]] = {text: [] for text in texts.values()}
    for name in unmarked(files) if texts else ():
        if text := texts.get(name) or texts.get(stem(name)):
            found[text].append(name)
    return {
        text: names
        for text, names in found.items()
        if not _ABOUT_THE_SET.fullmatch(posixpath.basename(stem(text)))
        and (names or "labels" not in text.split("/"))  # where YOLO keeps its boxes
    }
