"""Pictures with their captions in a text file beside each: `cat.jpg` and `cat.txt`."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

from diptych.config import DataOptions
from diptych.data.dataset import Example, Skipped
from diptych.data.formats.text import BoxesError, CaptionError, caption_bytes, read_captions
from diptych.data.readers import folders, unmatched
from diptych.data.readers.reader import Entry, Reader, Uncaptioned, first_captions
from diptych.data.readers.records import rejoined
from diptych.data.sources import FileSource
from diptych.data.splits import FolderSplits, folder_path
from diptych.data.tree import Tree, stem
from diptych.io.images import is_picture
from diptych.runtime.progress import say

_FILES_PROBED = 50


def sidecars(tree: Tree) -> dict[str, list[str]]:
    """The paths of the text files of each picture that has any, the likeliest first."""
    texts: dict[str, list[str]] = {}
    for name in tree.ending(".txt")[::-1] + tree.ending(".caption")[::-1]:
        texts.setdefault(stem(name), []).append(tree[name])
    pairs = ((name, texts.get(name, []) + texts.get(stem(name), [])) for name in tree.pictures)
    return {picture: paths for picture, paths in pairs if paths} if texts else {}


def _unclaimed(tree: Tree) -> dict[str, list[str]]:
    return unmatched.unclaimed(tree.files, {*tree.pictures, *map(stem, tree.pictures)})


def _captions(paths: Sequence[str]) -> tuple[str, ...]:
    return first_captions(partial(read_captions, path) for path in paths)


def _read(tree: Tree, options: DataOptions) -> Iterator[Entry]:
    texts = sidecars(tree)
    for text, names in _unclaimed(tree).items():
        texts |= {name: [tree[text]] for name in names}
        if not names:
            yield Skipped(text, unmatched.NO_PICTURE, expected=True)
    names = sorted({*tree.pictures, *texts})
    splits = FolderSplits(names)
    kohya = folders.kohya_classes(tree) if len(texts) < len(names) else {}
    by_folder = []
    for name in names:
        example = Example(name, FileSource(tree[name]), split=splits.of(name) or "train")
        if name in texts:
            try:
                captions = _captions(texts[name])
                if len(captions) > 1 and (record := tree.files.get(f"{stem(name)}.json")):
                    captions = rejoined(captions, partial(caption_bytes, record))
                yield replace(example, captions=captions)
            except CaptionError as error:
                yield Uncaptioned(example, str(error))
        elif label := kohya.get(folder_path(name)):
            by_folder.append(label)
            yield replace(example, captions=folders.class_captions(label))
        else:
            yield Uncaptioned(example, "no caption; write one in a .txt file of the same name")
    if by_folder:
        say(
            f"No caption file for {len(by_folder):,} of the pictures; "
            f"using the name of their folder, such as {by_folder[0]!r}."
        )


def _are_captions(paths: Sequence[str]) -> bool:
    """Whether text files are meant as captions, which boxes and empty files are not."""
    try:
        return bool(_captions(paths))
    except CaptionError as error:
        return not isinstance(error, BoxesError)


def _captions_most(tree: Tree) -> bool:
    texts = list(sidecars(tree).values())
    if 2 * len(texts) <= len(tree.pictures):
        return False
    probed = texts[:: max(1, len(texts) // _FILES_PROBED)]
    return 2 * sum(map(_are_captions, probed)) >= len(probed)


def _captions_any(tree: Tree) -> bool:
    candidates = (tree[name] for names in _unclaimed(tree).values() for name in names)
    return any(map(_are_captions, sidecars(tree).values())) or any(map(is_picture, candidates))


READER = Reader(format="sidecar", recognises=_captions_most, read=_read)

SPARSE = replace(READER, recognises=_captions_any)
"""For a folder with only a few caption files, which must not hide a table that covers it all."""

UNUSABLE = replace(READER, recognises=lambda tree: bool(sidecars(tree)))
"""For a folder with nothing but boxes or empty files, so that the error can say so."""
