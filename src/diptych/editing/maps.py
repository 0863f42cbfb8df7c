"""Maps over a picture: tensors whose last two axes are its rows and its columns."""

from functools import lru_cache

import torch
import torch.nn.functional as F
from torch import Tensor

_ROWS = 48


def resized(maps: Tensor, size: torch.Size | tuple[int, int]) -> Tensor:
    """At so many rows and columns."""
    flat = maps.reshape(1, -1, *maps.shape[-2:]).float()
    flat = F.interpolate(flat, size, mode="bilinear", antialias=size[0] < maps.shape[-2])
    return flat.view(*maps.shape[:-2], *size)


def pooled(maps: Tensor, step: int) -> Tensor:
    """The means of squares of about that side."""
    rows, columns = (-(-length // step) for length in maps.shape[-2:])
    return maps if step == 1 else resized(maps, (rows, columns))


def blurred(maps: Tensor, sigma: float) -> Tensor:
    """By a Gaussian. At these sizes, products with a banded matrix are quicker than convolving."""
    down, across = (_bands(length, sigma) for length in maps.shape[-2:])
    maps = torch.cat([band @ maps[..., span, :] for span, band in down], -2)
    return torch.cat([maps[..., span] @ band.T for span, band in across], -1)


def averaged(values: Tensor, weights: Tensor, sigma: float) -> Tensor:
    """The weighted mean of the `values` near each place."""
    return blurred(values * weights, sigma) / blurred(weights, sigma).clamp(min=1e-12)


def grown(mask: Tensor, steps: int) -> Tensor:
    """A boolean mask with a rim of so many pixels."""
    wider = mask.numpy().copy()
    for view in (wider, wider.T) * steps:
        view[1:] |= view[:-1]
        view[:-1] |= view[1:]
    return torch.from_numpy(wider)


def ramp(values: Tensor, start: float, end: float) -> Tensor:
    """0 up to `start`, and 1 from `end`."""
    return ((values - start) / (end - start)).clamp(0, 1)


@lru_cache(16)
def _bands(length: int, sigma: float) -> list[tuple[slice, Tensor]]:
    """The rows of a blur's matrix, a few at a time and without their zeros."""
    at = torch.arange(length)
    exponents = ((at[:, None] - at) / sigma).square() / -2
    matrix = exponents.masked_fill(exponents < -20, -torch.inf).softmax(1)  # tinier ones are slow
    bands = []
    for rows in matrix.split(_ROWS):
        used = rows.any(0).nonzero()
        span = slice(int(used[0]), int(used[-1]) + 1)
        bands.append((span, rows[:, span].contiguous()))
    return bands
