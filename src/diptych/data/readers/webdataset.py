"""WebDataset tars, read where they lie: nothing is ever extracted."""

import posixpath
import tarfile
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import IO

import numpy as np

from diptych.data.dataset import Example, Skipped
from diptych.data.files.text import CaptionError, parse_captions, reading
from diptych.data.options import DataOptions
from diptych.data.readers import sidecar, strays
from diptych.data.readers.img2dataset import record_captions
from diptych.data.readers.reader import OUTSIDE, Entry, Reader, Uncaptioned
from diptych.data.sources import BytesSource, Frame, Source, file_stamp
from diptych.data.splits import split_in_file_name, split_of
from diptych.data.tree import Tree, is_litter, leaves_folder, portable, stem
from diptych.limits import CAPTION_FILE_BYTES
from diptych.pictures import SUFFIXES

_MOST_PREVIEWS = 9
"""With more loose pictures than this, a tar beside them is taken for a backup."""

_PARSERS = {".txt": parse_captions, ".caption": parse_captions, ".json": record_captions}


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
            return BytesSource(file.read(self.size)).pixels(frame)


def _shards(tree: Tree) -> list[str]:
    tars = tree.ending(".tar")
    if tree.chosen in tars:
        return [tree.chosen]
    return [] if len(tree.pictures) > _MOST_PREVIEWS or sidecar.sidecars(tree) else tars


def _read(tree: Tree, options: DataOptions) -> Iterator[Entry]:
    for shard in _shards(tree):
        with reading(tree[shard]), Path(tree[shard]).open("rb") as file:
            members, faults = _list(shard, file)
            yield from faults
            yield from _samples(shard, tree[shard], file, members)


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
    shard: str, path: str, file: IO[bytes], members: dict[str, tarfile.TarInfo]
) -> Iterator[Entry]:
    stamp, size = file_stamp(path), file.seek(0, 2)
    whole = {name: m for name, m in members.items() if 0 <= m.size <= size - m.offset_data}
    by_ending = {stem(name) + name[len(stem(name)) :].lower(): m for name, m in whole.items()}
    pictures = [name for name in whole if name.lower().endswith(SUFFIXES)]
    claimed = {*pictures, *map(stem, pictures), *map(_key, pictures)}
    for caption, names in strays.unclaimed(whole, claimed).items():
        pictures += names
        if not names:
            yield Skipped(f"{shard}/{caption}", strays.NO_PICTURE, expected=True)
    stems = set(map(stem, pictures))
    for name in pictures:
        member, key = whole[name], _key(name)
        texts = [
            (by_ending[base + suffix], parse)
            for base in (name, stem(name), key)
            for suffix, parse in _PARSERS.items()
            if base + suffix in by_ending and (base in (name, stem(name)) or key not in stems)
        ]
        if not texts and key != stem(name) and key in stems:
            reason = "an extra part of a sample, such as a mask"
            yield Skipped(f"{shard}/{name}", reason, expected=True)
            continue
        example = Example(
            f"{shard}/{name}",
            _Member(path, stamp, member.offset_data, member.size),
            split=split_in_file_name(shard) or split_of(f"{shard}/{name}"),
        )
        try:
            if not texts:
                raise CaptionError("no caption; pack a .txt file of the same name with it")
            text, parse = texts[0]
            file.seek(text.offset_data)
            captions = parse(file.read(min(text.size, CAPTION_FILE_BYTES + 1)))
            yield replace(example, captions=captions)
        except CaptionError as error:
            yield Uncaptioned(example, str(error))


def _key(name: str) -> str:
    """A name up to the first dot of its last part, on which the files of one sample agree."""
    folder, base = posixpath.split(name)
    return posixpath.join(folder, base.partition(".")[0])


READER = Reader(format="webdataset", recognises=lambda tree: bool(_shards(tree)), read=_read)
