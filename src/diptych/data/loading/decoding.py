"""Decoding many pictures on all cores, in order, with only a few in memory at a time."""

import os
from collections.abc import Generator, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import batched

import numpy as np

from diptych.data.sources import Frame, Source
from diptych.io.images import PictureError

_BATCH = 16
_MOST_THREADS = 8


def decode_all(sources: Iterable[Source], frame: Frame) -> Iterator[np.ndarray | str]:
    """Yield each source's pixels, or the reason why it has none.

    Threads will do, since Pillow lets go of the interpreter while it decodes and resizes. Unlike
    processes, they need no `__main__` guard in the caller's script.
    """
    threads = min(os.process_cpu_count() or 1, _MOST_THREADS)
    fetched = _fetch_all(sources, frame)
    batches = batched(fetched, _BATCH, strict=False)
    pool = ThreadPoolExecutor(threads)
    try:
        for results in pool.map(partial(_decode, frame=frame), batches, buffersize=2 * threads):
            yield from results
    finally:
        pool.shutdown(cancel_futures=True)
        fetched.close()


def _fetch_all(sources: Iterable[Source], frame: Frame) -> Generator[Source]:
    source = None
    try:
        for source in sources:
            yield source.fetched(frame)
    finally:
        if source is not None:
            source.release()


def _decode(sources: Iterable[Source], frame: Frame) -> list[np.ndarray | str]:
    results: list[np.ndarray | str] = []
    for source in sources:
        try:
            results.append(source.pixels(frame))
        except PictureError as error:
            results.append(str(error))
    return results
