"""COCO captions, 2014 and 2017. The validation pictures are the held-out part."""

import re
from collections.abc import Iterator

from diptych.config import DataOptions
from diptych.data import credits
from diptych.data.dataset import Example, Skipped, Split
from diptych.data.formats.table import coco_captions, read_json
from diptych.data.readers.finder import Finder
from diptych.data.readers.reader import NOT_DOWNLOADED, OUTSIDE, Entry, Reader
from diptych.data.sources import FileSource
from diptych.data.tree import Tree, leaves_folder

_ANNOTATIONS = re.compile(r"(?:.*/)?captions_(?P<part>(?:train|val)(?P<year>\d{4}))\.json")


def is_annotation_file(name: str) -> bool:
    """Whether a file is named like COCO's captions."""
    return _ANNOTATIONS.fullmatch(name) is not None


def _annotation_files(tree: Tree) -> dict[str, str]:
    """The files of one release, by part. The releases share their pictures, so they cannot mix."""
    found = [match for match in map(_ANNOTATIONS.fullmatch, tree.ending(".json")) if match]
    if not found:
        return {}
    chosen = [match for match in found if match[0] == tree.chosen]
    pictured = [match for match in found if any(match["part"] in name for name in tree.pictures)]
    year = min(match["year"] for match in chosen or pictured or found)
    return {match["part"]: match[0] for match in found if match["year"] == year}


def _read(tree: Tree, options: DataOptions) -> Iterator[Entry]:
    finder = Finder(tree)
    for part, annotations in sorted(_annotation_files(tree).items()):
        path = tree[annotations]
        split: Split = "train" if part.startswith("train") else "test"
        for file, captions in coco_captions(read_json(path), path):
            name = f"{part}/{file}"
            if leaves_folder(file):
                yield Skipped(file, OUTSIDE)
            elif (
                found := [name] if name in tree else finder.anywhere(name) or finder.anywhere(file)
            ):
                yield Example(name, FileSource(tree[found[0]]), captions, split)
            else:
                yield Skipped(name, NOT_DOWNLOADED, expected=True)


READER = Reader(
    format="coco",
    recognises=lambda tree: bool(_annotation_files(tree)),
    read=_read,
    mirror=True,
    credit=credits.COCO,
)
