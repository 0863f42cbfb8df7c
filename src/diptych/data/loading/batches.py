"""The training batches. Each follows from the seed and its step, so resuming needs no state."""

from collections.abc import Sequence
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from diptych.config import Config
from diptych.data.dataset import Text, texts_of
from diptych.data.loading.augmentation import augmentation_strength, bent, warped
from diptych.data.loading.prefetch import Prefetcher
from diptych.data.loading.prepared import Prepared
from diptych.io.image_tensors import from_levels
from diptych.runtime.devices import upload
from diptych.runtime.distributed import ALONE, Ranks

_ORDER, _STEP, _SAMPLE = range(3)  # separate streams of random numbers
_STEPS_AHEAD = 2
_LEAST_BENT = 0.5


class Batch(NamedTuple):
    """Pictures, each with one of its captions."""

    pictures: Tensor
    """(B, 3, H, W) in [-1, 1], or (B, 4, H, W) with straight alpha."""

    texts: Sequence[Text]


class Triplets(NamedTuple):
    """Pictures, each with a mismatched picture (a negative) and several of its own captions."""

    pictures: Tensor
    wrong: Tensor
    texts: Sequence[Sequence[Text]]


def rows_by_class(data: Prepared, rows: np.ndarray) -> list[np.ndarray]:
    """`rows`, split by class. Pictures with no label make up one."""
    _, classes = np.unique([str(data.examples[row].label) for row in rows], return_inverse=True)
    return np.split(rows[classes.argsort(kind="stable")], np.bincount(classes).cumsum()[:-1])


@lru_cache(maxsize=2)
def _order(seed: int, epoch: int, count: int) -> np.ndarray:
    return np.random.default_rng([seed, _ORDER, epoch]).permutation(count)


