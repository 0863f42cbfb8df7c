"""The decoded pictures of a data set, on disk.

Each set and frame has a folder. In it, `STATE.pixels` holds the raw rows and `STATE.json`, written
last, has their hash and says which pictures failed. STATE is a hash of every picture's name and
stamp, so a changed file leads to other file names, and a command that has the earlier rows mapped
keeps them.
"""

import hashlib
import json
import shutil
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from diptych.data.dataset import Dataset
from diptych.data.frames import Frame
from diptych.data.loading.decoding import decode_all
from diptych.io import files
from diptych.io.locks import LOCK, locked
from diptych.runtime.errors import DataError
from diptych.runtime.progress import track

_VERSION = 2
"""Raise it whenever the same file would decode to other pixels."""


@dataclass(frozen=True)
class Decoded:
    """What the cache holds for one set."""

    pictures: np.ndarray
    """Read-only uint8 (N, rows, columns, channels): the examples in order, less the failures."""

    failures: dict[int, str]
    """The reason, by position among the examples."""

    digest: str
    """A hash of `pictures`."""

    folder: Path
    """Where to keep what follows from `pictures`. It is emptied when they change."""


def decoded(dataset: Dataset, frame: Frame) -> Decoded:
    """Map the decoded pictures of `dataset`, after decoding them if need be."""
    key = files.cache_key(dataset.origin or dataset.name, repr(frame))
    folder = files.cache_folder() / "pictures" / key
    stamps = (f"{example.name} {example.source.stamp()}" for example in dataset.examples)
    index = folder / f"{files.cache_key(*stamps)}-v{_VERSION}.json"
    count = len(dataset.examples)
    if found := _load(index, frame, count):
        return found
    try:
        with locked(folder, f"preparing {dataset.name}"):
            if found := _load(index, frame, count):  # another command has written it meanwhile
                return found
            _clear(folder)
            _write(index, dataset, frame)
            if found := _load(index, frame, count):
                return found
            raise OSError("the files vanished")
    except OSError as error:
        raise DataError(
            f"Cannot write the prepared pictures of {dataset.name} to {folder}: "
            f"{error.strerror or error}. They take {_bytes(count, frame) / 1e6:,.0f} MB. "
            "Make room there, or set DIPTYCH_CACHE to another folder."
        ) from error


def _bytes(count: int, frame: Frame) -> int:
    return count * frame.outer.width * frame.outer.height * frame.channels


def _load(index: Path, frame: Frame, count: int) -> Decoded | None:
    """The cached pictures, or None where they are absent or damaged."""
    try:
        record = json.loads(index.read_bytes())
        failures = {int(position): reason for position, reason in record["failures"].items()}
        shape = (count - len(failures), frame.outer.height, frame.outer.width, frame.channels)
        if files.file_digest(index.with_suffix(".pixels")) != record["digest"]:
            return None
        if not shape[0]:  # an empty file cannot be mapped
            return Decoded(np.empty(shape, np.uint8), failures, record["digest"], index.parent)
        rows = np.memmap(index.with_suffix(".pixels"), np.uint8, mode="r").reshape(shape)
        return Decoded(rows, failures, record["digest"], index.parent)
    except OSError, ValueError, KeyError, TypeError:
        return None


def _clear(folder: Path) -> None:
    """Remove earlier states of the set, and whatever a killed command left."""
    for path in folder.iterdir():
        if path.name != LOCK:
            with suppress(PermissionError):  # Windows keeps a file that is mapped
                path.unlink()


def _write(index: Path, dataset: Dataset, frame: Frame) -> None:
    """Append row after row: unlike a write to a map, that fails cleanly on a full disk."""
    count = len(dataset.examples)
    if shutil.disk_usage(index.parent).free < _bytes(count, frame):
        raise OSError("not enough space")
    results = decode_all((example.source for example in dataset.examples), frame)
    digest, failures = hashlib.sha256(), {}
    with files.atomic(index.with_suffix(".pixels")) as partial, partial.open("wb") as file:
        for position, result in enumerate(track(results, "Preparing pictures", count)):
            if isinstance(result, str):
                failures[position] = result
            else:
                row = result.tobytes()
                digest.update(row)
                file.write(row)
    files.write_json(index, {"digest": digest.hexdigest(), "failures": failures})
