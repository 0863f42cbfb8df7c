"""Between stored pixels and the tensors that networks take."""

import numpy as np
import torch
from torch import Tensor


def to_tensor(pixels: np.ndarray, device: torch.device) -> Tensor:
    """(B, H, W, C) uint8 to (B, C, H, W) in [-1, 1], channels last in memory."""
    return from_levels(torch.tensor(pixels, device=device))


def from_levels(pixels: Tensor) -> Tensor:
    """`to_tensor`, of pixels that are already on their device."""
    return pixels.permute(0, 3, 1, 2) / 127.5 - 1


def to_pixels(pictures: Tensor) -> np.ndarray:
    """The inverse of `to_tensor`, rounding to the nearest level."""
    levels = ((pictures + 1) * 127.5).round().clamp(0, 255).to(torch.uint8)
    return levels.permute(0, 2, 3, 1).contiguous().cpu().numpy()
