"""Finding the picture that an index names, when it names it loosely."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property

from diptych.data.readers import unmatched
from diptych.data.tree import Tree, stem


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
        return self._pictures.get(tail) or self._unmarked.get(tail, ())

    @cached_property
    def _pictures(self) -> dict[str, list[str]]:
        names = self._tree.pictures
        return _by_tail((spelling, name) for name in names for spelling in (name, stem(name)))

    @cached_property
    def _unmarked(self) -> dict[str, list[str]]:
        """A file without a picture's ending is found only by a name that has its own."""
        return _by_tail((name, name) for name in unmatched.unmarked(self._tree.files))


def _by_tail(spellings: Iterable[tuple[str, str]]) -> dict[str, list[str]]:
    """Each name under every tail of its spellings. The longest tail starts with a slash."""
    index = defaultdict(list)
    for spelling, name in spellings:
        tail = f"/{spelling.casefold()}"
        while tail:
            index[tail].append(name)
            tail = tail.partition("/")[2]
    return index
