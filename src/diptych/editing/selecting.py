"""Which pixels of a photo are its subject: by the finder, by points, or by the user's own mask."""

from collections.abc import Callable, Sequence
from functools import cached_property, reduce

import numpy as np
from PIL import Image, ImageChops
from torch import Tensor

from diptych.editing.correcting import corrected
from diptych.editing.finder import Finder
from diptych.editing.maps import resized
from diptych.editing.matting import FoundMatte, GivenMatte, Matte
from diptych.editing.photo import Photo
from diptych.editing.points import Point
from diptych.io.images import PictureLike, read
from diptych.runtime.errors import DataError

_SHAPE_SLACK, _LEAST_CLEAR = 0.03, 0.02


class Selection:
    """It keeps what it has found in its photo, so that other points cost little."""

    def __init__(self, photo: Photo, finder: Callable[[], Finder]) -> None:
        self.photo, self._finder = photo, finder
        self._is_cut_out = _is_cut_out(photo)

    def matte(self, at: Sequence[Point] = (), not_at: Sequence[Point] = ()) -> Matte | None:
        """None if there is no subject that the finder knows, and no point says where one is."""
        photo = self.photo
        if self._is_cut_out and not (at or not_at):
            return GivenMatte(photo, Image.new("L", (1, 1), 255))
        score, mask, known = self._found
        if not (known or at):
            return None
        mask = corrected(photo, score, mask, at, not_at) if at or not_at else mask
        return FoundMatte(photo, mask) if (mask > 0.5).any() else None

    @cached_property
    def _found(self) -> tuple[Tensor, Tensor, bool]:
        photo = self.photo
        if self._is_cut_out:
            return resized(photo.opacity, photo.grid), photo.opacity, True
        finder = self._finder()
        score, mask = finder.find(photo)
        return score, mask, finder.knows(photo, mask)


def read_mask(mask: PictureLike) -> Image.Image:
    """As grey: the alpha of a cut-out, and otherwise how much of any colour there is."""
    image = read(mask, alpha=True, whole=True)
    bands = image.split()
    clear = sum(bands[3].histogram()[:128]) / (image.width * image.height) if bands[3:] else 0
    grey = bands[3] if clear > _LEAST_CLEAR else reduce(ImageChops.lighter, bands[:3])
    counts = np.array(grey.histogram())
    if not (top := int(counts.nonzero()[0][-1])):
        raise DataError("The mask marks nothing. Paint the subject white, on black.")
    if counts[top // 8 + 1 : top - top // 8].sum() > counts.sum() / 2:
        raise DataError("The mask is mostly half-tones, like a photo. Paint it black and white.")
    return grey.point([min(round(255 * level / top), 255) for level in range(256)])


def masked_by(photo: Photo, mask: Image.Image) -> Matte:
    (width, height), image = mask.size, photo.image
    if abs(width / height * image.height / image.width - 1) > _SHAPE_SLACK:
        raise DataError(
            f"The mask is {width}×{height}, and the upright picture {image.width}×{image.height}. "
            "Give a mask of the picture's shape."
        )
    return GivenMatte(photo, mask)


def _is_cut_out(photo: Photo) -> bool:
    """Whether its alpha outlines a subject, and not just a frame or a corner."""
    solid = np.asarray(photo.opacity > 0.5)
    border = np.concatenate([solid[0], solid[-1], solid[:, 0], solid[:, -1]])
    if border.mean() > 0.5 or not solid.any():
        return False
    return solid.sum() < 0.95 * solid.any(0).sum() * solid.any(1).sum()
