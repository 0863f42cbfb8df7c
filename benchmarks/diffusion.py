"""What a user would otherwise pick: a small text-conditioned diffusion model from `diffusers`."""

import math

import torch
import torch.nn.functional as F
from diffusers import FlowMatchEulerDiscreteScheduler, UNet2DModel
from peer import CPU, Peer, autocast
from torch import nn

from diptych.networks.minilm import REPOS, MiniLM
from diptych.recipes.fast.muon import MuonAdam, groups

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


class Diffusion(Peer):
    """Flow matching, with guidance."""

    def __init__(self, data, minutes):
        torch.manual_seed(0)
        self.text_encoder, self.embeddings = MiniLM(REPOS["minilm"], 6, CPU), {}
        network = Denoiser().to(memory_format=torch.channels_last)
        self.optimiser = MuonAdam(*groups([network], muon=(RATE, 0.9), adam=(RATE, 0.9)))
        super().__init__(data, minutes, BATCH, network, [self.optimiser])

    def read(self, texts):
        if new := [text for text in texts if text not in self.embeddings]:
            with autocast():
                self.embeddings |= zip(new, self.text_encoder(new).mean().float(), strict=True)
        return torch.stack([self.embeddings[text] for text in texts])

    def learn(self, pictures, text):
        text = text * (torch.rand(len(text), 1) > 0.1)
        sigma = (torch.randn(len(pictures)) + math.log(SHIFT)).sigmoid()
        noise = torch.randn_like(pictures)
        with autocast():
            noisy = torch.lerp(pictures, noise, sigma[:, None, None, None])
            loss = F.mse_loss(self.network(noisy, sigma, text), noise - pictures)
        loss.backward()
        nn.utils.clip_grad_norm_(self.network.parameters(), 1.0)
        self.optimiser.step()
        self.optimiser.zero_grad()

    def sample(self, text, random):
        scheduler = FlowMatchEulerDiscreteScheduler(shift=SHIFT)
        scheduler.set_timesteps(SAMPLING_STEPS)
        x = torch.randn(len(text), 3, 64, 64, generator=random)
        for moment in scheduler.timesteps:
            sigma = (moment / 1000).expand(len(x))
            with autocast():
                velocity = self.ema(x, sigma, text)
                unconditional = self.ema(x, sigma, torch.zeros_like(text))
                velocity = torch.lerp(unconditional, velocity, GUIDANCE)
            x = scheduler.step(velocity, moment, x).prev_sample
        return x
