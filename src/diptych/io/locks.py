"""One command at a time in a folder. The system frees the lock of a killed command."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from diptych.io.files import RUN_LOCK
from diptych.runtime.errors import RunError
from diptych.runtime.progress import say

LOCK = ".lock"


def locked(folder: Path, work: str) -> AbstractContextManager[None]:
    """For a folder that is being filled: other commands wait for the result."""
    return _holding(folder / LOCK, lambda: say(f"Waiting for another command that is {work}."))


def exclusive(folder: Path) -> AbstractContextManager[None]:
    """For a run or a study: other commands are refused."""

    def refuse() -> None:
        raise RunError(
            f"Another command is training in {folder}. Wait for it, or give another --out."
        ) from None

    return _holding(folder / RUN_LOCK, refuse)


@contextmanager
def _holding(path: Path, if_taken: Callable[[], None]) -> Iterator[None]:
    path.parent.mkdir(parents=True, exist_ok=True)
    lock = FileLock(path)
    try:
        lock.acquire(timeout=1)
    except Timeout:
        if_taken()
        lock.acquire()
    try:
        yield
    finally:
        lock.release()
