"""Decoding many pictures on all cores, in order, with only a few in memory at a time."""

import os
from collections.abc import Generator, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from itertools import batched

import numpy as np

from diptych.data.frames import Frame
from diptych.data.sources import Decoder, Source
from diptych.io.images import PictureError

_BATCH = 16
_MAX_THREADS = 8


def decode_all(sources: Iterable[Source], frame: Frame) -> Iterator[np.ndarray | str]:
    """Yield each source's pixels, or the reason why it has none.

    Threads will do, since Pillow lets go of the interpreter while it decodes and resizes. Unlike
    processes, they need no `__main__` guard in the caller's script.
    """
    threads = min(os.process_cpu_count() or 1, _MAX_THREADS)
    with closing(_decoders(sources, frame)) as decoders, ThreadPoolExecutor(threads) as pool:
        batches = batched(decoders, _BATCH, strict=False)
        for results in pool.map(_decode, batches, buffersize=2 * threads):
            yield from results


def _decoders(sources: Iterable[Source], frame: Frame) -> Generator[Decoder]:
    source = None
    try:
        for source in sources:
            yield source.decoder(frame)
    finally:
        if source is not None:
            source.release()


def _decode(decoders: Iterable[Decoder]) -> list[np.ndarray | str]:
    results: list[np.ndarray | str] = []
    for decoder in decoders:
        try:
            results.append(decoder())
        except PictureError as error:
            results.append(str(error))
    return results
