"""The training batches. Each follows from the seed and its step, so resuming needs no state."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from diptych.config import Config
from diptych.data import Prepared
from diptych.networks.text import texts_of
from diptych.networks.tokens import Text
from diptych.pixels import to_tensor

_ORDER, _STEP, _SAMPLE = range(3)  # separate streams of random numbers


class Batch(NamedTuple):
    """Pictures, each with one of its captions."""

    pictures: Tensor
    """(B, 3, H, W) in [-1, 1]."""

    texts: Sequence[Text]


@lru_cache(maxsize=2)
def _order(seed: int, epoch: int, count: int) -> np.ndarray:
    return np.random.default_rng([seed, _ORDER, epoch]).permutation(count)


class Batches:
    """Augmented batches from some rows of a prepared set."""

    def __init__(
        self, data: Prepared, rows: np.ndarray, config: Config, device: torch.device
    ) -> None:
        self.data, self.rows, self.config, self.device = data, rows, config, device
        mirror = config.train.mirror
        self.mirror = data.dataset.mirror if mirror == "auto" else mirror == "always"

    def __getitem__(self, step: int) -> Batch:
        """The batch of a step. Every epoch goes once through all rows, in a new order."""
        seed, batch, count = self.config.seed, self.config.train.batch, len(self.rows)
        places = range(step * batch, (step + 1) * batch)
        picks = [_order(seed, place // count, count)[place % count] for place in places]
        return self._load(self.rows[picks], np.random.default_rng([seed, _STEP, step]))

    def sample(self, count: int, index: int = 0) -> Batch:
        """The `index`-th fixed batch of `count` pictures from all over the set."""
        random = np.random.default_rng([self.config.seed, _SAMPLE, index])
        return self._load(np.resize(random.permutation(self.rows), count), random)

    def _load(self, rows: np.ndarray, random: np.random.Generator) -> Batch:
        squares, size = self.data.pictures[rows], self.config.size
        # Most are cropped. A quarter keep the whole square, which is how style pictures arrive.
        whole = len(rows) // 4
        corners = random.integers(squares.shape[1] - size + 1, size=(len(rows), 2))
        crops = np.stack(
            [s[y : y + size, x : x + size] for s, (y, x) in zip(squares, corners, strict=True)]
        )
        if whole:
            shrunk = torch.from_numpy(squares[::4][:whole].copy()).permute(0, 3, 1, 2)
            shrunk = F.interpolate(shrunk, size=size, mode="bicubic", antialias=True)
            crops[::4][:whole] = shrunk.permute(0, 2, 3, 1).numpy()
        if self.mirror:
            flipped = random.random(len(rows)) < 0.5
            crops[flipped] = crops[flipped, :, ::-1]
        choices = [texts_of(self.data.examples[row], self.config.text) for row in rows]
        texts = [choice[int(random.integers(len(choice)))] for choice in choices]
        return Batch(to_tensor(crops, self.device), texts)