class Batches:
    """Augmented batches from some rows of a prepared set. Each rank gets its share of a step's.

    For a GPU, a thread crops the next steps' pictures. On the CPU it would only compete for cores.
    """

    def __init__(
        self,
        data: Prepared,
        rows: np.ndarray,
        config: Config,
        device: torch.device,
        ranks: Ranks = ALONE,
    ) -> None:
        self.ranks = ranks
        self.data, self.rows, self.config, self.device = data, rows, config, device
        self._prefetcher = Prefetcher(0 if device.type == "cpu" else _STEPS_AHEAD)
        crop = config.crop
        self.centred = data.dataset.is_coco if crop == "auto" else crop == "centre"
        mirror = config.train.mirror
        self.mirror = data.dataset.mirror if mirror == "auto" else mirror == "always"
        self.picture_augmentation = self.text_augmentation = 0.0
        """From 0 to 1: how much each is augmented."""
        if config.augments:
            self.picture_augmentation = augmentation_strength(len(rows))
            self.text_augmentation = augmentation_strength(
                sum(len(self._texts(row)) for row in rows)
            )

    def __getitem__(self, step: int) -> Batch:
        """The batch of a step. Every epoch goes once through all rows, in a new order."""
        crops, texts = self._prefetcher.get(self._pairs_of, step)
        return Batch(self._on_device(crops), texts)

    def sample(self, count: int, index: int = 0) -> Batch:
        """The `index`-th fixed batch of `count` pictures from all over the set."""
        random = np.random.default_rng([self.config.seed, _SAMPLE, index])
        crops, texts = self._pairs(np.resize(random.permutation(self.rows), count), random)
        return Batch(self._on_device(crops), texts)

    def triplets(self, step: int, captions: int) -> Triplets:
        """The rows of a step as HDGAN takes them, each with up to `captions` captions."""
        crops, wrong, texts = self._prefetcher.get(self._triplets_of, step, captions)
        return Triplets(self._on_device(crops), self._on_device(wrong), texts)

    def one_text_each(self, rows: np.ndarray, random: np.random.Generator) -> list[Text]:
        """A random caption of each row."""
        return [choice[int(random.integers(len(choice)))] for choice in map(self._texts, rows)]

    def _on_device(self, crops: np.ndarray) -> Tensor:
        return from_levels(upload(torch.from_numpy(crops), self.device))

    def _pairs_of(self, step: int) -> tuple[np.ndarray, list[Text]]:
        return self._pairs(*self._of_step(step))

    def _triplets_of(
        self, step: int, captions: int
    ) -> tuple[np.ndarray, np.ndarray, list[list[Text]]]:
        rows, random = self._of_step(step)
        crops, wrong = (self._crops(r, random) for r in (rows, self._others(rows, random)))
        choices = map(self._texts, rows)
        texts = [[c[k] for k in random.permutation(len(c))[:captions].tolist()] for c in choices]
        return crops, wrong, texts

    def _of_step(self, step: int) -> tuple[np.ndarray, np.random.Generator]:
        seed, batch, count = self.config.seed, self.config.train.batch, len(self.rows)
        positions = self.ranks.share(range(step * batch, (step + 1) * batch))
        picks = [_order(seed, position // count, count)[position % count] for position in positions]
        return self.rows[picks], np.random.default_rng([seed, _STEP, step, self.ranks.rank])

    def _others(self, rows: np.ndarray, random: np.random.Generator) -> np.ndarray:
        """A negative for each row: one of another class or, in a set of one class, any other."""
        ordered, spans = self._class_spans
        starts, lengths = spans[rows].T
        offsets = random.integers(np.maximum(len(ordered) - lengths, 1))
        return ordered[(starts + lengths + offsets) % len(ordered)]

    @cached_property
    def _class_spans(self) -> tuple[np.ndarray, np.ndarray]:
        """The rows ordered by class, and for each row where its class starts and how long it is."""
        classes = rows_by_class(self.data, self.rows)
        groups = classes if len(classes) > 1 else list(self.rows[:, None])
        spans, start = np.zeros((len(self.data.examples), 2), int), 0
        for group in groups:
            spans[group] = start, len(group)
            start += len(group)
        return np.concatenate(groups), spans

    def _texts(self, row: int) -> Sequence[Text]:
        return texts_of(self.data.examples[row], self.config.text)

    def _pairs(
        self, rows: np.ndarray, random: np.random.Generator
    ) -> tuple[np.ndarray, list[Text]]:
        # Most are cropped. A quarter keep the whole square, which is how style pictures arrive.
        crops, texts = self._crops(rows, random, len(rows) // 4), self.one_text_each(rows, random)
        if dropout := self.config.colour_dropout:
            for index in np.flatnonzero(random.random(len(rows)) < dropout):
                texts[index] = self.data.examples[rows[index]].made_from or texts[index]
        return crops, texts

    def _crops(self, rows: np.ndarray, random: np.random.Generator, whole: int = 0) -> np.ndarray:
        """Augmented pictures, as uint8 (N, H, W, channels). Pixel art is at most mirrored."""
        pictures, frame = self.data.pictures[rows], self.data.frame
        if frame.crop:
            pictures = self._cropped(pictures, random, whole)
        elif self.config.augments and not (frame.pixel_art or frame.exact):
            # Bending stands in for random crops, so even a large set has some.
            count = round(max(self.picture_augmentation, _LEAST_BENT) * (len(rows) // 2)) or 1
            pictures[1::2][:count] = bent(pictures[1::2][:count], random)
        if self.mirror:
            flipped = random.random(len(rows)) < 0.5
            pictures[flipped] = torch.from_numpy(pictures[flipped]).flip(2).numpy()
        return pictures

    def _cropped(self, pictures: np.ndarray, random: np.random.Generator, whole: int) -> np.ndarray:
        """Among every fourth picture, the first `whole` are resized instead of cropped. In a small
        set, up to every second picture is rotated and zoomed."""
        frame = self.data.frame
        width, height = frame.shape
        room = np.subtract(pictures.shape[1:3], (height, width))
        corners = random.integers(room + 1, size=(len(pictures), 2))
        if self.centred:
            corners[:] = room // 2
        crops = np.stack(
            [p[y : y + height, x : x + width] for p, (y, x) in zip(pictures, corners, strict=True)]
        )
        if whole and not frame.alpha:  # this resize would let what is clear lend its colour
            shrunk = torch.from_numpy(pictures[::4][:whole].copy()).permute(0, 3, 1, 2)
            shrunk = F.interpolate(shrunk, size=(height, width), mode="bicubic", antialias=True)
            crops[::4][:whole] = shrunk.permute(0, 2, 3, 1).numpy()
        if count := round(self.picture_augmentation * (len(pictures) // 2)):
            crops[1::2][:count] = warped(pictures[1::2][:count], frame.shape, random)
        return crops
