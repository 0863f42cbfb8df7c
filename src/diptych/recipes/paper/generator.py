"""HDGAN's generator, G(z, c)."""

import torch
from torch import Tensor, nn

from diptych.recipes.paper.layers import Residual, reflected_conv

_NARROWING_AT = (8, 32, 128, 256)
"""The sides at which the channels halve."""


class Generator(nn.Module):
    """From 4 px up, by nearest upsampling and residual blocks."""

    def __init__(self, width: int, size: int, inputs: int) -> None:
        super().__init__()
        channels = 2 * width
        self.stem = nn.Sequential(nn.Linear(inputs, 16 * channels), nn.BatchNorm1d(16 * channels))
        self.blocks = nn.Sequential(Residual(channels))
        for doubling in range(1, (size // 4).bit_length()):
            self.blocks.append(nn.Upsample(scale_factor=2))
            if 4 << doubling in _NARROWING_AT:
                wider, channels = channels, channels // 2
                self.blocks.extend(
                    [reflected_conv(wider, channels), nn.BatchNorm2d(channels), nn.ReLU(True)]
                )
            self.blocks.append(Residual(channels))
        self.to_pixels = reflected_conv(channels, 3)

    def forward(self, codes: Tensor) -> Tensor:
        x = self.stem(codes).unflatten(1, (-1, 4, 4)).contiguous(memory_format=torch.channels_last)
        return self.to_pixels(self.blocks(x)).float().tanh()
