"""What a user would otherwise pick: a small text-conditioned diffusion model from `diffusers`.

It gets every aid that `fast` has: the same crops, bfloat16 where the CPU has it, channels last,
Muon, an EMA and a rate that fits the budget. Its captions are embedded off the clock.
"""

import copy
import math
import time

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

# The best settings that `docs/measurements.md` tells of.
PATCH = 4  # pixels a side that are folded into channels
WIDTHS = (64, 96)
SHIFT = 3.0  # moves training and sampling towards strong noise, where the layout is decided
RATE, BATCH = 3e-3, 32
GUIDANCE, SAMPLING_STEPS = 2.0, 20


class Denoiser(nn.Module):
    """A UNet with the caption added to its time embedding."""

    def __init__(self):
        super().__init__()
        self.text = nn.Sequential(
            nn.LayerNorm(MiniLM.width), nn.Linear(MiniLM.width, 4 * WIDTHS[0])
        )
        self.unet = UNet2DModel(
            in_channels=3 * PATCH**2,
            out_channels=3 * PATCH**2,
            block_out_channels=WIDTHS,
            layers_per_block=1,
            down_block_types=["DownBlock2D"] * len(WIDTHS),
            up_block_types=["UpBlock2D"] * len(WIDTHS),
            attention_head_dim=32,
            norm_num_groups=8,
            class_embed_type="identity",
        )

    def forward(self, noisy, sigma, text):
        """The flow's velocity, noise − picture. The UNet guesses the picture, as it is too narrow
        to carry all the noise through."""
        folded = F.pixel_unshuffle(noisy, PATCH)
        drawn = self.unet(folded, 1000 * sigma, self.text(text)).sample
        picture = F.pixel_shuffle(drawn, PATCH).float()
        return (noisy - picture) / sigma.clamp(min=0.05)[:, None, None, None]


class Peer:
    """Flow matching on the training split of a prepared set, for `minutes` in all."""

    def __init__(self, data, minutes):
        torch.manual_seed(0)
        self.minutes = minutes
        config = make_config({"train.batch": BATCH})
        self.batches = Batches(data, data.rows("train"), config, CPU)
        self.text_encoder, self.embeddings = MiniLM(REPOS["minilm"], 6, CPU), {}
        self.network = Denoiser().to(memory_format=torch.channels_last)
        self.ema = copy.deepcopy(self.network).eval().requires_grad_(False)
        rates = (RATE, 0.9)
        self.optimiser = MuonAdam(*groups([self.network], muon=rates, adam=rates))
        self.steps, self.seconds = 0, 0.0

    def train(self, until):
        """Go on to so many of its minutes."""
        while self.seconds < 60 * until:
            pictures, texts = self.batches[self.steps]
            text = self._embed(texts)
            started = time.perf_counter()
            self._step(pictures, text * (torch.rand(len(text), 1) > 0.1))
            self.seconds += time.perf_counter() - started

    @torch.no_grad()
    def draw(self, captions):
        """A picture for each caption."""
        pictures = []
        for start in range(0, len(captions), 32):
            text = self._embed(captions[start : start + 32])
            scheduler = FlowMatchEulerDiscreteScheduler(shift=SHIFT)
            scheduler.set_timesteps(SAMPLING_STEPS)
            x = torch.randn(len(text), 3, 64, 64, generator=torch.Generator().manual_seed(start))
            for moment in scheduler.timesteps:
                sigma = (moment / 1000).expand(len(x))
                with self._autocast():
                    velocity = self.ema(x, sigma, text)
                    unconditional = self.ema(x, sigma, torch.zeros_like(text))
                    velocity = torch.lerp(unconditional, velocity, GUIDANCE)
                x = scheduler.step(velocity, moment, x).prev_sample
            pictures += map(Image.fromarray, to_pixels(x))
        return pictures

    def _step(self, pictures, text):
        left = 1 - self.seconds / (60 * self.minutes)
        factor = min((self.steps + 1) / 50, 1, left / 0.3)
        for group in self.optimiser.param_groups:
            group["lr"] = RATE * factor
        sigma = (torch.randn(len(pictures)) + math.log(SHIFT)).sigmoid()
        noise = torch.randn_like(pictures)
        with self._autocast():
            noisy = torch.lerp(pictures, noise, sigma[:, None, None, None])
            loss = F.mse_loss(self.network(noisy, sigma, text), noise - pictures)
        loss.backward()
        nn.utils.clip_grad_norm_(self.network.parameters(), 1.0)
        self.optimiser.step()
        self.optimiser.zero_grad()
        self.steps += 1
        keep = min(0.999, self.steps / (self.steps + 9))
        with torch.no_grad():
            for mean, live in zip(self.ema.parameters(), self.network.parameters(), strict=True):
                mean.lerp_(live, 1 - keep)

    def _embed(self, texts):
        if new := [text for text in texts if text not in self.embeddings]:
            with self._autocast():
                self.embeddings |= zip(new, self.text_encoder(new).mean().float(), strict=True)
        return torch.stack([self.embeddings[text] for text in texts])

    def _autocast(self):
        return torch.autocast("cpu", torch.bfloat16, has_bfloat16(CPU))
