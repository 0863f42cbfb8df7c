"""img2dataset's folders: `00000/000000000.jpg`, with a `.txt` caption and a `.json` record."""

import re
from collections.abc import Iterator
from dataclasses import replace

from diptych.config import DataOptions
from diptych.data.formats.text import CaptionError, caption_bytes
from diptych.data.readers import sidecar
from diptych.data.readers.reader import Entry, Reader, Uncaptioned
from diptych.data.readers.records import record_captions
from diptych.data.tree import Tree, stem

_PICTURE = re.compile(r"(?:.*/)?\d+/\d+\.\w+")


def _recognises(tree: Tree) -> bool:
    return any(_PICTURE.fullmatch(name) and f"{stem(name)}.json" in tree for name in tree.pictures)


def _read(tree: Tree, options: DataOptions) -> Iterator[Entry]:
    """As sidecar text, with the record's caption for a picture that has no text file."""
    for entry in sidecar.READER.read(tree, options):
        if isinstance(entry, Uncaptioned) and (name := f"{stem(entry.example.name)}.json") in tree:
            example = entry.example
            try:
                entry = replace(example, captions=record_captions(caption_bytes(tree[name])))
            except CaptionError as error:
                entry = Uncaptioned(example, str(error))
        yield entry


READER = Reader(format="img2dataset", recognises=_recognises, read=_read)
