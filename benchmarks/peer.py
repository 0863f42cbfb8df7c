"""What the peers share. They get every aid that `fast` has: the same crops, bfloat16 where the CPU
has it, channels last, Muon where it helps, an EMA and a rate that fits the budget."""

import copy
import time
from abc import ABC, abstractmethod

import torch
from PIL import Image

from diptych.data.loading.batches import Batches
from diptych.io.image_tensors import to_pixels
from diptych.recipes.configs import make_config
from diptych.runtime.devices import has_bfloat16

CPU = torch.device("cpu")


class Peer(ABC):
    """Learns from the training split of a prepared set, for `minutes` in all.

    Only its steps are timed. Cropping pictures and embedding captions are off the clock.
    """

    def __init__(self, data, minutes, batch, network, optimisers):
        self.minutes, self.batch = minutes, batch
        self.batches = Batches(data, data.rows("train"), make_config({"train.batch": batch}), CPU)
        self.network, self.ema = network, copy.deepcopy(network).requires_grad_(False)
        self._rates = [(g, g["lr"]) for optimiser in optimisers for g in optimiser.param_groups]
        self.steps, self.seconds = 0, 0.0

    @abstractmethod
    def read(self, texts):
        """The captions as `learn` and `sample` take them."""

    @abstractmethod
    def learn(self, pictures, text):
        """Take one step."""

    @abstractmethod
    def sample(self, text, random):
        """Pictures in [-1, 1] from the EMA."""

    def train(self, until):
        """Go on to so many of its minutes."""
        while self.seconds < 60 * until:
            pictures, texts = self.batches[self.steps]
            text = self.read(texts)
            started, left = time.perf_counter(), 1 - self.seconds / (60 * self.minutes)
            for group, rate in self._rates:
                group["lr"] = rate * min((self.steps + 1) / 50, 1, left / 0.3)
            self.learn(pictures, text)
            self.steps += 1
            self._average(keep=min(0.999, self.steps / (self.steps + 9)))
            self.seconds += time.perf_counter() - started

    @torch.no_grad()
    def draw(self, captions):
        """A picture for each caption."""
        pictures = []
        for start in range(0, len(captions), 32):
            text = self.read(captions[start : start + 32])
            drawn = self.sample(text, torch.Generator().manual_seed(start))
            pictures += map(Image.fromarray, to_pixels(drawn))
        return pictures

    @torch.no_grad()
    def _average(self, keep):
        for mean, live in zip(self.ema.parameters(), self.network.parameters(), strict=True):
            mean.lerp_(live, 1 - keep)


def autocast():
    return torch.autocast("cpu", torch.bfloat16, has_bfloat16(CPU))
