"""From a small mask to an alpha at the photo's own size.

Along the edge, a pixel is taken for a mix of the subject's colour nearby and the ground's. Its
place between the two is its alpha. Only those pixels are worked on, a strip of the photo at a time.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator

import numpy as np
import torch
import torch.nn.functional as F
from PIL import Image, ImageChops
from torch import Tensor

from diptych.editing.maps import averaged, blurred, grown, ramp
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
        """As RGBA. It is black where it is clear, so nothing of the ground stays hidden in it."""
        result = Image.new("RGBA", image.size)
        for box, strip in _strips(image):
            pixels = np.array(strip.convert("RGB"))
            alpha = Image.fromarray(self.separate(pixels, box, image.size))
            if strip.mode == "RGBA":
                alpha = ImageChops.darker(alpha, strip.getchannel("A"))
            subject = Image.fromarray(pixels)
            subject.putalpha(alpha)
            result.paste(subject, box, alpha.point([0] + [255] * 255))
        return result

    def repaint(
        self, image: Image.Image, paint: Callable[[Image.Image, Box], Image.Image]
    ) -> Image.Image:
        """`image`, with its subject as `paint` makes each strip of it."""
        result = image.copy()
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
            result.paste(painted, box, Image.fromarray(alpha > 0))
        return result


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
        self.mask, rim = mask, max(round(min(photo.size) / 120), 1)
        inside, outside = ~grown(mask <= 0.5, rim), ~grown(mask > 0.5, rim)
        pixels = torch.from_numpy(photo.pixels).permute(2, 0, 1).float()
        moments = torch.cat([pixels, pixels.square().sum(0, keepdim=True)])
        # Where a part is too thin to have an inside, its rim gives its colour.
        subject, ground = (
            averaged(moments, sure + 0.01 * share**4 + 1e-9, rim)
            for sure, share in ((inside, mask), (outside, 1 - mask))
        )
        variance = sum(side[3] - side[:3].square().sum(0) for side in (subject, ground))
        subject, ground = subject[:3], ground[:3]
        # The less the two colours tell, as in a pattern, the more the alpha follows the mask.
        gap, doubt = subject - ground, variance + 150
        total = gap.square().sum(0) + doubt
        line = torch.cat([gap, (doubt * mask - (ground * gap).sum(0))[None]]) / total
        line = line * ~(inside | outside)
        line[3] += inside
        self._maps = torch.cat([blurred(line, 0.5), subject, ground])
        near = grown(~(inside | outside), 1)
        self._zones = Image.fromarray(torch.where(near, _EDGE, 255 * inside).byte().numpy())

    def separate(self, pixels: np.ndarray, box: Box, size: tuple[int, int]) -> np.ndarray:
        alpha = np.array(part_of(self._zones, box, size, Image.Resampling.NEAREST))
        edge = np.flatnonzero(alpha == _EDGE)
        rows, columns = np.divmod(edge, alpha.shape[1])
        places = (np.stack([columns + box[0], rows + box[1]], 1) + 0.5) / size * 2 - 1
        grid = torch.from_numpy(places).float()[None, None]
        maps = F.grid_sample(self._maps[None], grid, "bilinear", "border", False)[0, :, 0]
        slope, offset, subject, ground = maps.split([3, 1, 3, 3])
        seen = torch.from_numpy(pixels.reshape(-1, 3)[edge]).T.float()
        share = ramp((slope * seen).sum(0) + offset[0], 0.1, 0.9)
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
