"""WebDataset tars, read where they lie: nothing is ever extracted."""

import io
import posixpath
import tarfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import IO

import numpy as np

from diptych.data.dataset import Example, Skipped, Split
from diptych.data.formats.text import (
    BoxesError,
    CaptionError,
    parse_captions,
    read_text,
    reading,
    real_captions,
)
from diptych.data.frames import Frame
from diptych.data.readers import sidecar
from diptych.data.readers.finder import NO_PICTURE, unpaired_captions
from diptych.data.readers.folders import class_captions
from diptych.data.readers.reader import OUTSIDE, Entry, Reader, Uncaptioned, first_captions
from diptych.data.readers.records import joined_if_one_caption, record_captions
from diptych.data.sources import Source, file_stamp
from diptych.data.splits import FolderSplits, split_in_file_name, split_of
from diptych.data.tree import Tree, is_litter, leaves_folder, portable, stem
from diptych.io.images import SUFFIXES
from diptych.runtime.limits import CAPTION_FILE_BYTES
from diptych.runtime.progress import say

_MAX_PREVIEWS = 9
"""With more loose pictures than this, a tar beside them is taken for a backup."""

_CAPTION_SUFFIXES = (".txt", ".caption", ".json", ".text", ".prompt", ".cls")
"""Of the members that describe a picture. The first that holds a caption gives it."""


@dataclass(frozen=True, slots=True)
class _Member(Source):
    tar: str
    tar_stamp: str
    offset: int
    size: int

    def stamp(self) -> str:
        return f"{self.tar_stamp} {self.offset}"

    def pixels(self, frame: Frame) -> np.ndarray:
        with reading(self.tar), Path(self.tar).open("rb") as file:
            file.seek(self.offset)
            return frame.decode(io.BytesIO(file.read(self.size)))


def _shards(tree: Tree) -> list[str]:
    tars = tree.ending(".tar")
    if tree.chosen in tars:
        return [tree.chosen]
    return [] if len(tree.pictures) > _MAX_PREVIEWS or sidecar.sidecars(tree) else tars


def _read(tree: Tree) -> Iterator[Entry]:
    shards = _shards(tree)
    splits, classes = FolderSplits(shards), _class_names(tree)
    by_class = []
    for shard in shards:
        with reading(tree[shard]), Path(tree[shard]).open("rb") as file:
            members, faults = _list(shard, file)
            yield from faults
            for entry in _samples(shard, tree[shard], file, members, splits.of(shard)):
                if isinstance(entry, Example) and entry.label and not entry.captions:
                    by_class.append(classes.get(entry.label, entry.label))
                    entry = replace(entry, captions=class_captions(by_class[-1]))
                yield entry
    if by_class:
        say(
            f"No caption for {len(by_class):,} of the pictures; using their class, such as "
            f"{by_class[0]!r}. A classnames.txt beside the tars names the classes, from 0."
        )


def _class_names(tree: Tree) -> dict[str, str]:
    files = tree.named("classnames.txt")
    lines = read_text(tree[files[0]]).splitlines() if files else []
    return {str(number): name for number, name in enumerate(lines)}


def _list(shard: str, file: IO[bytes]) -> tuple[dict[str, tarfile.TarInfo], list[Skipped]]:
    """The plain files in a tar by name, as far as it is sound. A later one replaces an earlier."""
    members, faults = {}, []
    try:
        with tarfile.open(fileobj=file, mode="r:") as tar:
            for member in tar:
                name = portable(posixpath.normpath(member.name))
                if leaves_folder(member.name) or member.issym() or member.islnk():
                    if name.lower().endswith(SUFFIXES):
                        reason = OUTSIDE if member.isfile() else "a link; pack the picture itself"
                        faults.append(Skipped(f"{shard}/{member.name}", reason))
                elif member.isfile() and not any(map(is_litter, name.split("/"))):
                    members[name] = member
            file.seek(tar.offset)
            if file.read(tarfile.BLOCKSIZE) != bytes(tarfile.BLOCKSIZE):
                raise tarfile.ReadError("no end mark")
    except tarfile.TarError, ValueError, OverflowError, MemoryError:
        faults.append(
            Skipped(shard, "cut short, compressed or damaged; copy it again as plain tar")
        )
    return members, faults


def _samples(
    shard: str, path: str, file: IO[bytes], members: dict[str, tarfile.TarInfo], split: Split | None
) -> Iterator[Entry]:
    stamp, size = file_stamp(path), file.seek(0, 2)
    whole = {name: m for name, m in members.items() if 0 <= m.size <= size - m.offset_data}
    by_ending = {stem(name) + name[len(stem(name)) :].lower(): m for name, m in whole.items()}
    pictures = [name for name in whole if name.lower().endswith(SUFFIXES)]
    paired = {*pictures, *map(stem, pictures), *map(_key, pictures)}
    for caption, names in unpaired_captions(whole, paired).items():
        pictures += names
        if not names:
            yield Skipped(f"{shard}/{caption}", NO_PICTURE, expected=True)
    stems = set(map(stem, pictures))
    named, inside = split_in_file_name(shard), FolderSplits(pictures)
    for name in pictures:
        member, key = whole[name], _key(name)
        bases = dict.fromkeys((name, stem(name)) if key in stems else (name, stem(name), key))
        texts = [
            (ending, partial(_content, file, by_ending[base + ending]))
            for base in bases
            for ending in _CAPTION_SUFFIXES
            if base + ending in by_ending
        ]
        if not texts and key != stem(name) and key in stems:
            reason = "an extra part of a sample, such as a mask"
            yield Skipped(f"{shard}/{name}", reason, expected=True)
            continue
        example = Example(
            f"{shard}/{name}",
            _Member(path, stamp, member.offset_data, member.size),
            split=named or split_of(f"{shard}/{name}") or split or inside.of(name) or "train",
        )
        try:
            yield _with_annotations(example, texts)
        except CaptionError as error:
            absent = not texts or isinstance(error, BoxesError)
            yield Uncaptioned(example, str(error), absent=absent)


def _content(file: IO[bytes], member: tarfile.TarInfo) -> bytes:
    file.seek(member.offset_data)
    return file.read(min(member.size, CAPTION_FILE_BYTES + 1))


def _with_annotations(
    example: Example, texts: Sequence[tuple[str, Callable[[], bytes]]]
) -> Example:
    """`example` with the captions and the class in its members, each given with its ending."""
    if not texts:
        raise CaptionError("no caption; pack a .txt file of the same name with it")
    members = dict(reversed(texts))

    def captions(ending: str, read: Callable[[], bytes]) -> tuple[str, ...]:
        if ending == ".json":
            return record_captions(read)
        return joined_if_one_caption(parse_captions(read()), members.get(".json"))

    found = first_captions(partial(captions, *text) for text in texts if text[0] != ".cls")
    label = members[".cls"]().decode("utf-8-sig", "replace") if ".cls" in members else ""
    return replace(example, captions=found, label="".join(real_captions([label])) or None)


def _key(name: str) -> str:
    """A name up to the first dot of its last part, on which the files of one sample agree."""
    folder, base = posixpath.split(name)
    return posixpath.join(folder, base.partition(".")[0])


READER = Reader(format="webdataset", recognises=lambda tree: bool(_shards(tree)), read=_read)
