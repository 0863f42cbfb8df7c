"""Time and peak memory of listing and preparing data, cold and then warm.

    python benchmarks/prepare.py [--layout sidecar|tar|parquet|named] [--pictures 8000 80000]
    python benchmarks/prepare.py --data FOLDER

Without --data it writes sets of 256 × 192 JPEGs to a temporary folder. Each measurement runs in a
fresh process, with a cache of its own. The `named` layout has no captions, so they are made up.
Linux and macOS only.
"""

import argparse
import io
import sys
import tarfile
import tempfile
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from PIL import Image
from timing import measure

from diptych.data import garden

DISTINCT = 100
PER_SHARD = 10_000
CLASSES = ("aster", "daisy", "poppy", "tulip")
PREPARE = """
import sys, time
from diptych.data import open_dataset, prepare
start, cpu = time.perf_counter(), time.process_time()
count = len(prepare(open_dataset(sys.argv[1]), 64).examples)
print(f"{count:,} pictures in {time.perf_counter() - start:.1f} s", end=" ")
print(f"(CPU {time.process_time() - cpu:.1f} s)")
"""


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
        if layout == "named":
            for key, jpeg, _ in shard:
                path = folder / CLASSES[int(key) % len(CLASSES)] / f"wild_flower-{key}.jpg"
                path.parent.mkdir(exist_ok=True)
                path.write_bytes(jpeg)
        elif layout == "sidecar":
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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--data", help="a data set to measure in place of written ones")
    parser.add_argument(
        "--layout", choices=["sidecar", "tar", "parquet", "named"], default="sidecar"
    )
    parser.add_argument("--pictures", type=int, nargs="+", default=[8_000, 80_000])
    arguments = parser.parse_args()
    for wanted in [None] if arguments.data else arguments.pictures:
        with tempfile.TemporaryDirectory() as folder:
            data = Path(arguments.data or Path(folder, "set"))
            if wanted:
                write_set(data, arguments.layout, wanted)
            data = data.resolve() if data.exists() else data  # or the name of a built-in set
            for cache in ("cold", "warm"):
                taken = measure([sys.executable, "-c", PREPARE, data], Path(folder))
                print(f"{cache}: {taken.out}, peak {1000 * taken.gigabytes:.0f} MB")


if __name__ == "__main__":
    main()
