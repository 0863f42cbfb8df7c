"""Small pieces that the `fast` networks share."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

GRID = 8
"""The side of the style map."""


def activation() -> nn.Module:
    return nn.LeakyReLU(0.2)


def conv(inputs: int, outputs: int, stride: int = 1, bias: bool = True) -> nn.Conv2d:
    """A 3×3 convolution that keeps the size, or divides it by `stride`."""
    return nn.Conv2d(inputs, outputs, 3, stride, 1, bias=bias)


def mlp(inputs: int, hidden: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(nn.Linear(inputs, hidden), activation(), nn.Linear(hidden, outputs))


def resize(maps: Tensor, height: int, width: int) -> Tensor:
    """Pictures or maps at that size. They are reduced by averaging, so that no pixel is skipped."""
    steps = max(round(maps.shape[2] / height), 1), max(round(maps.shape[3] / width), 1)
    if maps.shape[2:] != (size := (steps[0] * height, steps[1] * width)):
        maps = F.interpolate(maps, size=size, mode="bilinear")
    return maps if steps == (1, 1) else F.avg_pool2d(maps, steps)


def thumbnail(pictures: Tensor) -> Tensor:
    """At 16×16, whatever their shape."""
    return resize(pictures, 2 * GRID, 2 * GRID)


def split_style(style: Tensor, channels: int) -> tuple[Tensor, Tensor]:
    """The (B, channels, 8, 8) map and the (B, G) globals in a (B, S) style."""
    cut = GRID * GRID * channels
    return style[:, :cut].unflatten(1, (GRID, GRID, channels)).permute(0, 3, 1, 2), style[:, cut:]


def join_style(layout: Tensor, overall: Tensor) -> Tensor:
    """The inverse of `split_style`."""
    return torch.cat([layout.permute(0, 2, 3, 1).flatten(1), overall], 1)


class Standardise(nn.Module):
    """Centre and scale each channel by figures from a sample of the data."""

    mean: Tensor
    scale: Tensor

    def __init__(self, *shape: int) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(shape))
        self.register_buffer("scale", torch.ones(shape))

    def fit(self, rows: Tensor) -> None:
        """Take the figures from (N, channels) rows. Channels that barely vary stay small."""
        std, mean = torch.std_mean(rows.float(), 0, correction=0)
        self.mean.copy_(mean.view_as(self.mean))
        self.scale.copy_((std + 0.2 * std.mean() + 1e-3).reciprocal().view_as(self.scale))

    def forward(self, x: Tensor) -> Tensor:
        return torch.addcmul((-self.mean * self.scale).to(x.dtype), x, self.scale.to(x.dtype))


class AttentionPool(nn.Module):
    """Averages over a set of features, each head weighting the members that it cares for."""

    def __init__(self, width: int, heads: int = 4) -> None:
        super().__init__()
        self.score = nn.Linear(width, heads)

    def forward(self, members: Tensor, mask: Tensor | None = None) -> Tensor:
        """(B, N, width) to (B, width). Members that the (B, N) mask rules out are ignored."""
        scores = self.score(members)
        if mask is not None:
            scores = scores.masked_fill(~mask[..., None], -torch.inf)
        weights = scores.softmax(1)[..., None]
        return (weights * members.unflatten(2, (scores.shape[2], -1))).sum(1).flatten(1)
