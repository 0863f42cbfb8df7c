"""Progress bars and remarks. Both go to stderr, so that stdout holds results alone."""

import sys
from collections.abc import Iterable, Iterator
from typing import Any, TypeVar

from tqdm import tqdm

T = TypeVar("T")


def say(text: str) -> None:
    """Print a remark without tearing a bar that is being drawn."""
    tqdm.write(text, file=sys.stderr)


def bar(label: str, total: float | None, **options: Any) -> tqdm:
    """A bar with the time left, which stays hidden for work that ends within a second."""
    interval = 0.2 if sys.stderr.isatty() else 5
    return tqdm(
        desc=label, total=total, delay=1, mininterval=interval, dynamic_ncols=True, **options
    )


def track(items: Iterable[T], label: str, total: int | None = None) -> Iterator[T]:
    """Yield `items` under a bar."""
    yield from bar(label, total, iterable=items)
