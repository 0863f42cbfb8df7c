"""Which pictures get a made-up caption, and what their names give it. `prepare` adds colours."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple, TypeGuard

from diptych.data.captions.names import file_words, folder_words, may_be_class
from diptych.data.captions.phrases import joined
from diptych.data.captions.results import SHEET, as_result
from diptych.data.dataset import Example, Skipped
from diptych.data.readers.folders import kohya_classes, names_and_splits
from diptych.data.readers.reader import EMPTY_CAPTION, Entry, Uncaptioned, with_captions
from diptych.data.readers.sidecar import captions_in_files, sidecars
from diptych.data.sources import FileSource
from diptych.data.splits import FolderPath, folder_path
from diptych.data.tree import Tree

NEARLY_ALL = 0.9
"""If this share of a set has captions, the rest were overlooked, and are skipped."""

_NO_TEST = "held out, but with no caption and no name to make one from"
_NO_PROMPT = "no caption; write one in a .txt file of the same name"


class Folder(NamedTuple):
    """What a folder's path says about the pictures in it."""

    words: tuple[str, ...]
    """Of each name that has any, the innermost first."""

    label: str | None


def completed(entries: Iterable[Entry], tree: Tree, by_class: bool, always: bool) -> list[Entry]:
    """`entries`, with prompts and made-up captions where nobody wrote one, and with classes.

    `by_class` says that their captions are only the names of their folders. With `always`, a set
    that is nearly all captioned is completed too.
    """
    texts = sidecars(tree)
    found = [_looked_into(entry, tree, texts, by_class) for entry in entries]
    pictures = {i: e for i, entry in enumerate(found) if (e := _example(entry))}
    if not pictures:  # then the sheets are why
        return [Skipped(e.path, SHEET) if _is_sheet(e) else e for e in found]
    folders = folders_of([example.name for example in pictures.values()], tree)
    if all(e.label is None and isinstance(e.source, FileSource) for e in pictures.values()):
        for i, example in pictures.items():
            if label := folders[folder_path(example.name)].label:
                pictures[i] = replace(example, label=label)
    absent = [i for i, example in pictures.items() if not example.captions]
    if always or len(pictures) - len(absent) < NEARLY_ALL * len(pictures):
        for i, own in zip(absent, file_words([pictures[i].name for i in absent]), strict=True):
            words = joined([own, *folders[folder_path(pictures[i].name)].words])
            pictures[i] = replace(pictures[i], captions=(words,) * bool(words), made_from=words)

    # Colours alone would be no fair test of a model that learns from words.
    training = [bool(e.captions) for e in pictures.values() if e.split == "train"]
    worded = bool(training) and sum(training) >= NEARLY_ALL * len(training)
    for i, example in pictures.items():
        if example.made_from == "" and example.split == "test" and worded:
            found[i] = Uncaptioned(replace(example, made_from=None), _NO_TEST, expected=True)
        elif example.captions or example.made_from is not None:
            found[i] = example
    return found


def folders_of(names: Sequence[str], tree: Tree | None = None) -> dict[FolderPath, Folder]:
    """The folders of these pictures. The innermost name that says something is the class."""
    paths = {path: own for path, (own, _) in names_and_splits(names).items()}
    kohya = kohya_classes(tree) if tree else {}
    innermost = {own[-1] for own in paths.values() if own}
    among_classes = len(innermost) > 1 and (
        2 * sum(bool(folder_words(name)) for name in innermost) >= len(innermost)
        or all(len(name) == 1 for name in innermost)
    )
    folders = {}
    for path, own in paths.items():
        own = [*own[:-1], kohya[path]] if path in kohya else own
        named = [(name, words) for name in reversed(own) if (words := folder_words(name))]
        if own and not folder_words(own[-1]):
            alone = len(own) == 1 and len(innermost) > 1
            if (among_classes and may_be_class(own[-1]) and not own[-1].isdigit()) or (
                alone and re.fullmatch(r"\d\d?|[1-9]\d\d", own[-1])
            ):
                named.insert(0, (own[-1], own[-1]))
        folders[path] = Folder(tuple(words for _, words in named), named[0][0] if named else None)
    if kohya or len({folder.label for folder in folders.values()} - {None}) > 1:
        return folders
    return {path: Folder(folder.words, None) for path, folder in folders.items()}


def _looked_into(entry: Entry, tree: Tree, texts: dict[str, list[str]], by_class: bool) -> Entry:
    """A picture that its layout gives no caption may have one among `texts`, or carry one."""
    if isinstance(entry, Example) and by_class:
        entry = Uncaptioned(replace(entry, captions=(), label=None), _NO_PROMPT, absent=True)
    elif isinstance(entry, Example) and not entry.captions:
        entry = Uncaptioned(entry, EMPTY_CAPTION, absent=True)
    if not (isinstance(entry, Uncaptioned) and entry.absent):
        return entry
    beside = with_captions(
        entry.example, partial(captions_in_files, texts.get(entry.example.name, []))
    )
    if isinstance(beside, Example) and beside.captions:
        return beside
    result = as_result(entry.example, tree)
    return result if isinstance(result, Skipped) or result.captions else entry


def _example(entry: Entry) -> Example | None:
    """The picture, if it has a caption or may be given one."""
    if isinstance(entry, Uncaptioned):
        return entry.example if entry.absent else None
    return entry if isinstance(entry, Example) else None


def _is_sheet(entry: Entry) -> TypeGuard[Skipped]:
    return isinstance(entry, Skipped) and entry.reason == SHEET
