"""From a name or a path to a listed data set."""

import errno
import os
import stat
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from diptych.config import DataOptions
from diptych.data import credits, garden
from diptych.data.captions.making import completed
from diptych.data.captions.results import as_result
from diptych.data.dataset import Dataset, Example, Skipped, require_mostly_usable
from diptych.data.published import coco, cub, mnist, oxford, reed, stackgan
from diptych.data.readers import folders, sidecar, tables, webdataset
from diptych.data.readers.columns import NO_COLUMN
from diptych.data.readers.reader import EMPTY_CAPTION, Entry, Reader, Uncaptioned
from diptych.data.splits import split_in, with_held_out
from diptych.data.tree import Tree, portable
from diptych.runtime.errors import DataError
from diptych.runtime.limits import TEXT_CHARACTERS
from diptych.runtime.progress import say, track

PUBLISHED = (mnist.READER, stackgan.READER, reed.READER, cub.READER, oxford.READER, coco.READER)
READERS = (
    tables.IMAGEFOLDER,
    *PUBLISHED,
    webdataset.READER,
    sidecar.IMG2DATASET,
    sidecar.READER,
    tables.PARQUET,
    tables.ANY_TABLE,
    sidecar.SPARSE,
    folders.CLASSES,
    sidecar.UNUSABLE,
    folders.PLAIN,
)
"""The first that recognises a folder reads it, so the particular come before the general."""

BUILT_IN = ("garden", "mnist-cb")

_INDEX_SUFFIXES = (*tables.SUFFIXES, ".tar", ".txt", ".mat", ".pickle", "ubyte", "ubyte.gz")
_PACKED_SUFFIXES = (".zip", ".tgz", ".gz", ".bz2", ".xz", ".7z", ".rar")
_SHEET_SUFFIXES = (".xlsx", ".xls", ".ods", ".numbers")


def open_dataset(
    data: str | Path | Dataset,
    options: DataOptions | None = None,
    *,
    need_captions: bool = True,
    rewriting: Path | None = None,
) -> Dataset:
    """List a folder, a metadata file or a built-in set, whatever its layout, unless it is listed.

    Without `need_captions`, no picture is left out for want of one, and a result has its prompt
    whatever `options` say. `rewriting` names a table that is about to be written: it is passed
    over, and every missing caption is made up.
    """
    if isinstance(data, Dataset):
        return data
    options = options or DataOptions()
    if data in BUILT_IN and Path(data).exists():
        say(f"Using the built-in set {data}. For the folder of that name, write ./{data}")
    if data == "garden":
        return garden.dataset()
    path = mnist.local_copy() if data == "mnist-cb" else Path(data).expanduser()
    tree = _tree_of(data, path, options)
    if rewriting:
        tree.forget(rewriting)
    reader, listed = _listed(path, tree)
    if need_captions and not tree.chosen:
        _announce_choice(tree, reader)
    if making := options.captions == "auto" and reader not in PUBLISHED:
        listed = completed(listed, tree, reader is folders.CLASSES, bool(rewriting))
    entries = [_checked(entry) if isinstance(entry, Example) else entry for entry in listed]
    examples, skipped = _partition(entries, need_captions)
    all_captioned = need_captions or not any(isinstance(entry, Uncaptioned) for entry in entries)
    if not need_captions and not making:
        by_class = reader is folders.CLASSES
        results = (as_result(e, tree) if by_class or not e.captions else e for e in examples)
        examples, sheets = _partition(results, need_captions)
        skipped += sheets
    skipped += [Skipped(name, f"cannot be listed ({why})") for name, why in tree.unreadable.items()]
    require_mostly_usable(str(data), len(examples), skipped)
    if need_captions and reader is folders.CLASSES and not making:
        folders.announce_classes(examples)
    credit = credits.by_picture_name(examples[0].name) if reader.credit is None else reader.credit
    return Dataset(
        name="mnist-cb" if reader is mnist.READER else portable(tree.root.resolve().name),
        format=reader.format,
        examples=tuple(with_held_out(examples)),
        skipped=tuple(skipped),
        file=tree.chosen or "",
        published=reader in PUBLISHED,
        mirror=credit in credits.PHOTOGRAPHS,
        credit=credit,
        origin=f"{tree.root.resolve()} {tree.chosen} {options} {all_captioned}",
    )


def _listed(path: Path, tree: Tree) -> tuple[Reader, list[Entry]]:
    """The first reader that fits, with its entries. A stray table of credits or prices does not."""
    for reader in (reader for reader in _candidates(tree) if reader.recognises(tree)):
        entries = list(track(reader.read(tree), "Listing"))
        stray = reader is tables.ANY_TABLE and tree.options.captions == "auto" and not tree.chosen
        reasons = (e.reason for e in entries if isinstance(e, Uncaptioned) and e.fatal)
        if not (stray and next(reasons, "").startswith(NO_COLUMN)):
            return reader, entries
        say(f"Passing over {next(tables.caption_tables(tree))}, which has no column of captions.")
    raise _no_pictures(path, tree)


