"""Finding the picture that an index names, when it names it loosely."""

import posixpath
import unicodedata
from collections import defaultdict

from diptych.data.tree import Tree, stem


class Finder:
    """Looks pictures up by the end of their name: in any case, with or without their ending."""

    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self._by_base: dict[str, list[str]] = defaultdict(list)
        for name in tree.pictures:
            base = posixpath.basename(name).casefold()
            self._by_base[base].append(name)
            self._by_base[stem(base)].append(name)

    def at(self, name: str) -> list[str]:
        """The pictures that may be meant by a whole name."""
        if name in self._tree:
            return [name]
        return [found for found in self.anywhere(name) if found.count("/") == name.count("/")]

    def anywhere(self, tail: str) -> list[str]:
        """The pictures that may be meant by the last parts of a name."""
        tail = "/" + unicodedata.normalize("NFC", tail).casefold()
        return [
            name
            for name in self._by_base.get(posixpath.basename(tail), ())
            if (whole := f"/{name.casefold()}").endswith(tail) or stem(whole).endswith(tail)
        ]
