"""Files that are whole or absent, folders that are free to use, and the cache."""

import hashlib
import json
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import platformdirs

from diptych.runtime.errors import OccupiedError, RunError

PARTIAL = ".partial"
"""The ending of a file that is still being written."""


LITTER = {"__macosx", "@eadir", "$recycle.bin", "lost+found", "thumbs.db", "desktop.ini"}
"""What systems and file browsers leave in folders, in lower case."""

RUN_LOCK = ".diptych.lock"

_RENAME_PAUSES = (0.01, 0.05, 0.2, 0.5, 1, 2, 4)  # seconds


def cache_folder() -> Path:
    """Where everything that can be made again is kept. `DIPTYCH_CACHE` moves it."""
    return Path(os.environ.get("DIPTYCH_CACHE") or platformdirs.user_cache_dir("diptych"))


def cache_key(*parts: object) -> str:
    """A file name for what `parts` describe."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:32]


@contextmanager
def atomic(path: Path, durable: bool = True) -> Iterator[Path]:
    """Yield a temporary path that takes the place of `path` once the block succeeds.

    A `durable` file also outlasts a power cut, at the cost of waiting for the disk.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.{os.getpid()}{PARTIAL}")
    try:
        yield partial
        if durable:
            with partial.open("rb+") as file:
                os.fsync(file.fileno())
        _rename(partial, path)
    except OSError as error:
        if error.filename in (None, str(partial)):
            error.filename, error.filename2 = str(path), None
        raise
    finally:
        partial.unlink(missing_ok=True)


def _rename(partial: Path, path: Path) -> None:
    """Windows refuses while a reader has `path` open, as the studio or a virus scanner may."""
    for pause in _RENAME_PAUSES:
        try:
            partial.replace(path)
            return
        except PermissionError:
            time.sleep(pause)
    partial.replace(path)


def file_digest(path: Path, kind: str = "sha256") -> str:
    """The hash of a file's content, in hexadecimal."""
    with path.open("rb") as file:
        digest = hashlib.file_digest(file, lambda: hashlib.new(kind, usedforsecurity=False))
    return digest.hexdigest()


def write_bytes(path: Path, content: bytes) -> None:
    """Replace `path` with `content`, atomically."""
    with atomic(path) as partial:
        partial.write_bytes(content)


def write_json(path: Path, document: Any) -> None:
    """Replace `path` with a JSON document, atomically."""
    write_bytes(path, (json.dumps(document, indent=2) + "\n").encode())


def require_empty(folder: Path, kind: str, manifest: Path) -> None:
    """Refuse to make a `kind` of folder out of one that holds anything.

    Litter does not count, nor what a command left that was killed before it wrote `manifest`.
    """
    if folder.exists() and not folder.is_dir():
        raise RunError(f"{folder} is a file. Give --out a new folder.")
    for entry in folder.glob("*"):
        left = entry.match(f".{manifest.name}.*{PARTIAL}")
        if not left and entry.name.lower() not in {*LITTER, RUN_LOCK, ".ds_store"}:
            raise RunError(
                f"{folder} is not a Diptych {kind}, and is not empty, so it is left as it is. "
                "Give --out a new folder."
            )


def check_replaceable(path: Path, signature: str, signed: Path | None = None) -> None:
    """Refuse to write over `path` unless it holds `signature`, or the file `signed` does."""
    signed = signed or path
    if path.exists() and not (signed.is_file() and signature.encode() in signed.read_bytes()):
        raise OccupiedError(path)


def remove_partials(folder: Path) -> None:
    """Delete what killed writers left in a folder that no other command is writing to."""
    for partial in folder.glob(f".*{PARTIAL}"):
        partial.unlink()