def _candidates(tree: Tree) -> tuple[Reader, ...]:
    """A shard that is given by name is read whatever else lies around it."""
    chosen = (tree.chosen or "").lower()
    if chosen.endswith(".tar"):
        return (webdataset.READER,)
    if chosen.endswith(".parquet"):
        return (tables.IMAGEFOLDER, tables.PARQUET, tables.ANY_TABLE)
    return (tables.WRITTEN, *READERS) if tree.options.captions == "auto" else READERS


def _announce_choice(tree: Tree, reader: Reader) -> None:
    """Say which captions are used, where there are both text files and a table."""
    if reader is sidecar.READER:
        with suppress(DataError):  # a damaged table is no rival
            if table := next(tables.caption_tables(tree), None):
                say(
                    f"Using the caption files beside the pictures, not {table}. "
                    "To use that table, give it in place of the folder."
                )
    elif reader is tables.WRITTEN and tables.named_metadata(tree):
        say(f"Using the captions in {tables.CAPTIONS_FILE}, not those in the metadata file.")
    elif reader.format in ("imagefolder", "table") and sidecar.SPARSE.recognises(tree):
        say("Using the captions in the table, not the text files beside the pictures.")


def _tree_of(data: str | Path, path: Path, options: DataOptions) -> Tree:
    """The whole data set that `path` is, or is a well-known part of."""
    try:
        if not str(data).strip():
            raise FileNotFoundError(errno.ENOENT, "the path is empty")
        is_folder = stat.S_ISDIR(path.stat().st_mode)
    except (OSError, ValueError) as error:
        raise DataError(
            f"Cannot open the data set {str(data)!r}: {getattr(error, 'strerror', error)}. Give a "
            f"folder of pictures, its metadata file, or a built-in name: {', '.join(BUILT_IN)}. "
            "`diptych data download` fetches oxford102, cub and coco."
        ) from error
    path = Path(os.path.abspath(path))  # noqa: PTH100  (unlike resolve, it keeps links)
    if not is_folder and not path.name.lower().endswith(_INDEX_SUFFIXES):
        raise _not_an_index(path)
    folder = path if is_folder else path.parent
    if _is_part(folder, path):
        folder = folder.parent
    return Tree(folder, None if is_folder else path.relative_to(folder).as_posix(), options)


def _is_part(folder: Path, given: Path) -> bool:
    """Whether `folder` is one that a published layout keeps beside its other parts."""
    if folder.name == "annotations":
        return any(folder.glob("captions_*.json"))
    if folder.name in ("CUB_200_2011", "jpg") and not (folder / "text_c10").exists():
        return (folder.parent / "text_c10").is_dir()
    return given.suffix == ".pickle" and split_in(folder.name) is not None


def _not_an_index(path: Path) -> DataError:
    name = path.name.lower()
    if name.endswith(_PACKED_SUFFIXES):
        step = "Unpack it, and give the folder"
    elif name.endswith(_SHEET_SUFFIXES):
        step = "Save it as 'CSV UTF-8' beside the pictures, and give that file"
    else:
        step = "Give the folder that holds the pictures, or its metadata file"
    return DataError(f"{path} is not a data set that diptych reads. {step}.")


def _no_pictures(path: Path, tree: Tree) -> DataError:
    if tree.unreadable:
        name, reason = next(iter(tree.unreadable.items()))
        return DataError(f"Cannot list {tree.root / name}: {reason}. Make it readable.")
    packed = tree.ending(*_PACKED_SUFFIXES)
    step = (
        f"Unpack {packed[0]} first"
        if packed
        else "Give a folder of JPEG, PNG, WebP, TIFF or HEIC files"
    )
    return DataError(f"There are no pictures in {path}. {step}.")


def _partition(
    entries: Iterable[Entry], need_captions: bool
) -> tuple[list[Example], list[Skipped]]:
    examples, skipped = [], []
    for entry in entries:
        if isinstance(entry, Skipped):
            skipped.append(entry)
        elif isinstance(entry, Example):
            examples.append(entry)
        elif need_captions and entry.fatal:
            raise DataError(entry.reason)
        elif need_captions:
            skipped.append(Skipped(entry.example.name, entry.reason, entry.expected))
        else:
            examples.append(entry.example)
    return examples, skipped


def _checked(example: Example) -> Example | Uncaptioned:
    """The rules on captions that hold for every layout."""
    if not example.captions and example.embeddings is None and example.made_from is None:
        return Uncaptioned(example, EMPTY_CAPTION)
    if any(len(caption) > TEXT_CHARACTERS for caption in example.captions):
        reason = f"a caption is over the limit of {TEXT_CHARACTERS:,} characters; shorten it"
        return Uncaptioned(replace(example, captions=()), reason)
    return example
