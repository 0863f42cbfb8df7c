"""Data augmentation for small sets: how strong it is, and random views of each picture.

With few captions, each one can serve as its picture's name. The content then holds all of that
picture, background included, and new prompts mean nothing. So captions are augmented too.
"""

import math

import numpy as np
import torch
import torch.nn.functional as F

_SMALL_SET, _LARGE_SET = 100, 2_000
_MAX_ROTATION, _MIN_ZOOM = 0.2, 0.75  # in radians, and as a share of the side


def augmentation_strength(count: int) -> float:
    """1 for up to 100 pictures or captions, falling on a log scale to 0 for 2,000 or more."""
    return min(max(math.log(_LARGE_SET / count, _LARGE_SET / _SMALL_SET), 0.0), 1.0)


@torch.autocast("cpu", enabled=False)  # bfloat16 would round the grid by parts of a pixel
def warped(squares: np.ndarray, size: int, random: np.random.Generator) -> np.ndarray:
    """A rotated and zoomed `size` px view from within each of the uint8 (N, side, side, 3)."""
    count = len(squares)
    angle, zoom = (
        random.uniform(-_MAX_ROTATION, _MAX_ROTATION, count),
        random.uniform(_MIN_ZOOM, 1, count),
    )
    cos, sin = np.cos(angle), np.sin(angle)
    scale = zoom / (cos + np.abs(sin))  # so that the rotated view's corners stay inside
    x, y = (1 - zoom) * random.uniform(-1, 1, (2, count))
    maps = np.stack([scale * cos, -scale * sin, x, scale * sin, scale * cos, y], 1)
    grid = F.affine_grid(torch.tensor(maps).float().view(-1, 2, 3), [count, 3, size, size], False)
    pixels = torch.tensor(squares).permute(0, 3, 1, 2).float()
    views = F.grid_sample(pixels, grid, "bicubic", "reflection", False)
    return views.round().clamp(0, 255).byte().permute(0, 2, 3, 1).numpy()
