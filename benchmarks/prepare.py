"""Time and peak memory of listing and preparing data, cold and then warm.

    python benchmarks/prepare.py [--layout sidecar|tar|parquet] [--pictures 8000 80000]
    python benchmarks/prepare.py --data FOLDER

Without --data it writes sets of 256 × 192 JPEGs to a temporary folder. Each measurement runs in a
fresh process, with a cache of its own. Linux and macOS only.
"""

import argparse
import io
import multiprocessing
import os
import resource
import sys
import tarfile
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from itertools import islice
from pathlib import Path
from typing import Any

from PIL import Image

from diptych.data import garden, open_dataset, prepare

DISTINCT = 100
PER_SHARD = 10_000


def samples(count: int) -> Iterator[tuple[str, bytes, str]]:
    """Key, JPEG and caption. A tail after each JPEG's end makes every file differ."""
    drawn = []
    for seed in range(DISTINCT):
        scene, buffer = garden.random_scene(seed), io.BytesIO()
        Image.fromarray(garden.draw(scene, 256)[:192]).save(buffer, "JPEG", quality=90)
        drawn.append((buffer.getvalue(), scene.captions[0]))
    for i in range(count):
        jpeg, caption = drawn[i % DISTINCT]
        yield f"{i:09d}", jpeg + str(i).encode(), caption


def write_set(folder: Path, layout: str, count: int) -> None:
    folder.mkdir()
    remaining = samples(count)
    for number, shard in enumerate(iter(lambda: list(islice(remaining, PER_SHARD)), [])):
        files = {f"{key}.jpg": jpeg for key, jpeg, _ in shard}
        files |= {f"{key}.txt": caption.encode() for key, _, caption in shard}
        if layout == "sidecar":
            for name, content in files.items():
                (folder / name).write_bytes(content)
        elif layout == "tar":
            with tarfile.open(folder / f"{number:05d}.tar", "w") as tar:
                for name in sorted(files):
                    member = tarfile.TarInfo(name)
                    member.size = len(files[name])
                    tar.addfile(member, io.BytesIO(files[name]))
        else:
            import pyarrow as pa
            import pyarrow.parquet as pq

            rows = [{"image": {"bytes": jpeg, "path": ""}, "text": text} for _, jpeg, text in shard]
            pq.write_table(pa.Table.from_pylist(rows), folder / f"{number:05d}.parquet")


def measure(data: str) -> tuple[int, str, float]:
    """Pictures, seconds on the clock and of CPU time, and the process's peak memory in MB."""
    start, cpu = time.perf_counter(), time.process_time()
    count = len(prepare(open_dataset(data), 64).examples)
    seconds = f"{time.perf_counter() - start:.1f} s (CPU {time.process_time() - cpu:.1f} s)"
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return count, seconds, peak / (1e6 if sys.platform == "darwin" else 1e6 / 1024)


def in_fresh_process(function: Callable[..., Any], *arguments: Any) -> Any:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--data", help="a data set to measure in place of written ones")
    parser.add_argument("--layout", choices=["sidecar", "tar", "parquet"], default="sidecar")
    parser.add_argument("--pictures", type=int, nargs="+", default=[8_000, 80_000])
    arguments = parser.parse_args()
    for wanted in [None] if arguments.data else arguments.pictures:
        with tempfile.TemporaryDirectory() as folder:
            os.environ["DIPTYCH_CACHE"] = str(Path(folder, "cache"))
            data = arguments.data or str(Path(folder, "set"))
            if wanted:
                in_fresh_process(write_set, Path(data), arguments.layout, wanted)
            count, cold, peak = in_fresh_process(measure, data)
            _, warm, _ = in_fresh_process(measure, data)
        print(f"{count:,} pictures: cold {cold}, warm {warm}, peak {peak:.0f} MB")


if __name__ == "__main__":
    main()
