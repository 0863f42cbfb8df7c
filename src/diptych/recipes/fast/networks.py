"""The networks of the `fast` recipe."""

import torch
from torch import Tensor, nn

from diptych.data.frames import Frame
from diptych.networks.backbone import CHANNELS, Backbone
from diptych.networks.base import Codes, Networks
from diptych.networks.tokens import Tokens
from diptych.recipes.fast.alpha import on_checkerboard, premultiplied, without_haze
from diptych.recipes.fast.config import FastConfig
from diptych.recipes.fast.encoders import (
    ContentEncoder,
    FeatureMaps,
    StyleEncoder,
    StyleScale,
    TextHead,
)
from diptych.recipes.fast.generator import Generator
from diptych.recipes.fast.layers import GRID, Standardise, resize
from diptych.recipes.fast.palette import Palette
from diptych.recipes.fast.prior import StylePrior

_IMITATED = 32  # pictures


class FastNetworks(Networks):
    """A small generator and small encoders on top of a frozen ResNet-18 and MiniLM."""

    def __init__(self, config: FastConfig, device: torch.device) -> None:
        super().__init__(config, device)
        sizes, self.frame = config.networks, Frame.of(config)
        self.backbone = Backbone(device)
        self.style_size = GRID * GRID * sizes.style_channels + sizes.style_globals
        self.style_noise_size = 1 + self.style_size
        self.suits_styles = sizes.style_match > 0
        self.content_noise = sizes.content_noise

        self.standardise = nn.ModuleList(Standardise(channels, 1, 1) for channels in CHANNELS)
        self.text_head = TextHead(sizes, self.text.width)
        self.content_encoder = ContentEncoder(sizes, config.channels)
        self.style_encoder = StyleEncoder(sizes, config.channels)
        self.style_scale = StyleScale(sizes)
        self.prior = StylePrior(sizes, self.style_size)
        self.generator = Generator(sizes, self.frame)
        self.palette = Palette(config.channels) if self.frame.pixel_art else None

    def frozen_parts(self) -> dict[str, dict[str, str]]:
        return {"backbone": self.backbone.identity} | super().frozen_parts()

    def frozen_maps(self, pictures: Tensor) -> list[Tensor]:
        """The backbone's maps, always of 64×64 pixels, so that they line up with the style."""
        return self.backbone(on_checkerboard(resize(premultiplied(pictures), 64, 64)))

    def inherit(self, source: Networks) -> None:
        super().inherit(source)
        if (
            isinstance(source, FastNetworks)
            and source.generator.doublings != self.generator.doublings
        ):
            random = torch.Generator().manual_seed(0)
            device = self.prior.styles.device
            style, content = (
                torch.randn(_IMITATED, size, generator=random).to(device)
                for size in (self.style_noise_size, self.content_size)
            )
            style = self.sample_style(style)
            self.generator.imitate(style, content, source.generator(style, content))

    def fit_scales(self, maps: list[list[Tensor]], tokens: list[Tokens]) -> None:
        """Standardise the frozen features by some batches of `frozen_maps` and of captions."""
        for scale, stage in zip(self.standardise, zip(*maps, strict=True), strict=True):
            assert isinstance(scale, Standardise)
            scale.fit(torch.cat(stage).permute(0, 2, 3, 1).flatten(0, 2))
        self.text_head.standardise.fit(torch.cat([t.features[t.mask] for t in tokens]))

    def features(self, pictures: Tensor, maps: list[Tensor] | None = None) -> FeatureMaps:
        """Pictures with their standardised maps. Pass `frozen_maps` if they are at hand."""
        maps = self.frozen_maps(pictures) if maps is None else maps
        scaled = (scale(x) for scale, x in zip(self.standardise, maps, strict=True))
        return FeatureMaps(premultiplied(pictures), *scaled)

    def condition(self, tokens: Tokens) -> Tensor:
        return self.text_head(tokens)

    def sample_content(self, condition: Tensor, noise: Tensor) -> Tensor:
        return condition + self.content_noise * noise

    def sample_style(self, noise: Tensor, variety: float = 1.0) -> Tensor:
        return self.prior(noise, variety)

    def suitable_style(self, noise: Tensor, content: Tensor, variety: float = 1.0) -> Tensor:
        return self.prior(noise, variety, content)

    def encode(self, pictures: Tensor) -> Codes:
        features = self.features(pictures)
        return Codes(self.style_scale(self.style_encoder(features)), self.content_encoder(features))

    def decode(self, style: Tensor, content: Tensor) -> Tensor:
        pictures = self.generator(style, content)
        pictures = without_haze(pictures) if self.frame.alpha else pictures
        return self.palette(pictures) if self.palette else pictures
