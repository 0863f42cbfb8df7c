"""What a run notes of its data, by which it knows that data again."""

from pathlib import Path
from typing import Any

from diptych.data import Example, Prepared
from diptych.data.formats.text import tidy
from diptych.data.sources import FileSource
from diptych.io.images import is_plain

READING = 2
"""Raise it whenever the same files would give other pixels, captions or splits."""


def describe(data: Prepared) -> dict[str, Any]:
    as_table = data.table_fingerprint
    return {
        "name": data.dataset.name,
        "pictures": len(data.examples),
        "captions": sum(len(example.captions) for example in data.examples),
        "examples": [
            c for e in data.examples[:: len(data.examples) // 2 or 1] for c in e.captions[:1]
        ],
        "pixels": data.pixel_digest,
        "fingerprint": data.fingerprint,
        "reading": READING,
    } | ({"as_table": as_table} if as_table != data.fingerprint else {})


def is_same(before: dict[str, Any], data: Prepared) -> bool:
    """Whether nothing has changed, except that made-up captions may now stand in a table."""
    known = (before["fingerprint"], before.get("as_table"))
    return data.fingerprint in known or data.table_fingerprint in known


def data_change(before: dict[str, Any], data: Prepared) -> str | None:
    """How `data` differs from what `before` describes, or None if a run may go on with it."""
    if is_same(before, data) or _is_read_anew(before, data):
        return None
    if before["pictures"] != len(data.examples):
        what = f"it has {len(data.examples):,} pictures, but had {before['pictures']:,}"
    elif before["pixels"] != data.pixel_digest:
        what = "its pictures have changed"
    else:
        what = "its captions or its split have changed"
    name = data.dataset.name
    return f"the data ({name}) is not what the run started on ({before['name']}): {what}"


def _is_read_anew(before: dict[str, Any], data: Prepared) -> bool:
    """Whether this is the set that `before` describes, as far as can be told when the rules of
    reading have changed in between, so that the fingerprints do not compare."""
    if before["reading"] == READING or _reads_as_ever(data):
        return False
    captions = {caption for example in data.examples for caption in example.captions}
    as_many = abs(len(data.examples) - before["pictures"]) <= before["pictures"] / 10
    alike = as_many or not captions.isdisjoint(before["examples"])
    return before["pixels"] == data.pixel_digest or (alike and before["name"] == data.dataset.name)


def _reads_as_ever(data: Prepared) -> bool:
    """Built-in sets do, and so does one folder of plain pictures, each with its caption file."""
    if data.dataset.format != "sidecar":
        return data.dataset.format in ("garden", "mnist-cb")
    return not data.skipped and all(map(_is_plain, data.examples))


def _is_plain(example: Example) -> bool:
    if "/" in example.name or not isinstance(example.source, FileSource):
        return False
    text = Path(example.source.path).with_suffix(".txt")
    lines = text.read_text("utf-8-sig", "replace").splitlines() if text.exists() else []
    return tidy(lines) == example.captions and is_plain(example.source.path)
