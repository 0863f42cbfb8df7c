"""From the rows of metadata tables to examples."""

import os
import posixpath
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache, partial
from typing import Any

from diptych.config import DataOptions
from diptych.data.dataset import Example, Skipped, Split
from diptych.data.formats.delimited import read_delimited, unguarded
from diptych.data.formats.parquet import Embedded, read_parquet
from diptych.data.formats.table import Row, Table, normalised_name, read_json_table
from diptych.data.formats.text import NO_VALUE
from diptych.data.readers import columns
from diptych.data.readers.finder import Finder
from diptych.data.readers.reader import OUTSIDE, Entry, Uncaptioned, with_captions
from diptych.data.sources import FileSource
from diptych.data.splits import FolderSplits, split_in, split_in_file_name
from diptych.data.tree import Tree, stem
from diptych.runtime.errors import DataError

CAPTIONS_FILE = "captions.csv"
"""Where `diptych caption` should write."""

_CHECK_PATH = "there is no such file; check the path"
_GIVE_PATH = "give its whole path"
_LINKED_OUTSIDE = "a link that leads outside the data set; to allow it, set data.links=anywhere"


def read_rows(tree: Tree, names: list[str]) -> Iterator[Entry]:
    """The pictures in the tables of these names. Rows for one picture are merged."""
    finder, folders, table_folders = Finder(tree), FolderSplits(tree.pictures), FolderSplits(names)
    rows = defaultdict(list)
    for name in names:
        split = split_in_file_name(name) or table_folders.of(name) or "train"
        for entry in _TableReader(tree, finder, folders, name, split).entries():
            rows[_identity(entry)].append(entry)
    entries = {key: _merged(same) for key, same in rows.items()}
    embedded = [key for key in entries if key.startswith("\0")]
    yield from _with_unique_names(entries.pop(key) for key in embedded)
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
    wrong_paths = defaultdict(list)
    for entry in entries.values():
        if isinstance(entry, Skipped) and entry.path not in tree:
            wrong_paths[_base_name(entry.path)].append(entry)
    unmatched = []
    for example in unlisted:
        if rows := wrong_paths.get(_base_name(example.name)):
            row = rows.pop()
            del entries[row.path]
            entries[example.name] = Uncaptioned(example, f"its row has {row.path}: {row.reason}")
        else:
            unmatched.append(example)
    misspelled = sum(_is_wrong_path(row) for rows in wrong_paths.values() for row in rows)
    for example in unmatched[:misspelled]:
        reason = "no caption, unless a row with a wrong path means it"
        entries[example.name] = Uncaptioned(example, reason, expected=True)
    for example in unmatched[misspelled:]:
        reason = "no caption; add a row for it to the table"
        entries[example.name] = Uncaptioned(example, reason, absent=True)


def _is_wrong_path(row: Skipped) -> bool:
    """Whether a row may mean a picture of another name. A blank cell or a web address does not."""
    return row.reason.endswith((_CHECK_PATH, _GIVE_PATH))


def _base_name(path: str) -> str:
    return stem(posixpath.basename(path.replace("\\", "/"))).casefold()


def _load(path: str, finder: Finder, options: DataOptions) -> Table:
    if path.lower().endswith(".parquet"):
        return read_parquet(path)
    if path.lower().endswith((".jsonl", ".ndjson", ".json")):
        return read_json_table(path)
    chosen = map(normalised_name, filter(None, (options.picture_column, options.caption_column)))
    known = {*columns.PICTURE_NAMES, *columns.CAPTION_NAMES, *chosen}
    return read_delimited(path, known, finder.anywhere)


