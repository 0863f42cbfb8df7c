"""What a pixel's own look tells: whether it is commoner in the subject or in the ground nearby.

A look is one of a few `kinds`, such as a photo's main colours. They are given as (K, H, W): how far
each pixel belongs to each.
"""

import math

import torch
import torch.nn.functional as F
from scipy import ndimage
from torch import Tensor

from diptych.editing.maps import blurred, ramp, resized

_CELLS = 24
_AT_ONCE = 8  # kinds, which bounds the memory
_REACH = 0.14  # of the picture's side: how far the evidence carries
_SHADOW_TINT, _SHADOW_DEPTHS = 0.02, (0.3, 0.7)
_ROUGHNESS = (-6.6, -3.0, 7)  # the logarithms of the least and the most contrast, and the steps


def shares_nearby(kinds: Tensor, where: Tensor) -> Tensor:
    """The share of each kind in what lies `where` a mask says, about each cell of a coarse grid."""
    cell = max(round(math.sqrt(where.numel()) / _CELLS), 1)
    cells = [F.avg_pool2d(few * where, cell, ceil_mode=True) for few in kinds.split(_AT_ONCE)]
    counts = blurred(torch.cat(cells), _REACH * _CELLS)
    return counts / (counts.sum(0) + 1e-3)


def evidence(kinds: Tensor, subject: Tensor, ground: Tensor, rarest: float = 0.002) -> Tensor:
    """The log odds that each pixel is the subject's, from the two sides' `shares_nearby`."""
    odds = ((subject + rarest) / (ground + rarest)).log()
    total = torch.zeros(kinds.shape[1:])
    for few, theirs in zip(kinds.split(_AT_ONCE), odds.split(_AT_ONCE), strict=True):
        total += resized(theirs, total.shape).mul_(few).sum(0)
    return total


def in_shadow(shares: Tensor, shades: Tensor, colours: Tensor) -> Tensor:
    """The `shares` that a shadow would make of those. It scales all three Oklab `colours` alike."""
    means = shades.flatten(1) @ colours.flatten(1).T / (shades.sum((1, 2))[:, None] + 1e-6)
    scale = means[:, None, 0] / (means[:, 0] + 1e-3)  # by the dark shade, and then the lit one
    tint = (means[:, None, 1:] - scale[..., None] * means[:, 1:]).norm(dim=2) / _SHADOW_TINT
    darkens = (-tint.square() / 2).exp() * (scale < 1) * ramp(scale, *_SHADOW_DEPTHS)
    return torch.tensordot(darkens, shares, 1)


def textures(lightness: Tensor) -> Tensor:
    """Kinds from smooth to rough. A shadow leaves them as they are, and a lone edge is smooth."""
    contrast = (lightness - blurred(lightness, 1.0)).abs() / (lightness + 0.2)
    contrast = ndimage.minimum_filter(ndimage.uniform_filter(contrast.numpy(), 3), 3)
    least, most, count = _ROUGHNESS
    step = (count - 1) * ramp(torch.from_numpy(contrast + 1e-3).log(), least, most)
    return (1 - (step - torch.arange(count)[:, None, None]).abs()).clamp(min=0)
