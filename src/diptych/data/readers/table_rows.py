"""From the rows of metadata tables to examples."""

import os
import posixpath
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

from diptych.config import DataOptions
from diptych.data.dataset import Example, Skipped, Split
from diptych.data.formats.parquet import Embedded
from diptych.data.formats.table import Row, Table
from diptych.data.formats.text import NO_VALUE, CaptionError
from diptych.data.readers import columns
from diptych.data.readers.finder import Finder
from diptych.data.readers.reader import OUTSIDE, Entry, Uncaptioned
from diptych.data.sources import FileSource
from diptych.data.splits import FolderSplits, split_in, split_in_file_name
from diptych.data.tree import Tree, stem
from diptych.runtime.errors import DataError

_CHECK_PATH = "there is no such file; check the path"
_GIVE_PATH = "give its whole path"
_LINKED_OUTSIDE = "a link that leads outside the data set; to allow it, set data.links=anywhere"


def read_rows(
    tree: Tree, names: list[str], load: Callable[[str, Finder], Table], options: DataOptions
) -> Iterator[Entry]:
    """The pictures in the tables of these names. Rows for one picture are merged."""
    finder, folders, table_folders = Finder(tree), FolderSplits(tree.pictures), FolderSplits(names)
    rows = defaultdict(list)
    for name in names:
        table = load(tree[name], finder)
        split = split_in_file_name(name) or table_folders.of(name) or "train"
        for entry in _TableReading(tree, finder, folders, name, table, split, options).entries():
            rows[_identity(entry)].append(entry)
    entries = {key: _merged(same) for key, same in rows.items()}
    embedded = [key for key in entries if key.startswith("\0")]
    yield from _named_apart(entries.pop(key) for key in embedded)
    if not embedded:  # beside a parquet file, a loose picture is a preview, not an omission
        unlisted = [
            Example(name, FileSource(tree[name]), split=folders.of(name) or "train")
            for name in tree.pictures
            if name not in entries
        ]
        _add_unlisted(tree, entries, unlisted)
    yield from (entries[name] for name in sorted(entries))


def _add_unlisted(tree: Tree, entries: dict[str, Entry], unlisted: list[Example]) -> None:
    """Add the pictures that no row names. One that a wrong path may mean is not a second fault."""
    lost = defaultdict(list)
    for entry in entries.values():
        if isinstance(entry, Skipped) and entry.path not in tree and _is_wrong_path(entry):
            lost[_base(entry.path)].append(entry)
    unmatched = []
    for example in unlisted:
        if rows := lost.get(_base(example.name)):
            row = rows.pop()
            del entries[row.path]
            entries[example.name] = Uncaptioned(example, f"its row has {row.path}: {row.reason}")
        else:
            unmatched.append(example)
    misspelled = sum(map(len, lost.values()))
    for example in unmatched[:misspelled]:
        reason = "no caption, unless a row with a wrong path means it"
        entries[example.name] = Uncaptioned(example, reason, expected=True)
    for example in unmatched[misspelled:]:
        entries[example.name] = Uncaptioned(example, "no caption; add a row for it to the table")


def _is_wrong_path(row: Skipped) -> bool:
    """Whether a row may mean a picture of the set. A blank cell or a web address does not."""
    return row.reason.endswith((_CHECK_PATH, _GIVE_PATH))


def _base(path: str) -> str:
    return stem(posixpath.basename(path.replace("\\", "/"))).casefold()


