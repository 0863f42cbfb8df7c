"""Pictures with their captions in a text file beside each: `cat.jpg` and `cat.txt`."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial

from diptych.data.dataset import Example, Skipped
from diptych.data.formats.text import BoxesError, CaptionError, caption_bytes, read_captions
from diptych.data.readers import folders
from diptych.data.readers.finder import NO_PICTURE, unpaired_captions
from diptych.data.readers.reader import Entry, Reader, Uncaptioned, first_captions, with_captions
from diptych.data.readers.records import joined_if_one_caption, record_captions
from diptych.data.sources import FileSource
from diptych.data.splits import FolderSplits, folder_path
from diptych.data.tree import Tree, stem
from diptych.io.images import is_picture
from diptych.runtime.progress import say

_FILES_PROBED = 50
_IMG2DATASET_NAME = re.compile(r"(?:.*/)?\d+/\d+\.\w+")


def sidecars(tree: Tree) -> dict[str, list[str]]:
    """The paths of the text files of each picture that has any, the likeliest first."""
    texts: dict[str, list[str]] = {}
    for name in tree.ending(".txt")[::-1] + tree.ending(".caption")[::-1]:
        texts.setdefault(stem(name), []).append(tree[name])
    pairs = ((name, texts.get(name, []) + texts.get(stem(name), [])) for name in tree.pictures)
    return {picture: paths for picture, paths in pairs if paths} if texts else {}


def _loose_captions(tree: Tree) -> dict[str, list[str]]:
    return unpaired_captions(tree.files, {*tree.pictures, *map(stem, tree.pictures)})


def _record(tree: Tree, picture: str) -> Callable[[], bytes] | None:
    """A call that reads the JSON record beside a picture, if it has one."""
    path = tree.files.get(f"{stem(picture)}.json")
    return partial(caption_bytes, path) if path else None


def captions_in_files(paths: Sequence[str]) -> tuple[str, ...]:
    return first_captions(partial(read_captions, path) for path in paths)


def _captions_of(tree: Tree, picture: str, paths: Sequence[str]) -> tuple[str, ...]:
    lines = captions_in_files(paths)
    return joined_if_one_caption(lines, _record(tree, picture)) if len(lines) > 1 else lines


def _read(tree: Tree) -> Iterator[Entry]:
    texts = sidecars(tree)
    for text, names in _loose_captions(tree).items():
        texts |= {name: [tree[text]] for name in names}
        if not names:
            yield Skipped(text, NO_PICTURE, expected=True)
    names = sorted({*tree.pictures, *texts})
    splits = FolderSplits(names)
    kohya = folders.kohya_classes(tree) if len(texts) < len(names) else {}
    by_folder = []
    for name in names:
        example = Example(name, FileSource(tree[name]), split=splits.of(name) or "train")
        if name in texts:
            yield with_captions(example, partial(_captions_of, tree, name, texts[name]))
        elif label := kohya.get(folder_path(name)):
            by_folder.append(label)
            yield replace(example, captions=folders.class_captions(label))
        else:
            reason = "no caption; write one in a .txt file of the same name"
            yield Uncaptioned(example, reason, absent=True)
    if by_folder:
        say(
            f"No caption file for {len(by_folder):,} of the pictures; "
            f"using the name of their folder, such as {by_folder[0]!r}."
        )


def _read_img2dataset(tree: Tree) -> Iterator[Entry]:
    """The same, with the record's caption for a picture that has no usable text file."""
    for entry in _read(tree):
        if isinstance(entry, Uncaptioned) and (record := _record(tree, entry.example.name)):
            entry = with_captions(entry.example, partial(record_captions, record))
        yield entry


def _is_img2dataset(tree: Tree) -> bool:
    return any(_IMG2DATASET_NAME.fullmatch(name) and _record(tree, name) for name in tree.pictures)


def _are_captions(paths: Sequence[str]) -> bool:
    """Whether text files are meant as captions, which boxes and empty files are not."""
    try:
        return bool(captions_in_files(paths))
    except CaptionError as error:
        return not isinstance(error, BoxesError)


def _captions_most(tree: Tree) -> bool:
    texts = list(sidecars(tree).values())
    if 2 * len(texts) <= len(tree.pictures):
        return False
    probed = texts[:: max(1, len(texts) // _FILES_PROBED)]
    return 2 * sum(map(_are_captions, probed)) >= len(probed)


def _captions_any(tree: Tree) -> bool:
    candidates = (tree[name] for names in _loose_captions(tree).values() for name in names)
    return any(map(_are_captions, sidecars(tree).values())) or any(map(is_picture, candidates))


READER = Reader(format="sidecar", recognises=_captions_most, read=_read)

IMG2DATASET = Reader(format="img2dataset", recognises=_is_img2dataset, read=_read_img2dataset)
"""For `00000/000000000.jpg`, with a `.txt` caption and a `.json` record."""

SPARSE = replace(READER, recognises=_captions_any)
"""For a folder with only a few caption files, which must not hide a table that covers it all."""

UNUSABLE = replace(READER, recognises=lambda tree: bool(sidecars(tree)))
"""For a folder with nothing but boxes or empty files, so that the error can say so."""
