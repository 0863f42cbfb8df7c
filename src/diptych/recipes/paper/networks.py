"""The networks of the paper's recipes: HDGAN, and HDGAN with either kind of encoder."""

from typing import ClassVar

import torch
from torch import Tensor, nn

from diptych.networks.base import Codes, Networks
from diptych.networks.tokens import Tokens
from diptych.recipes.paper.config import FamilyConfig, HdganConfig
from diptych.recipes.paper.distributions import DISTRIBUTIONS, Gaussian
from diptych.recipes.paper.generator import Generator
from diptych.recipes.paper.layers import Trunk, initialise, leaky


class HdganNetworks(Networks):
    """The baseline: c is sampled from a caption's embedding φ, and z from N(0, I)."""

    lacks: ClassVar = dict.fromkeys(
        Codes._fields,
        "the hdgan baseline has no encoder. Use a fast or a paper model, or for styles alone, add "
        "one with --recipe detached",
    )
    fixed_style: Tensor

    def __init__(self, config: FamilyConfig, device: torch.device) -> None:
        super().__init__(config, device)
        sizes = config.networks
        self.style_size = self.style_noise_size = sizes.style_size
        self.distribution = DISTRIBUTIONS[sizes.content]
        self.z = config.networks.z if isinstance(config, HdganConfig) else "sampled"
        self.takes_style = self.z == "sampled"

        parameters = self.distribution.parameters_each * self.content_size
        self.conditioning = nn.Sequential(nn.Linear(self.text.width, parameters))
        if isinstance(self.distribution, Gaussian):
            self.conditioning.append(leaky())
        inputs = self.content_size + self.style_size * (self.z != "removed")
        self.generator = Generator(sizes.width, config.shape.width, inputs)
        initialise(self.generator)
        if self.z == "fixed":
            self.register_buffer("fixed_style", torch.randn(self.style_size))

    def condition(self, tokens: Tokens) -> Tensor:
        return self.conditioning(tokens.mean())

    def sample_content(self, condition: Tensor, noise: Tensor) -> Tensor:
        return self.distribution.sample(condition, noise)

    def any_content(self, noise: Tensor) -> Tensor:
        prior = torch.zeros_like(noise).repeat(1, self.distribution.parameters_each)
        return self.distribution.sample(prior, noise)

    def encode(self, pictures: Tensor) -> Codes:
        return Codes(*pictures.new_empty(2, pictures.shape[0], 0))

    def decode(self, style: Tensor, content: Tensor) -> Tensor:
        if self.z == "fixed":
            style = self.fixed_style.expand_as(style)
        return self.generator(content if self.z == "removed" else torch.cat([content, style], 1))


class DualNetworks(HdganNetworks):
    """The paper's: one encoder gives the distributions of both ẑ and ĉ."""

    lacks: ClassVar = {}

    def __init__(self, config: FamilyConfig, device: torch.device) -> None:
        super().__init__(config, device)
        self._cut = [2 * self.style_size, self.distribution.parameters_each * self.content_size]
        self.encoder = _encoder(config, sum(self._cut))

    def infer(self, pictures: Tensor, noise: Codes) -> Codes:
        """ẑ and ĉ, sampled by reparameterisation from standard normal `noise`."""
        style, content = self.encoder(pictures).split(self._cut, 1)
        return Codes(
            Gaussian().sample(style, noise.style), self.sample_content(content, noise.content)
        )

    def encode(self, pictures: Tensor) -> Codes:
        return self.infer(pictures, Codes(pictures.new_zeros(()), pictures.new_zeros(())))


class DetachedNetworks(HdganNetworks):
    """The baseline with Reed et al.'s style encoder S, which learns once the generator is done."""

    lacks: ClassVar = {
        "content": "a detached encoder infers the style alone. Give a prompt with a style picture"
    }

    def __init__(self, config: FamilyConfig, device: torch.device) -> None:
        super().__init__(config, device)
        self.style_encoder = _encoder(config, self.style_size)

    def encode(self, pictures: Tensor) -> Codes:
        return super().encode(pictures)._replace(style=self.style_encoder(pictures).float())


def _encoder(config: FamilyConfig, outputs: int) -> nn.Module:
    """Pictures to a feature (1024 numbers at full width), and that linearly to `outputs`."""
    width = config.networks.width
    encoder = nn.Sequential(
        Trunk(width, config.shape.width),
        nn.Flatten(),
        nn.Linear(16 * width, 2 * width),
        leaky(),
        nn.Linear(2 * width, outputs),
    )
    initialise(encoder)
    return encoder
