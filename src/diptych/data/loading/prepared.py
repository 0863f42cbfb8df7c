"""A data set as training sees it: decoded, framed, and without its unusable pictures."""

import hashlib
import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

import numpy as np

from diptych.data.captions.summary import remarks
from diptych.data.dataset import Dataset, Example, Skipped, require_mostly_usable
from diptych.data.frames import Frame
from diptych.data.loading.cache import decoded
from diptych.data.loading.colouring import with_colours
from diptych.data.splits import with_held_out
from diptych.runtime.errors import UsageError
from diptych.runtime.progress import say

_MAX_NAMED = 20


@dataclass(frozen=True, kw_only=True, eq=False)
class Prepared:
    """Row i of `pictures` belongs to `examples[i]`."""

    dataset: Dataset
    frame: Frame

    pictures: np.ndarray = field(repr=False)
    """Read-only, memory-mapped uint8 (N, rows, columns, channels), with any margin for crops."""

    examples: tuple[Example, ...] = field(repr=False)

    skipped: tuple[Skipped, ...] = field(repr=False)
    """What was left out in listing and in decoding."""

    pixel_digest: str = field(repr=False)
    """A hash of `pictures` alone."""

    def rows(self, split: Literal["train", "test", "all"]) -> np.ndarray:
        """The row numbers of a split, ascending."""
        if split not in ("train", "test", "all"):
            raise UsageError(f"There is no split {split!r}; use train, test or all.")
        return np.flatnonzero([split in ("all", example.split) for example in self.examples])

    def centre(self, rows: Sequence[int] | np.ndarray | slice) -> np.ndarray:
        """The pictures of `rows` without their margin, as a new uint8 (n, H, W, channels)."""
        return np.array(self.pictures[:, *self.frame.inner][rows], order="C")

    @cached_property
    def fingerprint(self) -> str:
        """A hash of all that training reads. Paths and file times have no part in it, nor have
        measured colours, which follow from the pixels by a rule that may improve."""
        return self._hash(colours=False)

    @cached_property
    def table_fingerprint(self) -> str:
        """What `fingerprint` would be if the made-up captions stood in a table."""
        return self._hash(colours=True)

    def _hash(self, colours: bool) -> str:
        digest = hashlib.sha256(self.pixel_digest.encode())
        for example in self.examples:
            text = example.captions if colours or example.made_from is None else example.made_from
            digest.update(json.dumps([text, example.split, example.label]).encode())
            if example.embeddings is not None:
                digest.update(example.embeddings.tobytes())
        return digest.hexdigest()

    def report_skipped(self) -> None:
        """Name the faulty pictures, and count those that were never there."""
        faults = [entry for entry in self.skipped if not entry.expected]
        for entry in faults[:_MAX_NAMED]:
            say(f"Skipping {entry.path}: {entry.reason}.")
        if len(faults) > _MAX_NAMED:
            say(f"Skipping {len(faults):,} pictures in all; `diptych inspect` lists all.")
        for reason, count in Counter(e.reason for e in self.skipped if e.expected).items():
            say(f"Going on without {count:,} picture{'s' * (count != 1)}: {reason}.")

    def report_made_up(self) -> None:
        """Say which captions were made up, with examples."""
        for line in remarks(self.examples):
            say(line)


def prepare(dataset: Dataset, size: int | Frame) -> Prepared:
    """Decode `dataset` into a frame, or find it decoded in the cache.

    A number stands for the paper's frame: each picture's centre square, for that many pixels.
    Made-up captions get their colours here.
    """
    frame = size if isinstance(size, Frame) else Frame(size, size)
    found = decoded(dataset, frame)
    examples = [example for i, example in enumerate(dataset.examples) if i not in found.failures]
    failed = (Skipped(dataset.examples[i].name, reason) for i, reason in found.failures.items())
    skipped = (*failed, *dataset.skipped)
    require_mostly_usable(dataset.name, len(examples), skipped)
    return Prepared(
        dataset=dataset,
        frame=frame,
        pictures=found.pictures,
        examples=tuple(with_held_out(with_colours(examples, found))),  # a split may now be empty
        skipped=skipped,
        pixel_digest=found.digest,
    )
