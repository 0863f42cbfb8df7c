"""What every reader returns: examples, and the pictures that had to be left out."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from diptych.config import TextConfig
from diptych.data import credits
from diptych.data.sources import Source
from diptych.runtime.errors import DataError

Split = Literal["train", "test"]

Text = str | np.ndarray
"""A sentence, or its precomputed embedding for a model that was trained on those."""


@dataclass(frozen=True, slots=True)
class Example:
    """One picture and what is known about it."""

    name: str
    """Relative to the data set, with forward slashes: the same wherever the set lies."""

    source: Source = field(repr=False, compare=False)

    captions: tuple[str, ...] = ()
    """Empty where captions were not asked for, where `embeddings` stand in for them, or where
    `prepare` has yet to make one up from the colours alone."""

    split: Split = "train"

    label: str | None = None
    """The class, in sets that have classes."""

    factors: Mapping[str, Any] = field(default_factory=dict, hash=False)
    """What a built-in picture was drawn from."""

    embeddings: np.ndarray | None = field(default=None, repr=False, compare=False)
    """Precomputed caption embeddings, float32 (captions, 1024), where the data brings them."""

    made_from: str | None = None
    """If its caption is made up, the words that its names gave, which may be none."""


@dataclass(frozen=True, slots=True)
class Skipped:
    """A picture that training will not see."""

    path: str
    reason: str

    expected: bool = False
    """Whether this is no fault of its own, as with the rest of a partial download."""


@dataclass(frozen=True, kw_only=True)
class Dataset:
    """A listed data set. No picture has been decoded yet."""

    name: str
    format: str
    examples: tuple[Example, ...] = field(repr=False)
    skipped: tuple[Skipped, ...] = field(default=(), repr=False)

    file: str = ""
    """The file within its folder, if that was given in place of the folder."""

    published: bool = False
    """Whether it is a built-in set or in a published layout, and so keeps the paper's frame."""

    mirror: bool = False
    """Whether a mirrored picture is known to suit its captions as well."""

    credit: str = ""
    """Whose data this is and on what terms, for a model card."""

    origin: str = field(default="", repr=False)
    """Tells this set from others of its name in the cache. It may hold a path of this machine."""

    @property
    def is_coco(self) -> bool:
        """In whichever layout. The paper trains differently on it."""
        return self.credit == credits.COCO


def texts_of(example: Example, config: TextConfig) -> Sequence[Text]:
    """An example's captions, in the form that the encoder of `config` takes."""
    if config.encoder != "precomputed":
        if example.captions:
            return example.captions
        raise DataError(
            f"{example.name} has precomputed embeddings but no captions. Add the captions, or "
            "train with --set text.encoder=precomputed."
        )
    if example.embeddings is None:
        raise DataError(
            f"text.encoder is precomputed, but {example.name} brings no precomputed embeddings. "
            "Use text.encoder=minilm, or data in StackGAN's or Reed's layout."
        )
    return list(example.embeddings)


def require_mostly_usable(name: str, usable: int, skipped: Sequence[Skipped]) -> None:
    """Refuse a set of which nothing, or the smaller part, can be used."""
    faults = [entry for entry in skipped if not entry.expected]
    if usable and usable >= len(faults):
        return
    if skipped and not faults:
        raise DataError(
            f"None of the {len(skipped):,} pictures that {name} lists is there, for example "
            f"{skipped[0].path}. Put the pictures inside that folder; `diptych data download` "
            "fetches those of the published sets."
        )
    if not faults:
        raise DataError(f"There are no pictures in {name}. Give a folder that holds some.")
    counts = Counter(entry.reason for entry in faults)
    first = {entry.reason: entry.path for entry in reversed(faults)}
    lines = [
        f"  {first[reason]}{f' and {count - 1:,} more' if count > 1 else ''}: {reason}"
        for reason, count in counts.most_common(5)
    ]
    heading = f"{len(faults):,} of the {usable + len(faults):,} pictures in {name} cannot be used:"
    raise DataError("\n".join([heading, *lines, "Mend or remove them, then try again."]))
