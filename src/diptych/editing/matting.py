"""From a small mask to an alpha at the photo's own size.

Along the edge, a pixel is taken for a mix of the subject's colour nearby and the ground's. Its
place between the two is its alpha. Only those pixels are worked on, a strip of the photo at a time.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator

import numpy as np
import torch
import torch.nn.functional as F
from PIL import Image, ImageChops
from torch import Tensor

from diptych.editing.maps import blurred, grown, pooled, ramp
from diptych.editing.photo import Photo

Box = tuple[int, int, int, int]

_STRIP = 400_000  # pixels
_EDGE = 128


class Matte(ABC):
    """A subject, which can be cut out of its photo or repainted in it, at any size."""

    mask: Tensor
    """From 0 to 1, over the photo's view."""

    @abstractmethod
    def separate(self, pixels: np.ndarray, box: Box, size: tuple[int, int]) -> np.ndarray:
        """The uint8 alpha of the RGB `pixels` within `box`, of a picture of that `size`. It takes
        the ground's colour out of the `pixels` that are mixed."""

    def cut_out(self, image: Image.Image) -> Image.Image:
        """A copy, after `clear_ground`."""
        self.clear_ground(result := image.copy())
        return result

    def clear_ground(self, image: Image.Image) -> None:
        """Make `image` RGBA. It is black where it is clear, so no ground stays hidden in it."""
        if image.mode != "RGBA":
            image.putalpha(255)
        for box, strip in _strips(image):
            pixels = np.array(strip.convert("RGB"))
            alpha = Image.fromarray(self.separate(pixels, box, image.size))
            alpha = ImageChops.darker(alpha, strip.getchannel("A"))
            subject = Image.fromarray(pixels)
            subject.putalpha(alpha)
            image.paste(0, box)
            image.paste(subject, box, alpha.point([0] + [255] * 255))

    def repaint(self, image: Image.Image, paint: Callable[[Image.Image, Box], Image.Image]) -> None:
        """Make the subject in `image` as `paint` makes each strip of it."""
        for box, strip in _strips(image):
            before = np.asarray(strip.convert("RGB"))
            subject = before.copy()
            alpha = self.separate(subject, box, image.size)
            if not alpha.any():
                continue
            after = np.array(paint(Image.fromarray(subject), box))
            mixed = np.flatnonzero(alpha - np.uint8(1) < 254)
            old, pure, new = (each.reshape(-1, 3) for each in (before, subject, after))
            change = (new[mixed].astype(np.float32) - pure[mixed]) * alpha.reshape(-1, 1)[mixed]
            new[mixed] = (old[mixed] + change / 255).round().clip(0, 255)
            painted = Image.fromarray(after)
            if strip.mode == "RGBA":
                painted.putalpha(strip.getchannel("A"))
            image.paste(painted, box, Image.fromarray(alpha > 0))


class GivenMatte(Matte):
    """A grey picture of any size, which is used as it is."""

    def __init__(self, photo: Photo, alpha: Image.Image) -> None:
        self._alpha = alpha
        small = alpha.resize(photo.view.size, Image.Resampling.BILINEAR, reducing_gap=2)
        self.mask = torch.from_numpy(np.array(small)) / 255

    def separate(self, pixels: np.ndarray, box: Box, size: tuple[int, int]) -> np.ndarray:
        return np.array(part_of(self._alpha, box, size))


class FoundMatte(Matte):
    """A mask of the view, whose edge is drawn anew from the pixels."""

    def __init__(self, photo: Photo, mask: Tensor) -> None:
        self.mask, rim = mask, math.ceil(min(photo.size) / 200)
        inside, outside = ~grown(mask <= 0.5, rim), ~grown(mask > 0.5, rim)
        band = ~(inside | outside)
        self._shape = blurred(torch.stack([mask * band, band, inside]), 0.5)
        pixels = torch.from_numpy(photo.pixels).permute(2, 0, 1)
        moments: list[Tensor | int] = [1, *pixels, pixels.float().square_().sum(0)]
        step, sides = (rim + 1) // 2, []
        for sure, share in ((inside, mask), (outside, 1 - mask)):
            # Where a part is too thin to have an inside, its rim gives its colour.
            weights = sure + 0.01 * share.square().square() + 1e-9
            sums = blurred(torch.stack([pooled(weights * m, step) for m in moments]), rim / step)
            sides.append(sums[1:] / sums[0])
        variance = torch.stack([side[3:] - side[:3].square().sum(0) for side in sides]).sum(0)
        self._colours = torch.cat([sides[0][:3], sides[1][:3], 3 * variance + 400])
        near = grown(band, 1)
        self._zones = Image.fromarray(torch.where(near, _EDGE, 255 * inside).byte().numpy())

    def separate(self, pixels: np.ndarray, box: Box, size: tuple[int, int]) -> np.ndarray:
        alpha = np.array(part_of(self._zones, box, size, Image.Resampling.NEAREST))
        edge = np.flatnonzero(alpha == _EDGE)
        rows, columns = np.divmod(edge, alpha.shape[1])
        places = (np.stack([columns + box[0], rows + box[1]], 1) + 0.5) / size * 2 - 1
        grid = torch.from_numpy(places).float()[None, None]
        (masked, band, inside), colours = (
            F.grid_sample(maps[None], grid, "bilinear", "border", False)[0, :, 0]
            for maps in (self._shape, self._colours)
        )
        subject, ground, (doubt,) = colours.split([3, 3, 1])
        seen, gap = torch.from_numpy(pixels.reshape(-1, 3)[edge]).T.float(), subject - ground
        # The less the two colours tell, as in a pattern, the more the alpha follows the mask.
        told = band * (gap * (seen - ground)).sum(0) + doubt * masked
        share = ramp(inside + told / (gap.square().sum(0) + doubt), 0.12, 0.88)
        pure = subject + share * (seen - ground.lerp(subject, share))  # Forte and Pitié, 2021
        pixels.reshape(-1, 3)[edge] = pure.round().clamp(0, 255).byte().T.numpy()
        alpha.reshape(-1)[edge] = (255 * share).round().byte().numpy()
        return alpha


def part_of(
    layer: Image.Image,
    box: Box,
    size: tuple[int, int],
    how: Image.Resampling = Image.Resampling.BILINEAR,
) -> Image.Image:
    """What lies within `box`, once `layer` is stretched to `size`."""
    left, top, right, bottom = np.multiply(box, layer.size * 2) / (size * 2)
    return layer.resize((box[2] - box[0], box[3] - box[1]), how, (left, top, right, bottom))


def _strips(image: Image.Image) -> Iterator[tuple[Box, Image.Image]]:
    rows = max(_STRIP // image.width, 1)
    for top in range(0, image.height, rows):
        box = 0, top, image.width, min(top + rows, image.height)
        yield box, image.crop(box)
