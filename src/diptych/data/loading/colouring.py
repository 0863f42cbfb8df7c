"""Completing made-up captions with the colours of the decoded pictures, which are cached."""

import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import batched
from pathlib import Path

from diptych.data.captions.colours import RULE, subject_colours
from diptych.data.captions.phrases import needs_colour, phrase
from diptych.data.dataset import Example
from diptych.data.loading.cache import Decoded
from diptych.io import files
from diptych.runtime.progress import track

_BATCH = 128


def with_colours(examples: Sequence[Example], found: Decoded) -> list[Example]:
    """`examples`, one for each of the pictures in `found`, with their made-up captions whole."""
    rows = [i for i, e in enumerate(examples) if e.made_from is not None]
    colours = _colours([i for i in rows if needs_colour(examples[i].made_from or "")], found)
    return [
        e
        if e.made_from is None
        else replace(e, captions=(phrase(e.made_from, colours.get(i, "")),))
        for i, e in enumerate(examples)
    ]


def _colours(rows: list[int], found: Decoded) -> dict[int, str]:
    path = found.folder / f"{found.digest[:32]}-colours-v{RULE}.json"
    colours = _stored(path) if rows else {}
    if left := [row for row in rows if row not in colours]:
        for some in batched(track(left, "Measuring colours", len(left)), _BATCH, strict=False):
            colours.update(zip(some, subject_colours(found.pictures[list(some)]), strict=True))
        with suppress(OSError):  # they can be measured again
            files.write_bytes(path, json.dumps(colours).encode())
    return {row: colours[row] for row in rows}


def _stored(path: Path) -> dict[int, str]:
    try:
        return {int(row): str(words) for row, words in json.loads(path.read_bytes()).items()}
    except OSError, ValueError, AttributeError:
        return {}
