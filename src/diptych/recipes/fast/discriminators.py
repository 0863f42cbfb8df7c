"""The networks that only training needs: the discriminators, and the reader of leaks."""

from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from diptych.data.frames import Frame
from diptych.networks.backbone import CHANNELS
from diptych.recipes.fast.config import FastNetworkConfig
from diptych.recipes.fast.encoders import FeatureMaps
from diptych.recipes.fast.layers import activation, conv, mlp, split_style
from diptych.runtime.graphs import has_graphs

_NARROWER = 2  # than the generator, which leaves more of a step's time to that


def trunk(channels: list[int], strides: list[int]) -> nn.Sequential:
    """Convolutions from each number of channels to the next."""
    layers = nn.Sequential()
    for inputs, outputs, stride in zip(channels, channels[1:], strides, strict=False):
        layers.extend([conv(inputs, outputs, stride), activation()])
    return layers


def _map_trunks(width: int) -> list[nn.Sequential]:
    """For each frozen map, the layers that take it to 4×4 patches."""
    return [
        trunk([CHANNELS[0], width * 3 // 4, width], [2, 2]),
        trunk([CHANNELS[1], width, width], [2, 1]),
        trunk([CHANNELS[2], width, width], [1, 1]),
    ]


class Tiles(nn.Conv2d):
    """Cuts a picture into 16×16 tiles. The cuts move at random, or they would be drawn in."""

    def __init__(self, frame: Frame, outputs: int) -> None:
        tile = -(-frame.height // 16), -(-frame.width // 16)
        super().__init__(frame.channels, outputs, tile, tile)
        self.spare = (0, 0, 0, -frame.width % 16, 0, -frame.height % 16)

    def forward(self, pictures: Tensor) -> Tensor:
        pixels = pictures.permute(0, 2, 3, 1)
        pixels = F.pad(pixels, self.spare) if any(self.spare) else pixels
        if has_graphs(pixels.device):  # a graph would repeat shifts that were drawn on the host
            pixels = _rolled(pixels, torch.randint(max(self.stride), (2,), device=pixels.device))
        else:
            pixels = pixels.roll(torch.randint(max(self.stride), (2,)).tolist(), (1, 2))
        return super().forward(pixels.permute(0, 3, 1, 2))


def _rolled(pixels: Tensor, shifts: Tensor) -> Tensor:
    """`roll` of (B, H, W, C) pixels, by two shifts that need not be read from the device."""
    rows, columns = (
        (torch.arange(side, device=pixels.device) - shift) % side
        for side, shift in zip(pixels.shape[1:3], shifts, strict=True)
    )
    places = torch.arange(pixels[0].numel(), device=pixels.device).view(pixels.shape[1:])
    sources = places[rows[:, None], columns].flatten().expand(len(pixels), -1)
    return pixels.flatten(1).gather(1, sources).view(pixels.shape)


class PatchDiscriminator(nn.Module):
    """Scores 4×4 patches. D_x and D_x,φ share all weights but the projection of the content."""

    def __init__(self, trunk: nn.Module, width: int, content_size: int) -> None:
        super().__init__()
        self.trunk, self.score = trunk, nn.Linear(width, 1)
        self.projection = nn.Linear(width, content_size, bias=False)
        nn.init.uniform_(self.projection.weight, -(content_size**-0.5), content_size**-0.5)

    def forward(self, x: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The patches' (B, 16) scores, what they show as (B, 16, C), and their features."""
        features = self.trunk(x).flatten(2).transpose(1, 2)
        return self.score(features).squeeze(2), self.projection(features), features


class Scores(NamedTuple):
    """What the discriminators make of B pictures, over P patches in all."""

    plain: Tensor
    """(B, P) scores with no caption."""

    shown: Tensor
    """(B, P, C): what each patch shows, to be matched with a content."""

    joint: Tensor
    """(B, 1) scores of the pictures together with their codes."""

    def given(self, content: Tensor) -> Tensor:
        """(B, P) scores of the pictures as pictures of these contents."""
        return given_content(self.plain, self.shown, content)


def given_content(plain: Tensor, shown: Tensor, content: Tensor) -> Tensor:
    """Patches' scores, raised as far as what they show agrees with each picture's content."""
    return plain + 0.1 * (shown * content[:, None]).sum(2)


class Discriminators(nn.Module):
    """One on the pixels, one on each frozen map, and the joint one on (picture, codes)."""

    def __init__(self, config: FastNetworkConfig, frame: Frame, style_size: int) -> None:
        super().__init__()
        width, content_size = config.width // _NARROWER, config.content_size
        pixels = nn.Sequential(
            Tiles(frame, width // 2),
            activation(),
            *trunk([width // 2, width * 3 // 4, width], [2, 2]),
        )
        self.patches = nn.ModuleList(
            PatchDiscriminator(layers, width, content_size)
            for layers in (pixels, *_map_trunks(width))
        )
        self.picture_side = nn.Linear(16 * width, width)
        self.code_side = nn.Linear(style_size + content_size, width)
        self.joint = nn.Sequential(activation(), mlp(3 * width, 2 * width, 1))

    def forward(self, features: FeatureMaps, codes: Tensor) -> Scores:
        judged = [discriminator(x) for discriminator, x in zip(self.patches, features, strict=True)]
        scores, shown, hidden = zip(*judged, strict=True)
        u, v = self.picture_side(hidden[-1].flatten(1)), self.code_side(codes)
        joint = self.joint(torch.cat([u, v, u * v], 1))
        return Scores(torch.cat(scores, 1).float(), torch.cat(shown, 1).float(), joint.float())


class DetailDiscriminator(nn.Module):
    """Scores close-ups by their frozen maps. In a whole picture, texture is too fine for those."""

    def __init__(self, config: FastNetworkConfig) -> None:
        super().__init__()
        width = config.width // _NARROWER
        self.heads = nn.ModuleList(t.append(nn.Conv2d(width, 1, 1)) for t in _map_trunks(width))

    def forward(self, features: FeatureMaps) -> Tensor:
        """(B, P) scores."""
        scores = [head(x).flatten(1) for head, x in zip(self.heads, features[1:], strict=True)]
        return torch.cat(scores, 1).float()


class LeakReader(nn.Module):
    """Guesses the content from the style, wherever in the map it shows."""

    def __init__(self, config: FastNetworkConfig, style_size: int) -> None:
        super().__init__()
        width = config.width // _NARROWER
        self.channels = config.style_channels
        self.local = nn.Sequential(conv(self.channels, width), activation(), conv(width, width, 2))
        self.head = mlp(style_size + 2 * width, 4 * width, config.content_size)

    def forward(self, style: Tensor) -> Tensor:
        x = F.leaky_relu(self.local(split_style(style, self.channels)[0]), 0.2)
        return self.head(torch.cat([style, x.mean((2, 3)), x.amax((2, 3))], 1)).float()
