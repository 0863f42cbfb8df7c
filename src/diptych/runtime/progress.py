"""Progress bars and remarks. Both go to stderr, so that stdout holds results alone."""

import sys
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager
from contextvars import ContextVar
from typing import Any

from tqdm import tqdm

_HUSHED = ContextVar("hushed", default=False)


def printable(text: str) -> str:
    """`text` with its control characters spelled out, so that a terminal does not obey them."""
    return "".join(ascii(c)[1:-1] if unicodedata.category(c) == "Cc" else c for c in text)


def say(text: str) -> None:
    """Print a remark, in place of any bar on that line. The bar comes back below it."""
    if _HUSHED.get():
        return
    # Not tqdm.write, which would bring out the bars that are still hidden.
    print(f"\r\x1b[K{printable(text)}" if sys.stderr.isatty() else printable(text), file=sys.stderr)


def hushed() -> AbstractContextManager[object]:
    """Within this, bars show but remarks do not."""
    return _HUSHED.set(True)


def bar(label: str, total: float | None, **options: Any) -> tqdm:
    """A bar with the time left, which stays hidden for work that ends within a second."""
    interval = 0.2 if sys.stderr.isatty() else 5
    return tqdm(
        desc=label, total=total, delay=1, mininterval=interval, dynamic_ncols=True, **options
    )


def track[T](items: Iterable[T], label: str, total: int | None = None) -> Iterator[T]:
    """Yield `items` under a bar."""
    yield from bar(label, total, iterable=items)