class _TableReading:
    """One table, with its columns chosen."""

    def __init__(
        self,
        tree: Tree,
        finder: Finder,
        folders: FolderSplits,
        name: str,
        table: Table,
        split: Split,
        options: DataOptions,
    ) -> None:
        self.tree, self.finder, self.name = tree, finder, name
        self.folders, self.table, self.options = folders, table, options
        self.folder = posixpath.dirname(name)
        self._searched: dict[str, Sequence[str]] = {}
        self.split = split
        # In Hugging Face's cache every file is a link, and all lead into one folder.
        homes = (tree.root, os.path.dirname(os.path.realpath(table.path)))  # noqa: PTH120
        self.homes = tuple(os.path.realpath(home).rstrip(os.sep) + os.sep for home in homes)

    def entries(self) -> Iterator[Entry]:
        table = replace(self.table, rows=[row for row in self.table.rows if not _is_blank(row)])
        if not table.rows:
            return
        pictures = columns.picture_column(table, self.options.picture_column)
        try:
            captions, no_captions = (
                columns.caption_column(table, self.options.caption_column, pictures),
                "",
            )
        except DataError as error:
            if self.options.caption_column:
                raise
            captions, no_captions = "", str(error)
        labels = columns.columns_named(table, columns.LABEL_NAMES)
        splits = columns.columns_named(table, columns.SPLIT_NAMES)
        beside = any(self._lies_beside(row.cells.get(pictures)) for row in table.rows)
        for row in table.rows:
            entry = self._picture(row, row.cells.get(pictures), beside)
            if isinstance(entry, Skipped):
                yield entry
                continue
            split = split_in(_text(row, splits)) or entry.split
            example = replace(entry, split=split, label=_text(row, labels) or None)
            if no_captions:
                yield Uncaptioned(example, no_captions, fatal=True)
            else:
                yield self._captioned(example, row, captions)

    def _captioned(self, example: Example, row: Row, column: str) -> Entry:
        if row.fault:
            return Uncaptioned(example, f"{row.place} of {self.name} {row.fault}")
        try:
            return replace(example, captions=columns.captions_in(row.cells.get(column)))
        except CaptionError as error:
            return Uncaptioned(example, str(error))

    def _lies_beside(self, cell: Any) -> bool:
        name = self.tree.locate(str(cell), self.folder)
        return isinstance(cell, Embedded) or bool(name and self.finder.at(name))

    def _picture(self, row: Row, cell: Any, beside: bool) -> Example | Skipped:
        """The picture that a cell means. Paths start at the table, unless none of them does."""
        if isinstance(cell, Embedded):
            label = posixpath.basename(cell.label.replace("\\", "/"))
            return Example(label or f"{self.name}#{cell.row + 1}", cell, split=self.split)
        if type(cell) not in (str, int) or not (written := str(cell).strip()):
            return Skipped(f"{self.name}, {row.place}", "the row names no picture; fill it in")
        if "://" in written:
            return Skipped(written, "a web address; download the pictures, as with img2dataset")
        name = self.tree.locate(written, self.folder)
        if name is None:
            return Skipped(written, OUTSIDE)
        found = self.finder.at(name) if beside else self._find(self.tree.locate(written) or name)
        if not found:
            return Skipped(name, f"named in {self.name}, but {_CHECK_PATH}")
        if len(found) > 1:
            return Skipped(name, f"could be {' or '.join(found[:2])}; {_GIVE_PATH}")
        name, path = found[0], self.tree[found[0]]
        if self.tree.is_linked(name) and not self._may_follow(path):
            return Skipped(name, _LINKED_OUTSIDE)
        split: Split = "test" if "test" in (self.split, self.folders.of(name)) else "train"
        return Example(name, FileSource(path), split=split)

    def _find(self, tail: str) -> Sequence[str]:
        """Search once for each name, as any number of rows may give one that many pictures have."""
        if tail not in self._searched:
            self._searched[tail] = self._search(tail)
        return self._searched[tail]

    def _search(self, tail: str) -> Sequence[str]:
        """Look below the table and then, unless it belongs to a folder of pictures, all over."""
        found = self.finder.anywhere(tail)
        start, stop = (bisect_left(found, self.folder + mark) for mark in "/0")  # 0 follows /
        below = found[start:stop]
        if self.folder and posixpath.basename(self.name).lower().startswith("metadata."):
            return below or self.finder.at(tail)
        found = below or found
        return [name for name in found if (self.folders.of(name) or "train") == self.split] or found

    def _may_follow(self, path: str) -> bool:
        return self.options.links == "anywhere" or os.path.realpath(path).startswith(self.homes)


def _is_blank(row: Row) -> bool:
    return not row.fault and all(cell in (None, "", []) for cell in row.cells.values())


def _text(row: Row, among: list[str]) -> str:
    cell = row.cells.get(among[0]) if among else None
    if isinstance(cell, float) and cell.is_integer():  # as pandas writes a column with gaps
        cell = int(cell)
    text = str(cell).strip() if isinstance(cell, str | int) else ""
    return "" if text in NO_VALUE else text


def _identity(entry: Entry) -> str:
    """A file is known by its name, and an embedded picture by its content."""
    if isinstance(entry, Skipped):
        return entry.path
    example = entry if isinstance(entry, Example) else entry.example
    return f"\0{example.source.digest}" if isinstance(example.source, Embedded) else example.name


def _merged(rows: list[Entry]) -> Entry:
    """All rows for one picture. A fault in any is kept, and so is being held out."""
    examples = [row for row in rows if isinstance(row, Example)]
    if len(examples) < len(rows):
        return next(row for row in rows if not isinstance(row, Example))
    captions = tuple(caption for example in examples for caption in example.captions)
    split: Split = "test" if any(example.split == "test" for example in examples) else "train"
    return replace(examples[0], captions=captions, split=split)


def _named_apart(entries: Iterable[Entry]) -> Iterator[Entry]:
    """Different embedded pictures may carry the same old file name."""
    taken = set()
    for entry in entries:
        if isinstance(entry, Example):
            if entry.name in taken:
                entry = replace(entry, name=f"{entry.name}#{entry.source.stamp()[:8]}")
            taken.add(entry.name)
        yield entry
