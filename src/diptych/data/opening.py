"""From a name or a path to a listed data set."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from diptych import pictures
from diptych.data import garden
from diptych.data.dataset import Dataset, Example, Skipped, require_mostly_usable
from diptych.data.files.text import tidy
from diptych.data.options import DataOptions
from diptych.data.readers import folders, oxford, sidecar
from diptych.data.readers.reader import Entry, Uncaptioned
from diptych.data.sources import FileSource
from diptych.data.splits import with_held_out
from diptych.data.tree import Tree, portable
from diptych.errors import DataError
from diptych.limits import TEXT_CHARACTERS
from diptych.progress import track

READERS = (oxford.READER, sidecar.READER, folders.CLASSES, folders.PLAIN)
"""The first that recognises a folder reads it, so the particular come before the general."""

_DEFAULTS = DataOptions()


def open_dataset(
    data: str | Path, options: DataOptions = _DEFAULTS, *, need_captions: bool = True
) -> Dataset:
    """List a folder, a metadata file or a built-in set, whatever its layout.

    Without `need_captions`, pictures that have none are kept, and a PNG that carries the prompt
    it was drawn from has that as its caption.
    """
    if data == "garden":
        return garden.dataset()
    path = Path(data).expanduser()
    tree = Tree(path)
    reader = next(reader for reader in READERS if reader.recognises(tree))
    entries = track(reader.read(tree, options), "Listing")
    examples, skipped = _sort_out(entries, need_captions)
    require_mostly_usable(str(data), len(examples), skipped)
    return Dataset(
        name=portable(tree.root.resolve().name),
        format=reader.format,
        examples=tuple(with_held_out(examples)),
        skipped=tuple(skipped),
        mirror=reader.mirror,
        credit=reader.credit,
        origin=f"{path.resolve()} {options} {need_captions}",
    )


def _sort_out(entries: Iterable[Entry], need_captions: bool) -> tuple[list[Example], list[Skipped]]:
    examples, skipped = [], []
    for listed in entries:
        entry = _checked(listed) if isinstance(listed, Example) else listed
        if isinstance(entry, Skipped):
            skipped.append(entry)
        elif isinstance(entry, Example):
            examples.append(entry)
        elif need_captions:
            skipped.append(Skipped(entry.example.name, entry.reason))
        else:
            examples.append(_with_prompt(entry.example))
    return examples, skipped


def _checked(example: Example) -> Example | Uncaptioned:
    """The rules on captions that hold for every layout."""
    if not example.captions and example.embeddings is None:
        return Uncaptioned(example, "its caption is empty; write one")
    if any(len(caption) > TEXT_CHARACTERS for caption in example.captions):
        reason = f"a caption is over the limit of {TEXT_CHARACTERS:,} characters; shorten it"
        return Uncaptioned(replace(example, captions=()), reason)
    return example


def _with_prompt(example: Example) -> Example:
    if isinstance(example.source, FileSource) and example.name.lower().endswith(".png"):
        return replace(example, captions=tidy([pictures.png_text(example.source.path, "prompt")]))
    return example