class _TableReader:
    """Finds the picture and the captions that each row of one table means."""

    def __init__(
        self, tree: Tree, finder: Finder, folders: FolderSplits, name: str, split: Split
    ) -> None:
        self.tree, self.finder, self.folders = tree, finder, folders
        self.name, self.folder, self.split = name, posixpath.dirname(name), split
        self._find = cache(self._search)  # many rows may give a name that many pictures have
        # In Hugging Face's cache every file is a link, and all lead into one folder.
        roots = (tree.root, os.path.dirname(os.path.realpath(tree[name])))  # noqa: PTH120
        self.link_roots = tuple(os.path.realpath(root).rstrip(os.sep) + os.sep for root in roots)

    def entries(self) -> Iterator[Entry]:
        options = self.tree.options
        table = _load(self.tree[self.name], self.finder, options)
        table = replace(table, rows=[row for row in table.rows if not _is_blank(row)])
        if not table.rows:
            return
        pictures = columns.picture_column(table, options.picture_column)
        captions = no_captions = ""
        try:
            captions = columns.caption_column(table, options.caption_column, pictures)
        except DataError as error:
            if options.caption_column:
                raise
            no_captions = str(error)
        labels = columns.columns_named(table, columns.LABEL_NAMES)
        splits = columns.columns_named(table, columns.SPLIT_NAMES)
        beside = any(self._lies_beside(row.cells.get(pictures)) for row in table.rows)
        for row in table.rows:
            entry = self._picture(row, row.cells.get(pictures), beside)
            if isinstance(entry, Skipped):
                yield entry
                continue
            split = split_in(_text(row, splits)) or entry.split
            example = replace(entry, split=split, label=self._plain(_text(row, labels)) or None)
            if no_captions:
                yield Uncaptioned(example, no_captions, fatal=True)
            elif row.fault:
                yield Uncaptioned(example, f"{row.location} of {self.name} {row.fault}")
            else:
                cell = self._plain(row.cells.get(captions))
                yield with_captions(example, partial(columns.captions_in, cell))

    def _plain(self, cell: Any) -> Any:
        """A cell without the apostrophe that keeps a spreadsheet from reading a formula."""
        guarding = self.tree.options.captions == "auto" and self.name == CAPTIONS_FILE
        return unguarded(cell) if guarding and isinstance(cell, str) else cell

    def _lies_beside(self, cell: object) -> bool:
        name = self.tree.locate(str(cell), self.folder)
        return isinstance(cell, Embedded) or bool(name and self.finder.at(name))

    def _picture(self, row: Row, cell: object, beside: bool) -> Example | Skipped:
        """The picture that a cell means. Paths start at the table, unless none of them does."""
        if isinstance(cell, Embedded):
            base = posixpath.basename(cell.old_path.replace("\\", "/"))
            return Example(base or f"{self.name}#{cell.row + 1}", cell, split=self.split)
        if type(cell) not in (str, int) or not (written := str(cell).strip()):
            return Skipped(f"{self.name}, {row.location}", "the row names no picture; fill it in")
        if "://" in written:
            return Skipped(written, "a web address; download the pictures, as with img2dataset")
        name = written if written in self.tree and not self.folder else None  # backslashes and all
        name = name or self.tree.locate(written, self.folder)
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
        return self.tree.options.links == "anywhere" or os.path.realpath(path).startswith(
            self.link_roots
        )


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
    if len(rows) == 1:
        return rows[0]
    examples = [row for row in rows if isinstance(row, Example)]
    if len(examples) < len(rows):
        return next(row for row in rows if not isinstance(row, Example))
    captions = tuple(caption for example in examples for caption in example.captions)
    split: Split = "test" if any(example.split == "test" for example in examples) else "train"
    return replace(examples[0], captions=captions, split=split)


def _with_unique_names(entries: Iterable[Entry]) -> Iterator[Entry]:
    """Different embedded pictures may carry the same old file name."""
    taken = set()
    for entry in entries:
        if isinstance(entry, Example):
            if entry.name in taken:
                entry = replace(entry, name=f"{entry.name}#{entry.source.stamp()[:8]}")
            taken.add(entry.name)
        yield entry
