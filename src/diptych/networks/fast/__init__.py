"""The networks of the `fast` recipe."""

import torch
from torch import Tensor, nn

from diptych.config.fast import FastConfig
from diptych.networks.backbone import CHANNELS, Backbone
from diptych.networks.base import Codes, Networks
from diptych.networks.fast.encoders import ContentEncoder, Seen, StyleEncoder, StyleScale, TextHead
from diptych.networks.fast.generator import Generator
from diptych.networks.fast.layers import GRID, Standardise, resize
from diptych.networks.fast.prior import StylePrior
from diptych.networks.text import load_text_encoder
from diptych.networks.tokens import Tokens


class FastNetworks(Networks):
    """A small generator and small encoders on top of a frozen ResNet-18 and MiniLM."""

    def __init__(self, config: FastConfig, device: torch.device) -> None:
        super().__init__()
        sizes = config.networks
        self.backbone = Backbone(device)
        self.text = load_text_encoder(config, device)
        self.style_size = GRID * GRID * sizes.style_channels + sizes.style_globals
        self.style_noise_size = 1 + self.style_size
        self.content_size, self.content_noise = sizes.content_size, sizes.content_noise

        self.standardise = nn.ModuleList(Standardise(channels, 1, 1) for channels in CHANNELS)
        self.text_head = TextHead(sizes, self.text.width)
        self.content_encoder = ContentEncoder(sizes)
        self.style_encoder = StyleEncoder(sizes)
        self.style_scale = StyleScale(sizes)
        self.prior = StylePrior(self.style_size)
        self.generator = Generator(sizes, config.size)

    def frozen_parts(self) -> dict[str, dict[str, str]]:
        return {"backbone": self.backbone.identity, "text": self.text.identity}

    def frozen_maps(self, pictures: Tensor) -> list[Tensor]:
        """The backbone's maps, always of a 64 px picture, so that they line up with the style."""
        return self.backbone(resize(pictures, 64))

    def fit_scales(self, maps: list[list[Tensor]], tokens: list[Tokens]) -> None:
        """Standardise the frozen features by some batches of `frozen_maps` and of captions."""
        for scale, stage in zip(self.standardise, zip(*maps, strict=True), strict=True):
            assert isinstance(scale, Standardise)
            scale.fit(torch.cat(stage).permute(0, 2, 3, 1).flatten(0, 2))
        self.text_head.standardise.fit(torch.cat([t.features[t.mask] for t in tokens]))

    def see(self, pictures: Tensor, maps: list[Tensor] | None = None) -> Seen:
        """Pictures with their standardised maps. Pass `frozen_maps` if they are at hand."""
        maps = self.frozen_maps(pictures) if maps is None else maps
        return Seen(pictures, *(scale(x) for scale, x in zip(self.standardise, maps, strict=True)))

    def read(self, tokens: Tokens) -> Tensor:
        return self.text_head(tokens)

    def sample_content(self, meaning: Tensor, noise: Tensor) -> Tensor:
        return meaning + self.content_noise * noise

    def sample_style(self, noise: Tensor, variety: float = 1.0) -> Tensor:
        return self.prior(noise, variety)

    def encode(self, pictures: Tensor) -> Codes:
        seen = self.see(pictures)
        return Codes(self.style_scale(self.style_encoder(seen)), self.content_encoder(seen))

    def decode(self, style: Tensor, content: Tensor) -> Tensor:
        return self.generator(style, content)
