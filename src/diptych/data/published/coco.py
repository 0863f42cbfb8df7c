"""COCO captions, 2014 and 2017. The validation pictures are the held-out part."""

from collections.abc import Iterator

from diptych.data import credits
from diptych.data.dataset import Example, Skipped, Split
from diptych.data.formats.table import COCO_FILE, coco_captions, read_json
from diptych.data.readers.finder import Finder
from diptych.data.readers.reader import OUTSIDE, Entry, Reader, missing
from diptych.data.sources import FileSource
from diptych.data.tree import Tree, leaves_folder


def _annotation_files(tree: Tree) -> dict[str, str]:
    """The files of one release, by part. The releases share their pictures, so they cannot mix."""
    found = [match for match in map(COCO_FILE.fullmatch, tree.ending(".json")) if match]
    if not found:
        return {}
    chosen = [match for match in found if match[0] == tree.chosen]
    pictured = [match for match in found if any(match["part"] in name for name in tree.pictures)]
    year = min(match["year"] for match in chosen or pictured or found)
    return {match["part"]: match[0] for match in found if match["year"] == year}


def _read(tree: Tree) -> Iterator[Entry]:
    finder = Finder(tree)
    for part, annotations in sorted(_annotation_files(tree).items()):
        path = tree[annotations]
        split: Split = "train" if part.startswith("train") else "test"
        for file, captions in coco_captions(read_json(path), path):
            name = f"{part}/{file}"
            if leaves_folder(file):
                yield Skipped(file, OUTSIDE)
            elif name in tree:
                yield Example(name, FileSource(tree[name]), captions, split)
            elif found := finder.anywhere(name) or finder.anywhere(file):
                yield Example(name, FileSource(tree[found[0]]), captions, split)
            else:
                yield missing(name)


READER = Reader(
    format="coco",
    recognises=lambda tree: bool(_annotation_files(tree)),
    read=_read,
    credit=credits.COCO,
)
