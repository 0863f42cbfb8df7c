"""A photo, with the small views of it in which its subject is sought."""

import math
from functools import cache, cached_property

import numpy as np
import torch
import torch.nn.functional as F
from PIL import Image
from torch import Tensor

from diptych.editing.maps import resized
from diptych.io.image_tensors import to_tensor
from diptych.io.images import on_white, resize
from diptych.io.oklab import to_oklab
from diptych.networks.dino import PATCH, DinoV2
from diptych.runtime.devices import true_float32

_SIDE, _COARSE_SIDE, _PATCHES = 512, 256, 500
_MOST_PATCHES_ON_A_SIDE = 96
_SHADES, _SAMPLE, _ROUNDS = 32, 3000, 6
_LIGHTNESS_WEIGHT = 0.6  # folds and shadows change lightness more than hue


class Photo:
    """An upright RGB or RGBA `image`. Its `view` has the area of a square of at most that `side`,
    and DINOv2 reads it as about so many `patches`."""

    def __init__(
        self, image: Image.Image, device: torch.device, side: int = _SIDE, patches: int = _PATCHES
    ) -> None:
        self.image, self._device, self._patches = image, device, patches
        scale = min(side / math.sqrt(image.width * image.height), 1, 4 * side / max(image.size))
        width, height = (max(round(scale * length), 1) for length in image.size)
        self.view = image.resize((width, height), Image.Resampling.BICUBIC, reducing_gap=1.5)
        self.pixels = on_white(np.array(self.view))
        self.size = height, width

    @cached_property
    def colours(self) -> Tensor:
        """The view in Oklab, as (H, W, 3)."""
        return torch.from_numpy(to_oklab(self.pixels))

    @cached_property
    def coarse(self) -> Tensor:
        """The same at the size at which masks are worked out, as (3, h, w)."""
        scale = min(_COARSE_SIDE / math.sqrt(math.prod(self.size)), 1)
        rows, columns = (math.ceil(scale * length) for length in self.size)
        return resized(self.colours.permute(2, 0, 1), (rows, columns)).contiguous()

    @cached_property
    def opacity(self) -> Tensor:
        """The view's alpha, from 0 to 1."""
        return torch.from_numpy(np.array(self.view.convert("RGBA").getchannel("A"))) / 255

    @cached_property
    def grid(self) -> tuple[int, int]:
        """The rows and the columns of patches."""
        scale = math.sqrt(self._patches / math.prod(self.size))
        rows, columns = (min(max(round(scale * n), 1), _MOST_PATCHES_ON_A_SIDE) for n in self.size)
        return rows, columns

    @cached_property
    def features(self) -> Tensor:
        """DINOv2's, as (rows, columns, width)."""
        rows, columns = self.grid
        pixels = np.array(resize(Image.fromarray(self.pixels), (PATCH * columns, PATCH * rows)))
        with torch.no_grad(), true_float32(self._device):
            return _dino(self._device)(to_tensor(pixels[None], self._device))[1][0].cpu()

    @cached_property
    def shades(self) -> Tensor:
        """How far each `coarse` pixel belongs to each of the main colours, as (K, h, w)."""
        pixels = self.coarse.flatten(1).T * torch.tensor([_LIGHTNESS_WEIGHT, 1, 1])
        random = torch.Generator().manual_seed(0)
        sample = pixels[torch.randint(len(pixels), (_SAMPLE,), generator=random)]
        centres = sample[sample[:, 0].argsort()][:: _SAMPLE // _SHADES + 1]
        for _ in range(_ROUNDS):  # k-means
            members = F.one_hot(torch.cdist(sample, centres).argmin(1), _SHADES).float()
            centres = (members.T @ sample + 1e-3 * centres) / (members.sum(0)[:, None] + 1e-3)
        variance = torch.cdist(sample, centres).amin(1).square().mean() + 2e-5
        nearness = torch.addmm(-centres.square().sum(1, keepdim=True), 2 * centres, pixels.T)
        nearness = nearness.sub_(nearness.amax(0)).div_(variance).clamp_(min=-20).exp_()
        return nearness.div_(nearness.sum(0)).view(_SHADES, *self.coarse.shape[1:])


@cache
def _dino(device: torch.device) -> DinoV2:
    return DinoV2(device)
