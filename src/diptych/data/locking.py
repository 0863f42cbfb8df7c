"""One command at a time in a folder that is being filled. The others wait for its result."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from diptych.progress import say

LOCK = ".lock"


@contextmanager
def locked(folder: Path, work: str) -> Iterator[None]:
    """Create `folder` and hold its lock. The system frees the lock of a killed command."""
    folder.mkdir(parents=True, exist_ok=True)
    lock = FileLock(folder / LOCK)
    try:
        lock.acquire(timeout=1)
    except Timeout:
        say(f"Waiting for another command that is {work}.")
        lock.acquire()
    try:
        yield
    finally:
        lock.release()
