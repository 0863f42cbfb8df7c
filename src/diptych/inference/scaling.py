"""Enlarging results."""

import numpy as np
from PIL import Image

from diptych.data.frames import Frame
from diptych.inference.arguments import check_whole
from diptych.runtime import limits
from diptych.runtime.errors import UsageError


def check_scale(scale: int, frame: Frame) -> None:
    check_whole("scale", scale, 1)
    if scale > (most := limits.SCALED_SIDE // max(frame.shape)):
        raise UsageError(
            f"A scale of {scale:,} gives {scale * max(frame.shape):,} pixels on a side, and the "
            f"limit is {limits.SCALED_SIDE:,}. Use a scale of {most} or less."
        )


def scaled(picture: Image.Image, scale: int, frame: Frame) -> Image.Image:
    """A picture of that `frame`, `scale` times as large. It keeps its `info`."""
    if scale == 1:
        return picture
    large = enlarged(picture, (picture.width * scale, picture.height * scale), frame.pixel_art)
    large.info = picture.info | {"scale": scale}
    return large


def enlarged(picture: Image.Image, size: tuple[int, int], pixel_art: bool) -> Image.Image:
    if pixel_art or picture.size == size:
        return picture.resize(size, Image.Resampling.NEAREST)
    if picture.mode != "RGBA":
        return picture.resize(size, Image.Resampling.LANCZOS)

    def smooth(plane: np.ndarray) -> np.ndarray:
        return np.asarray(Image.fromarray(plane).resize(size, Image.Resampling.BICUBIC))

    # Colours are weighted by their alpha. Pillow does that too, but in eight bits, and it clips
    # the alpha's overshoot before it divides, which leaves a pale line along each edge.
    *colours, alpha = np.asarray(picture, np.float32).transpose(2, 0, 1)
    cover = smooth(alpha)
    weight = np.where(cover > 0.5, cover, np.inf)
    planes = [*(smooth(colour * alpha) / weight for colour in colours), cover]
    return Image.fromarray(np.dstack([p.round().clip(0, 255).astype(np.uint8) for p in planes]))
