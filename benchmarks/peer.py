"""What a user would otherwise pick: a small text-conditioned diffusion model from `diffusers`.

It gets every aid that `fast` has: the same crops, bfloat16 where the CPU has it, channels last,
Muon, averaged weights and a rate that fits the budget. Its captions are embedded off the clock.
"""

import copy
import math
import time
from dataclasses import dataclass

import torch
import torch.nn.functional as F
from diffusers import FlowMatchEulerDiscreteScheduler, UNet2DModel
from PIL import Image
from torch import nn

from diptych.data.loading.batches import Batches
from diptych.io.image_tensors import to_pixels
from diptych.networks.minilm import REPOS, MiniLM
from diptych.recipes.configs import make_config
from diptych.recipes.fast.muon import MuonAdam, groups
from diptych.runtime.devices import has_bfloat16

CPU = torch.device("cpu")


@dataclass(frozen=True)
class Tuning:
    """The best that `docs/measurements.md` tells of."""

    patch: int = 4
    """Pixels a side that are folded into channels."""

    widths: tuple[int, ...] = (64, 96)
    shift: float = 3.0
    """Of training and sampling towards strong noise, where the layout is decided."""

    rate: float = 3e-3
    batch: int = 32
    guidance: float = 2.0
    sampling_steps: int = 20


class Denoiser(nn.Module):
    """A UNet with the caption added to its time embedding."""

    def __init__(self, tuning):
        super().__init__()
        self.patch, levels = tuning.patch, len(tuning.widths)
        self.text = nn.Sequential(
            nn.LayerNorm(MiniLM.width), nn.Linear(MiniLM.width, 4 * tuning.widths[0])
        )
        self.unet = UNet2DModel(
            in_channels=3 * self.patch**2,
            out_channels=3 * self.patch**2,
            block_out_channels=tuning.widths,
            layers_per_block=1,
            down_block_types=["DownBlock2D"] * levels,
            up_block_types=["UpBlock2D"] * levels,
            attention_head_dim=32,
            norm_num_groups=8,
            class_embed_type="identity",
        )

    def forward(self, noisy, sigma, said):
        """The flow's velocity, noise − picture. The UNet guesses the picture, as it is too narrow
        to carry all the noise through."""
        folded = F.pixel_unshuffle(noisy, self.patch)
        drawn = self.unet(folded, 1000 * sigma, self.text(said)).sample
        picture = F.pixel_shuffle(drawn, self.patch).float()
        return (noisy - picture) / sigma.clamp(min=0.05)[:, None, None, None]


class Peer:
    """Flow matching on the training split of a prepared set, for `minutes` in all."""

    def __init__(self, data, minutes, tuning=None):
        torch.manual_seed(0)
        self.tuning, self.minutes = tuning or Tuning(), minutes
        config = make_config({"train.batch": self.tuning.batch})
        self.batches = Batches(data, data.rows("train"), config, CPU)
        self.reader, self.embeddings = MiniLM(REPOS["minilm"], 6, CPU), {}
        self.network = Denoiser(self.tuning).to(memory_format=torch.channels_last)
        self.averaged = copy.deepcopy(self.network).eval().requires_grad_(False)
        rates = (self.tuning.rate, 0.9)
        self.optimiser = MuonAdam(*groups([self.network], muon=rates, adam=rates))
        self.steps, self.seconds = 0, 0.0

    def train(self, until):
        """Go on to so many of its minutes."""
        while self.seconds < 60 * until:
            pictures, texts = self.batches[self.steps]
            said = self._embed(texts)
            started = time.perf_counter()
            self._step(pictures, said * (torch.rand(len(said), 1) > 0.1))
            self.seconds += time.perf_counter() - started

    @torch.no_grad()
    def draw(self, captions, **sampling):
        """A picture for each caption. `sampling` may replace `guidance` and `sampling_steps`."""
        sampling, pictures = vars(self.tuning) | sampling, []
        for start in range(0, len(captions), 32):
            said = self._embed(captions[start : start + 32])
            scheduler = FlowMatchEulerDiscreteScheduler(shift=self.tuning.shift)
            scheduler.set_timesteps(sampling["sampling_steps"])
            x = torch.randn(len(said), 3, 64, 64, generator=torch.Generator().manual_seed(start))
            for moment in scheduler.timesteps:
                sigma = (moment / 1000).expand(len(x))
                with self._autocast():
                    velocity = self.averaged(x, sigma, said)
                    if sampling["guidance"] != 1:
                        plain = self.averaged(x, sigma, torch.zeros_like(said))
                        velocity = torch.lerp(plain, velocity, sampling["guidance"])
                x = scheduler.step(velocity, moment, x).prev_sample
            pictures += map(Image.fromarray, to_pixels(x))
        return pictures

    def _step(self, pictures, said):
        left = 1 - self.seconds / (60 * self.minutes)
        factor = min((self.steps + 1) / 50, 1, left / 0.3)
        for group in self.optimiser.param_groups:
            group["lr"] = self.tuning.rate * factor
        sigma = (torch.randn(len(pictures)) + math.log(self.tuning.shift)).sigmoid()
        noise = torch.randn_like(pictures)
        with self._autocast():
            noisy = torch.lerp(pictures, noise, sigma[:, None, None, None])
            loss = F.mse_loss(self.network(noisy, sigma, said), noise - pictures)
        loss.backward()
        nn.utils.clip_grad_norm_(self.network.parameters(), 1.0)
        self.optimiser.step()
        self.optimiser.zero_grad()
        self.steps += 1
        keep = min(0.999, self.steps / (self.steps + 9))
        with torch.no_grad():
            for mean, live in zip(
                self.averaged.parameters(), self.network.parameters(), strict=True
            ):
                mean.lerp_(live, 1 - keep)

    def _embed(self, texts):
        if new := [text for text in texts if text not in self.embeddings]:
            with self._autocast():
                self.embeddings |= zip(new, self.reader(new).mean().float(), strict=True)
        return torch.stack([self.embeddings[text] for text in texts])

    def _autocast(self):
        return torch.autocast("cpu", torch.bfloat16, has_bfloat16(CPU))
