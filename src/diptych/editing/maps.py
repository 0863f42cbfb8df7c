"""Maps over a picture: tensors whose last two axes are its rows and its columns."""

from functools import lru_cache

import torch
import torch.nn.functional as F
from torch import Tensor


def resized(maps: Tensor, size: torch.Size | tuple[int, int]) -> Tensor:
    """At so many rows and columns."""
    flat = maps.reshape(1, -1, *maps.shape[-2:]).float()
    flat = F.interpolate(flat, size, mode="bilinear", antialias=size[0] < maps.shape[-2])
    return flat.view(*maps.shape[:-2], *size)


def blurred(maps: Tensor, sigma: float) -> Tensor:
    """By a Gaussian. At these sizes, two products of matrices are quicker than a convolution."""
    down, across = (_gaussian(length, sigma) for length in maps.shape[-2:])
    return down @ maps @ across.T


def averaged(values: Tensor, weights: Tensor, sigma: float) -> Tensor:
    """The weighted mean of the `values` near each place."""
    return blurred(values * weights, sigma) / blurred(weights, sigma).clamp(min=1e-12)


def grown(mask: Tensor, steps: int) -> Tensor:
    """A boolean mask with a rim of so many pixels."""
    wide = F.max_pool2d(mask[None].float(), (1, 2 * steps + 1), 1, (0, steps))
    return F.max_pool2d(wide, (2 * steps + 1, 1), 1, (steps, 0))[0] > 0


def ramp(values: Tensor, start: float, end: float) -> Tensor:
    """0 up to `start`, and 1 from `end`."""
    return ((values - start) / (end - start)).clamp(0, 1)


@lru_cache(16)
def _gaussian(length: int, sigma: float) -> Tensor:
    at = torch.arange(length)
    exponents = ((at[:, None] - at) / sigma).square() / -2
    return exponents.masked_fill(exponents < -20, -torch.inf).softmax(1)  # tinier ones are slow
