"""Files that are whole or absent, folders that one command uses at a time, and the cache."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import platformdirs

PARTIAL = ".partial"
"""The ending of a file that is still being written."""


def cache_folder() -> Path:
    """Where everything that can be made again is kept. `DIPTYCH_CACHE` moves it."""
    return Path(os.environ.get("DIPTYCH_CACHE") or platformdirs.user_cache_dir("diptych"))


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
        partial.replace(path)
    except OSError as error:
        if error.filename in (None, str(partial)):
            error.filename, error.filename2 = str(path), None
        raise
    finally:
        partial.unlink(missing_ok=True)


def write_bytes(path: Path, content: bytes) -> None:
    """Replace `path` with `content`, atomically."""
    with atomic(path) as partial:
        partial.write_bytes(content)


def write_json(path: Path, document: Any) -> None:
    """Replace `path` with a JSON document, atomically."""
    write_bytes(path, (json.dumps(document, indent=2) + "\n").encode())


def remove_partials(folder: Path) -> None:
    """Delete what killed writers left in a folder that no other command is writing to."""
    for partial in folder.glob(f".*{PARTIAL}"):
        partial.unlink()
