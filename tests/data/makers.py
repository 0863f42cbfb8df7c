"""Small data sets, written in each layout."""

import io
import struct
import tarfile

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from PIL import Image

from diptych.data import DataOptions, open_dataset, prepare

GIVEN = DataOptions(captions="given")


def picture(seed, width=40, height=30):
    """A smooth picture that no other seed gives."""
    coarse = np.random.default_rng(seed).integers(0, 256, (3, 4, 3), dtype=np.uint8)
    return Image.fromarray(coarse).resize((width, height), Image.Resampling.BICUBIC)


def png(seed, width=40, height=30):
    buffer = io.BytesIO()
    picture(seed, width, height).save(buffer, "PNG")
    return buffer.getvalue()


def write(folder, files):
    """Write text as UTF-8, bytes as they are, and a number as the picture of that seed."""
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(_as_bytes(content))
    return folder


def sidecar_set(folder, count):
    files = {}
    for i in range(count):
        files |= {f"{i:03d}.png": i, f"{i:03d}.txt": f"picture {i}"}
    return write(folder, files)


def swatches(folder, colours):
    """Write pictures of one colour each."""
    for name, colour in colours.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        Image.new("RGB", (40, 30), colour).save(folder / name)
    return folder


def tar(files):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as archive:
        for name, content in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(_as_bytes(content))
            archive.addfile(member, io.BytesIO(_as_bytes(content)))
    return buffer.getvalue()


def parquet(rows, **options):
    buffer = io.BytesIO()
    pq.write_table(
        rows if isinstance(rows, pa.Table) else pa.Table.from_pylist(rows), buffer, **options
    )
    return buffer.getvalue()


def idx(array):
    return struct.pack(f">{1 + array.ndim}I", 0x800 + array.ndim, *array.shape) + array.tobytes()


def torch7(value):
    """Text, float32 or uint8 arrays, and dicts of them, as Torch7 saves them."""
    identities = iter(range(1, 1000))

    def text(string):
        return struct.pack("<i", len(string.encode())) + string.encode()

    def head(name):
        return struct.pack("<ii", 4, next(identities)) + text("V 1") + text(name)

    def dump(item):
        if isinstance(item, str):
            return struct.pack("<i", 2) + text(item)
        if isinstance(item, dict):
            start = struct.pack("<iii", 3, next(identities), len(item))
            return start + b"".join(dump(key) + dump(entry) for key, entry in item.items())
        kind = {"float32": "Float", "uint8": "Byte"}[item.dtype.name]
        strides = [stride // item.itemsize for stride in item.strides]
        return (
            head(f"torch.{kind}Tensor")
            + struct.pack(f"<i{2 * item.ndim + 1}q", item.ndim, *item.shape, *strides, 1)
            + head(f"torch.{kind}Storage")
            + struct.pack("<q", item.size)
            + item.tobytes("A")
        )

    return dump(value)


def captions(dataset):
    return {example.name: example.captions for example in dataset.examples}


def reasons(dataset):
    return {entry.path: entry.reason for entry in dataset.skipped}


def prepared(data, size=16, **options):
    return prepare(open_dataset(data, **options), size)


def training_view(data):
    """What training sees, without names or order: pixels and captions."""
    found = prepared(data)
    return sorted(
        (e.captions, row.tobytes()) for e, row in zip(found.examples, found.pictures, strict=True)
    )


def _as_bytes(content):
    if isinstance(content, int):
        return png(content)
    return content.encode() if isinstance(content, str) else content
