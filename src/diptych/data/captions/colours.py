"""The colours of a picture's subject, in words."""

import math

import numpy as np
from PIL import Image

from diptych.data.captions.subject import REACH, likeness, subject_weights, typical
from diptych.io.oklab import to_oklab

RULE = 2
"""Raise it whenever the same pixels would get other words."""

_GRID = 26
"""At how many pixels a picture is looked at, along each side."""

_SHADE = np.array([0.36, 1, 1], np.float32)

_SECOND_SHARE = 0.55
"""A second colour is named if it covers this much of what the first does."""


def subject_colours(pictures: np.ndarray) -> list[str]:
    """Such as "red" or "black and white" for each of uint8 (N, H, W, 3 or 4), or "" if blank."""
    pixels, weights = _pixels_and_weights(pictures)
    first, rest = _commonest(pixels, weights)
    second, left = _commonest(pixels, rest)
    most, fewer = (weights - rest).sum(1), (rest - left).sum(1)
    names = []
    for one, other, mixed, seen in zip(
        first.tolist(), second.tolist(), fewer > _SECOND_SHARE * most, most > 0, strict=True
    ):
        shade, name = _name(*one)
        if mixed and (further := _name(*other)[1]) != name:
            names.append(f"{name} and {further}")
        else:
            names.append(f"{shade} {name}".strip() if seen else "")
    return names


def likely_subject(picture: Image.Image) -> np.ndarray:
    """A rough mask from 0 to 1, on a small square grid over an RGB or RGBA picture."""
    weights = _pixels_and_weights(np.array(picture.resize((64, 64)))[None])[1].reshape(_GRID, _GRID)
    return (weights / (0.6 * np.quantile(weights, 0.85) + 0.05 * weights.max() + 1e-6)).clip(0, 1)


def _pixels_and_weights(pictures: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A grid of each picture's pixels as Oklab (N, P, 3), and how surely each is the subject's."""
    edge = 0.01 if pictures.shape[3] == 4 else 0.04  # past a photo's frame, but in clear corners
    y, x = ((np.linspace(edge, 1 - edge, _GRID) * side).astype(int) for side in pictures.shape[1:3])
    small = pictures.take(y, 1).take(x, 2)
    colours, alpha = to_oklab(small[..., :3]), small[..., 3:].min(3, initial=255) / np.float32(255)
    weights = subject_weights(colours, alpha)
    return colours.reshape(len(small), -1, 3), weights.reshape(len(small), -1)


def _commonest(pixels: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The commonest colour (N, 3) among `pixels` (N, P, 3), and `weights` without its pixels."""
    pixels = pixels * _SHADE
    tried = typical(pixels, weights)
    best = likeness(tried, tried, REACH).sum(2, keepdims=True).argmax(1, keepdims=True)
    colour = np.take_along_axis(tried, best, 1)
    for _ in range(2):
        near = likeness(colour, pixels, REACH) * weights[:, None]
        colour = near @ pixels / (near.sum(2, keepdims=True) + 1e-12)
    return colour[:, 0] / _SHADE, weights * (likeness(colour, pixels, REACH)[:, 0] == 0)


def _name(light: float, a: float, b: float) -> tuple[str, str]:
    """The shade, if it is worth saying, and the everyday name of an Oklab colour.

    The bounds suit photos, in which black cloth comes out dark grey, and white a pale grey.
    """
    chroma, hue = math.hypot(a, b), math.degrees(math.atan2(b, a)) % 360
    denim = 200 < hue < 285 and 0.3 < light < 0.62
    blush = (hue > 330 or hue < 32) and light > 0.62
    if light < 0.17 or chroma < (0.017 if denim or blush else 0.024 if light < 0.66 else 0.03):
        if light < 0.37:
            return "", "black"
        return ("", "white") if light > 0.74 else (_shade(light, 0.47, 0.66), "grey")
    if (96 if light < 0.63 else 115 if light < 0.85 else 125) < hue <= 195:
        return _shade(light, 0.45, 0.8), "green"
    if 195 < hue <= (284 if chroma > 0.06 else 290 if light > 0.38 else 298):
        return _shade(light, 0.39, 0.68), "blue"
    if 284 < hue <= 345:
        pink = light > (0.6 if hue > 330 else 0.75 if hue > 318 else 1)
        return ("", "pink") if pink else (_shade(light, 0.35, 0.72), "purple")
    if hue > 345 or hue < (37 if chroma > 0.09 else 32):
        dull = hue > 345 or hue < 8 or chroma < 0.1
        pink = light > (0.52 if dull else 0.63 if hue < 20 else 0.7)
        return ("", "pink") if pink else (_shade(light, 0.42, 1), "red")
    if chroma < (0.09 if hue < 90 else 0.06):
        return "", "brown" if light < (0.6 if chroma < 0.06 else 0.72) else "beige"
    if light < (0.55 if chroma > 0.115 else 0.64):
        return "", "brown"
    return "", "orange" if hue < 73 else "yellow"


def _shade(light: float, dark_below: float, light_above: float) -> str:
    return "dark" if light < dark_below else "light" if light > light_above else ""
