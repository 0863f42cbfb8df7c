"""A whole recipe: a variational autoencoder whose decoder is also given the caption.

The caption tells the decoder what it can, so the style is left to carry the rest.
"""

from dataclasses import dataclass, field

import torch
import torch.nn.functional as F
from torch import nn

from diptych import Codes, RecipeSpec
from diptych.config import Config, Section, within
from diptych.networks.base import Networks
from diptych.recipes.base import Recipe, Update


@dataclass(frozen=True, kw_only=True)
class TinyLoss(Section):
    kl: float = within(0.002, 0.0)  # --set loss.kl=0.01


@dataclass(frozen=True, kw_only=True)
class TinyConfig(Config):
    loss: TinyLoss = field(default_factory=TinyLoss)


class TinyNetworks(Networks):
    style_size = style_noise_size = 16
    lacks = {"content": "the tiny recipe infers the style alone. Give a prompt"}  # noqa: RUF012

    def __init__(self, config, device):
        super().__init__(config, device)  # sets self.text and self.content_size
        self.size, hidden = config.size, 4 * config.networks.width
        self.text_head = nn.Linear(self.text.width, self.content_size)
        self.encoder = mlp(3 * 32 * 32, hidden, 2 * self.style_size)
        self.generator = mlp(self.style_size + self.content_size, hidden, 3 * 32 * 32)

    def condition(self, tokens):
        return self.text_head(tokens.mean())

    def sample_content(self, condition, noise):
        return condition + 0.1 * noise

    def posterior(self, pictures):
        """The mean and the log deviation of the styles of (B, 3, H, W) pictures."""
        return self.encoder(F.adaptive_avg_pool2d(pictures, 32).flatten(1)).float().chunk(2, 1)

    def encode(self, pictures):
        style, _ = self.posterior(pictures)
        return Codes(style, style[:, :0])

    def decode(self, style, content):
        small = self.generator(torch.cat([style, content], 1)).float().view(-1, 3, 32, 32)
        return F.interpolate(small.tanh(), self.size, mode="bilinear")


class TinyRecipe(Recipe):
    def __init__(self, config, networks, device):
        super().__init__()
        self.config, self.networks = config, networks
        self.optimisers = {"networks": torch.optim.Adam(networks.parameters(), 1e-3)}

    def updates(self, batches, step):
        networks, batch = self.networks, batches[step]
        condition = networks.condition(networks.text(batch.texts))
        content = networks.sample_content(condition, torch.randn_like(condition))
        mean, log_deviation = networks.posterior(batch.pictures)
        style = mean + log_deviation.exp() * torch.randn_like(mean)

        pixels = F.mse_loss(networks.decode(style, content), batch.pictures)
        kl = ((mean.square() + (2 * log_deviation).exp() - 1) / 2 - log_deviation).mean()
        yield Update({"networks": pixels + self.config.loss.kl * kl}, {"pixels": pixels, "kl": kl})


def mlp(inputs, hidden, outputs):
    return nn.Sequential(nn.Linear(inputs, hidden), nn.SiLU(), nn.Linear(hidden, outputs))


SPEC = RecipeSpec(name="tiny", config=TinyConfig, networks=TinyNetworks, step=TinyRecipe)
