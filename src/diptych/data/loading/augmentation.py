"""Data augmentation for small sets: how strong it is, and random views of each picture.

With few captions, each one can serve as its picture's name. The content then holds all of that
picture, background included, and new prompts mean nothing. So captions are augmented too.
"""

import math

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from diptych.config.sizes import Shape

_SMALL_SET, _LARGE_SET = 100, 2_000
_MAX_ROTATION, _MIN_ZOOM = 0.2, 0.75  # in radians, and as a share of the side
_MAX_SHIFT, _MAX_SWELL = 0.12, 0.2  # of a bent picture's middle, in shares of half its side


def augmentation_strength(count: int) -> float:
    """1 for up to 100 pictures or captions, falling on a log scale to 0 for 2,000 or more."""
    return min(max(math.log(_LARGE_SET / count, _LARGE_SET / _SMALL_SET), 0.0), 1.0)


@torch.autocast("cpu", enabled=False)  # bfloat16 would round the grid by parts of a pixel
def warped(pictures: np.ndarray, shape: Shape, random: np.random.Generator) -> np.ndarray:
    """A rotated and zoomed view of that shape from within each of the uint8 (N, H, W, C)."""
    count, aspect = len(pictures), shape.width / shape.height
    angle, zoom = (
        random.uniform(-_MAX_ROTATION, _MAX_ROTATION, count),
        random.uniform(_MIN_ZOOM, 1, count),
    )
    cos, sin = np.cos(angle), np.sin(angle)
    scale = zoom / (cos + np.abs(sin) * max(aspect, 1 / aspect))  # so that corners stay inside
    x, y = (1 - zoom) * random.uniform(-1, 1, (2, count))
    maps = np.stack(
        [scale * cos, -scale * sin / aspect, x, scale * sin * aspect, scale * cos, y], 1
    )
    size = [count, 3, shape.height, shape.width]
    return _sampled(pictures, F.affine_grid(torch.tensor(maps).float().view(-1, 2, 3), size, False))


@torch.autocast("cpu", enabled=False)
def bent(pictures: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Each of the uint8 (N, H, W, C), with its middle moved and zoomed, and its edges in place.

    Nothing is cut off or brought in, and level and upright lines stay straight.
    """
    count, height, width, _ = pictures.shape
    swell = random.uniform(-_MAX_SWELL, _MAX_SWELL, (count, 1))

    def moved(length: int) -> Tensor:
        at = (2 * np.arange(length) + 1) / length - 1
        shift = random.uniform(-_MAX_SHIFT, _MAX_SHIFT, (count, 1))
        return torch.tensor(at + (1 - at**2) ** 2 * (shift + swell * at)).float()

    grid = torch.broadcast_tensors(moved(width)[:, None], moved(height)[:, :, None])
    return _sampled(pictures, torch.stack(grid, 3))


def _sampled(pictures: np.ndarray, grid: Tensor) -> np.ndarray:
    pixels = torch.tensor(pictures).permute(0, 3, 1, 2).float()
    if transparent := pixels.shape[1] > 3:  # what is clear must lend no colour
        pixels[:, :3] *= pixels[:, 3:] / 255
    views = F.grid_sample(pixels, grid, "bicubic", "reflection", False)
    if transparent:
        views[:, :3] *= 255 / views[:, 3:].clamp(min=1)
    return views.round().clamp(0, 255).byte().permute(0, 2, 3, 1).numpy()
