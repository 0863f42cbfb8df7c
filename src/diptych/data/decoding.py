"""Decoding many pictures on all cores, in order, with only a few in memory at a time."""

import os
from collections import deque
from collections.abc import Generator, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import islice

import numpy as np

from diptych.data.sources import Frame, Source
from diptych.pictures import PictureError

_BATCH = 16
_MOST_THREADS = 8


def decode_all(sources: Iterable[Source], frame: Frame) -> Iterator[np.ndarray | str]:
    """Yield each source's pixels, or the reason why it has none.

    Threads will do, since Pillow lets go of the interpreter while it decodes and resizes. Unlike
    processes, they need no `__main__` guard in the caller's script.
    """
    threads = min(_cores(), _MOST_THREADS)
    fetched = _fetch_all(sources, frame)
    waiting: deque[Future[list[np.ndarray | str]]] = deque()
    pool = ThreadPoolExecutor(threads)
    try:
        while batch := list(islice(fetched, _BATCH)):
            waiting.append(pool.submit(_decode_batch, batch, frame))
            if len(waiting) > 2 * threads:
                yield from waiting.popleft().result()
        while waiting:
            yield from waiting.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)
        fetched.close()


def _fetch_all(sources: Iterable[Source], frame: Frame) -> Generator[Source, None, None]:
    source = None
    try:
        for source in sources:
            yield source.fetched(frame)
    finally:
        if source is not None:
            source.release()


def _decode_batch(sources: list[Source], frame: Frame) -> list[np.ndarray | str]:
    results: list[np.ndarray | str] = []
    for source in sources:
        try:
            results.append(source.pixels(frame))
        except PictureError as error:
            results.append(str(error))
    return results


def _cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1
