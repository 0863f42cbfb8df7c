"""Finding the picture that a table or a caption file means, when it names it loosely."""

import posixpath
import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from functools import cached_property

from diptych.data.tree import Tree, stem
from diptych.io.images import SUFFIXES

NO_PICTURE = "a caption file has no picture of its name; add the picture or remove the file"

_CAPTIONS = (".txt", ".caption")
_RECORDS = (".text", ".prompt", ".cls", ".json", ".csv", ".xml", ".md")
_KNOWN_SUFFIXES = (*SUFFIXES, *_CAPTIONS, *_RECORDS, ".npy", ".npz", ".parquet", ".tar")
_DOCUMENTATION = re.compile(
    r"(read_?me|licen[cs]e)([-_. ][a-z]+)?|copying|copyright|notice|citation|credits|attribution"
    r"|authors|changelog|notes|requirements|classes|labels",
    re.IGNORECASE,
)


class Finder:
    """Looks pictures up by the end of their name: in any case, with or without their ending."""

    def __init__(self, tree: Tree) -> None:
        self._tree = tree

    def at(self, name: str) -> Sequence[str]:
        """The pictures that may be meant by a whole name."""
        return [name] if name in self._tree else self.anywhere(f"/{name}")

    def anywhere(self, tail: str) -> Sequence[str]:
        """The pictures that may be meant by the last parts of a name, in sorted order."""
        tail = unicodedata.normalize("NFC", tail).casefold()
        return self._pictures.get(tail) or self._unknown_types.get(tail, ())

    @cached_property
    def _pictures(self) -> dict[str, list[str]]:
        names = self._tree.pictures
        return _by_tail((spelling, name) for name in names for spelling in (name, stem(name)))

    @cached_property
    def _unknown_types(self) -> dict[str, list[str]]:
        """A file without a picture's ending is found only by a name that has its own."""
        return _by_tail((name, name) for name in of_unknown_type(self._tree.files))


def _by_tail(spellings: Iterable[tuple[str, str]]) -> dict[str, list[str]]:
    """Each name under every tail of its spellings. The longest tail starts with a slash."""
    index = defaultdict(list)
    for spelling, name in spellings:
        tail = f"/{spelling.casefold()}"
        while tail:
            index[tail].append(name)
            tail = tail.partition("/")[2]
    return index


def of_unknown_type(files: Iterable[str]) -> list[str]:
    """The files whose ending, if they have one, leaves open what they are."""
    return [name for name in files if not name.lower().endswith(_KNOWN_SUFFIXES)]


def unpaired_captions(files: Collection[str], paired: Collection[str]) -> dict[str, list[str]]:
    """Each caption file whose stem is not `paired`, with the files that may be its picture."""
    texts = {
        stem(name): name
        for name in files
        if name.lower().endswith(_CAPTIONS) and stem(name) not in paired
    }
    found: dict[str, list[str]] = {text: [] for text in texts.values()}
    for name in of_unknown_type(files) if texts else ():
        if text := texts.get(name) or texts.get(stem(name)):
            found[text].append(name)
    return {
        text: names
        for text, names in found.items()
        if not _DOCUMENTATION.fullmatch(posixpath.basename(stem(text)))
        and (names or "labels" not in text.split("/"))  # where YOLO keeps its boxes
    }
