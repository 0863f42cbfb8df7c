"""Finding the picture that an index names, when it names it loosely."""

import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property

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
        return self._by_tail.get(unicodedata.normalize("NFC", tail).casefold(), ())

    @cached_property
    def _by_tail(self) -> dict[str, list[str]]:
        """Each picture under every tail of its name. The longest starts with a slash."""
        index = defaultdict(list)
        for name in self._tree.pictures:
            whole = f"/{name.casefold()}"
            for tail in (whole, stem(whole)):
                while tail:
                    index[tail].append(name)
                    tail = tail.partition("/")[2]
        return index
