"""E(x), which infers both codes from a picture, and the head that gives a text its content."""

from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from diptych.networks.backbone import CHANNELS
from diptych.networks.tokens import Tokens
from diptych.recipes.fast.config import FastNetworkConfig
from diptych.recipes.fast.layers import (
    GRID,
    AttentionPool,
    Standardise,
    activation,
    conv,
    join_style,
    mlp,
    thumbnail,
)


class FeatureMaps(NamedTuple):
    """Pictures with their standardised frozen maps."""

    pictures: Tensor
    """Any alpha is premultiplied, over grey."""

    fine: Tensor
    """(B, 64, 16, 16)."""

    middle: Tensor
    """(B, 128, 8, 8)."""

    coarse: Tensor
    """(B, 256, 4, 4)."""


def _thumbnail(features: FeatureMaps) -> Tensor:
    """Folded into 8×8, with four channels for each of the picture's."""
    folded = F.pixel_unshuffle(thumbnail(features.pictures), 2)
    return (2 * folded).to(features.middle.dtype)


def _normalise(content: Tensor) -> Tensor:
    return F.layer_norm(content.float(), content.shape[1:])


class StyleEncoder(nn.Module):
    """ẑ, before it is standardised."""

    def __init__(self, config: FastNetworkConfig, channels: int) -> None:
        super().__init__()
        width = config.width * 3 // 4
        self.near = nn.Conv2d(CHANNELS[1] + 4 * channels, width, 1)
        self.far = nn.Conv2d(CHANNELS[2], width, 1)
        self.trunk = nn.Sequential(activation(), conv(width, width), activation())
        self.layout = conv(width, config.style_channels)
        self.overall = nn.Linear(width, config.style_globals)
        # Averages alone drown the colour of a thin stroke, so the globals also see extremes.
        self.colours = nn.Sequential(nn.Linear(channels, 32), nn.ReLU())
        self.palette = mlp(2 * 32, width, config.style_globals)

    def forward(self, features: FeatureMaps) -> Tensor:
        near = self.near(torch.cat([features.middle, _thumbnail(features)], 1))
        x = self.trunk(near + F.interpolate(self.far(features.coarse), scale_factor=2.0))
        layout = self.layout(x).float()
        # What holds everywhere, such as a plain background's colour, is for the globals to carry.
        layout = layout - layout.mean((2, 3), keepdim=True)
        colours = self.colours(2 * thumbnail(features.pictures).flatten(2).transpose(1, 2))
        palette = self.palette(torch.cat([colours.mean(1), colours.amax(1)], 1))
        return join_style(layout, self.overall(x.mean((2, 3))).float() + palette)


class StyleScale(nn.Module):
    """Centres each number of ẑ, and gives the map and the globals a variance of one each.

    Fixed power is what makes noise a bottleneck. Unlike a KL penalty it cannot be met by ignoring
    the picture, and the map cannot spend it on anything but differences of layout.
    """

    mean: Tensor
    spread: Tensor

    def __init__(self, config: FastNetworkConfig) -> None:
        super().__init__()
        self.sizes = [GRID * GRID * config.style_channels, config.style_globals]
        self.register_buffer("mean", torch.zeros(sum(self.sizes)))
        self.register_buffer("spread", torch.ones(sum(self.sizes)))

    def forward(self, raw: Tensor, measure: bool = False) -> Tensor:
        """With `measure`, use this batch's figures and keep them; otherwise use the kept ones."""
        if not measure:
            return (raw - self.mean) / self.spread
        mean = raw.mean(0)
        parts = (raw - mean).square().mean(0).split(self.sizes)
        spread = torch.cat([(part.mean() + 1e-6).sqrt().expand_as(part) for part in parts])
        self.mean.copy_(mean.detach())
        self.spread.copy_(spread.detach())
        return (raw - mean) / spread


class ContentEncoder(nn.Module):
    """ĉ, in the same space as the content of a text."""

    def __init__(self, config: FastNetworkConfig, channels: int) -> None:
        super().__init__()
        width = config.width // 4 * 4
        self.early = mlp(CHANNELS[0] + CHANNELS[1] + 4 * channels, width, width)
        self.pool = AttentionPool(width)
        self.head = mlp(width + CHANNELS[2], 2 * width, config.content_size)

    def forward(self, features: FeatureMaps) -> Tensor:
        cells = torch.cat(
            [F.avg_pool2d(features.fine, 2), features.middle, _thumbnail(features)], 1
        )
        pooled = self.pool(self.early(cells.flatten(2).transpose(1, 2)))
        return _normalise(self.head(torch.cat([pooled, features.coarse.mean((2, 3))], 1)))


class TextHead(nn.Module):
    """c. It weighs single tokens, so words that say nothing about the picture are passed over,
    and it sees each token's neighbours, so "red petals" differs from "red centre"."""

    def __init__(self, config: FastNetworkConfig, token_width: int) -> None:
        super().__init__()
        width = config.width // 4 * 4
        self.standardise = Standardise(token_width)
        self.word = nn.Sequential(nn.Dropout(0.1), nn.Linear(token_width, width))
        self.phrase = nn.Linear(5 * width, width)
        self.pool = AttentionPool(width)
        self.head = mlp(width, 2 * width, config.content_size)

    def forward(self, tokens: Tokens, dropout: float = 0.0) -> Tensor:
        """`dropout` comes on top of the usual one."""
        features = F.dropout(self.standardise(tokens.features), dropout, self.training)
        words = self.word(features) * tokens.mask[..., None]
        padded = F.pad(F.leaky_relu(words, 0.2), (0, 0, 2, 2))
        windows = torch.cat([padded[:, at : at + words.shape[1]] for at in range(5)], 2)
        phrases = words + F.leaky_relu(self.phrase(windows), 0.2)
        return _normalise(self.head(self.pool(phrases, tokens.mask)))
