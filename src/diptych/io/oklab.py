"""Oklab (Ottosson, 2020): a lightness from 0 to 1 and two axes of colour, in which equal distances
look about equal."""

import numpy as np

_LEVELS = np.arange(256, dtype=np.float32) / 255
_LINEAR = np.where(_LEVELS < 0.04045, _LEVELS / 12.92, ((_LEVELS + 0.055) / 1.055) ** 2.4)
_TO_CONES = np.array(
    [[0.4122, 0.5363, 0.0515], [0.2119, 0.6807, 0.1074], [0.0883, 0.2817, 0.6300]], np.float32
)
_TO_OKLAB = np.array(
    [[0.2105, 0.7936, -0.0041], [1.9780, -2.4286, 0.4506], [0.0259, 0.7828, -0.8087]], np.float32
)


def to_oklab(pixels: np.ndarray) -> np.ndarray:
    """From (..., 3) whole sRGB levels."""
    cones = np.cbrt(_LINEAR[pixels.reshape(-1, 3)] @ _TO_CONES.T)
    return (cones @ _TO_OKLAB.T).reshape(pixels.shape)


def from_oklab(colours: np.ndarray) -> np.ndarray:
    """To (..., 3) sRGB from 0 to 1. What a screen cannot show is clipped."""
    linear = ((colours @ np.linalg.inv(_TO_OKLAB).T) ** 3 @ np.linalg.inv(_TO_CONES).T).clip(0, 1)
    return np.where(linear < 0.0031308, 12.92 * linear, 1.055 * linear ** (1 / 2.4) - 0.055)
