"""Pictures with their captions in a text file beside each: `cat.jpg` and `cat.txt`."""

from collections.abc import Iterator
from dataclasses import replace

from diptych.data.dataset import Example, Skipped
from diptych.data.files.text import CaptionError, read_captions
from diptych.data.options import DataOptions
from diptych.data.readers import strays
from diptych.data.readers.reader import Entry, Reader, Uncaptioned
from diptych.data.sources import FileSource
from diptych.data.splits import split_of
from diptych.data.tree import Tree, stem
from diptych.pictures import is_picture


def sidecars(tree: Tree) -> dict[str, str]:
    """The caption file of each picture that has one."""
    texts = {stem(name): name for name in tree.ending(".caption") + tree.ending(".txt")}
    pairs = ((name, texts.get(name) or texts.get(stem(name))) for name in tree.pictures)
    return {picture: text for picture, text in pairs if text}


def _unclaimed(tree: Tree) -> dict[str, list[str]]:
    return strays.unclaimed(tree.files, {*tree.pictures, *map(stem, tree.pictures)})


def _read(tree: Tree, options: DataOptions) -> Iterator[Entry]:
    texts = sidecars(tree)
    for text, names in _unclaimed(tree).items():
        texts |= dict.fromkeys(names, text)
        if not names:
            yield Skipped(text, strays.NO_PICTURE, expected=True)
    for name in sorted({*tree.pictures, *texts}):
        example = Example(name, FileSource(tree[name]), split=split_of(name))
        if name not in texts:
            yield Uncaptioned(example, "no caption; write one in a .txt file of the same name")
            continue
        try:
            yield replace(example, captions=read_captions(tree[texts[name]]))
        except CaptionError as error:
            yield Uncaptioned(example, str(error))


def _captions_most(tree: Tree) -> bool:
    return 2 * len(sidecars(tree)) > len(tree.pictures)


def _captions_any(tree: Tree) -> bool:
    candidates = (tree[name] for names in _unclaimed(tree).values() for name in names)
    return bool(sidecars(tree)) or any(map(is_picture, candidates))


READER = Reader(format="sidecar", recognises=_captions_most, read=_read)

SPARSE = replace(READER, recognises=_captions_any)
"""For a folder with only a few caption files, which must not hide a table that covers it all."""
