"""Layouts with a table: Hugging Face's imagefolder and parquet, and people's own spreadsheets."""

import posixpath
import re
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path

from diptych.data.formats.parquet import holds_pictures, read_parquet
from diptych.data.formats.table import COCO_FILE
from diptych.data.formats.text import reading
from diptych.data.readers import columns
from diptych.data.readers.finder import of_unknown_type
from diptych.data.readers.reader import Entry, Reader
from diptych.data.readers.table_rows import CAPTIONS_FILE, read_rows
from diptych.data.splits import split_in_file_name
from diptych.data.tree import Tree, stem
from diptych.io import images
from diptych.runtime.errors import DataError

SUFFIXES = (".csv", ".tsv", ".jsonl", ".ndjson", ".json", ".parquet")

_HEAD_BYTES = 4096
_WRITTEN_HEADER = re.compile(rb'(?:\xef\xbb\xbf)?"?file_name"?[,;\t]"?text\b')
_CAPTION_LIST = re.compile(r"(?:.*/)?(?:captions|metadata)\.txt", re.IGNORECASE)


def named_metadata(tree: Tree) -> list[str]:
    """The files with Hugging Face's name for a table."""
    return [n for n in tree.ending(*SUFFIXES) if posixpath.basename(stem(n)).lower() == "metadata"]


def _metadata_files(tree: Tree) -> list[str]:
    """Those files, or the table that the user gave."""
    names = named_metadata(tree)
    chosen = tree.chosen or ""
    if chosen in names:
        return [name for name in names if name == chosen or "/" in name]
    if "/" in chosen or chosen.lower().endswith(".parquet"):
        return []  # a part of another layout
    if chosen.lower().endswith(SUFFIXES) or _CAPTION_LIST.fullmatch(chosen):
        return [] if COCO_FILE.fullmatch(chosen) else [chosen]
    names = [name for name in names if not name.endswith(".json") or _lists_pictures(tree[name])]
    for folder, count in Counter(map(posixpath.dirname, names)).items():
        if count > 1:
            raise _several(tree, [n for n in names if posixpath.dirname(n) == folder])
    return names


def _written_table(tree: Tree) -> list[str]:
    """The table that `diptych caption` writes. It has all the captions that lie around it."""
    if tree.chosen or CAPTIONS_FILE not in tree:
        return []
    with reading(tree[CAPTIONS_FILE]), Path(tree[CAPTIONS_FILE]).open("rb") as file:
        return [CAPTIONS_FILE] if _WRITTEN_HEADER.match(file.read(_HEAD_BYTES)) else []


def _picture_parquets(tree: Tree) -> list[str]:
    """The parquet files with pictures inside, which img2dataset's lists of addresses are not."""
    names = tree.ending(".parquet")
    if tree.chosen in names:
        names = [tree.chosen]
    return [name for name in names if holds_pictures(tree[name])]


def _other_tables(tree: Tree) -> list[str]:
    """Tables of any name that list pictures: one, or one for each split or folder."""
    if not (tree.pictures or any(images.is_picture(tree[n]) for n in of_unknown_type(tree.files))):
        return []
    names = _table_files(tree)
    if tree.chosen in names:
        return [tree.chosen]
    names = list(caption_tables(tree))
    plain = [name for name in names if not split_in_file_name(name)]
    if len(set(map(posixpath.dirname, plain))) < len(plain) or 0 < len(plain) < len(names):
        raise _several(tree, names)
    return names


def caption_tables(tree: Tree) -> Iterator[str]:
    """The tables of any name that seem to list pictures."""
    return (name for name in _table_files(tree) if _lists_pictures(tree[name]))


def _table_files(tree: Tree) -> list[str]:
    names = [name for name in tree.ending(*SUFFIXES) if name.count("/") < 2]
    beside_pictures = {*tree.pictures, *map(stem, tree.pictures)} if names else ()
    lists = filter(_CAPTION_LIST.fullmatch, tree.ending("captions.txt", "metadata.txt"))
    return [*(name for name in names if stem(name) not in beside_pictures), *lists]


def _lists_pictures(path: str) -> bool:
    """Judged by the first bytes, so that a faulty table is still picked, and its fault reported."""
    if path.lower().endswith(".parquet"):
        return bool(columns.columns_of_pictures(read_parquet(path)))
    with reading(path), Path(path).open("rb") as file:
        head = file.read(_HEAD_BYTES).lower()
    names_pictures = any(suffix.encode() in head for suffix in images.SUFFIXES)
    return names_pictures or b"caption" in head or "caption" in Path(path).name.lower()


def _several(tree: Tree, names: list[str]) -> DataError:
    return DataError(
        f"{tree.root} has several tables of captions: {', '.join(names[:5])}. "
        f"Give the one to use in place of the folder, such as {tree[names[0]]}."
    )


def _table_reader(format: str, find: Callable[[Tree], list[str]]) -> Reader:
    def read(tree: Tree) -> Iterator[Entry]:
        return read_rows(tree, find(tree))

    return Reader(format=format, recognises=lambda tree: bool(find(tree)), read=read)


WRITTEN = _table_reader("table", _written_table)
IMAGEFOLDER = _table_reader("imagefolder", _metadata_files)
PARQUET = _table_reader("parquet", _picture_parquets)
ANY_TABLE = _table_reader("table", _other_tables)
