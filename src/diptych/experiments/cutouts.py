"""Made-up style pictures: a real picture's subject, put in chosen places on its own ground."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from PIL import Image
from scipy import ndimage

from diptych.editing.collage import paste

_SIZE = 0.42

START = [(0.25, 0.25)]
ENDS = {"moves": [(0.75, 0.75)], "splits": [(0.25, 0.75), (0.75, 0.25)]}
"""Where Fig 18's subject begins, and what becomes of it."""


class Cutout(NamedTuple):
    subject: Image.Image
    """RGBA, cropped to the subject."""

    ground: Image.Image
    clarity: float
    """How plainly the subject stands out, to choose among pictures by."""


def cut_out(pixels: np.ndarray) -> Cutout:
    """Split an (H, W, C) picture. The subject is the largest patch unlike the border's colour."""
    border = np.concatenate([pixels[0], pixels[-1], pixels[:, 0], pixels[:, -1]])
    colour = np.median(border, 0)
    unlike = ndimage.gaussian_filter(np.linalg.norm(pixels - colour, axis=2), 0.7)
    foreground = unlike >= np.quantile(unlike, 0.98) / 2
    patches, _ = ndimage.label(foreground)
    mask = ndimage.binary_fill_holes(patches == 1 + np.bincount(patches.ravel())[1:].argmax())
    plain = np.where(ndimage.binary_dilation(foreground, iterations=2)[..., None], colour, pixels)
    ground = ndimage.gaussian_filter(plain, (2, 2, 0)).round().astype(np.uint8)
    cut_off = mask[[0, -1]].any() or mask[:, [0, -1]].any()
    alone = mask.sum() / foreground.sum()
    clarity = 0.0 if cut_off else alone * (unlike[mask].mean() - 2 * unlike[~mask].mean())
    return Cutout(_masked(pixels, mask), Image.fromarray(ground), float(clarity))


def clearest_cutout(pictures: Sequence[Image.Image]) -> Cutout:
    """From whichever of the first 200 pictures has the plainest subject."""
    cutouts = (cut_out(np.asarray(picture)) for picture in pictures[:200])
    return max(cutouts, key=lambda found: found.clarity)


def stage(cutout: Cutout, centres: Sequence[tuple[float, float]]) -> Image.Image:
    """The ground with a subject at each (x, y), in units of the picture's side."""
    picture = cutout.ground.copy()
    for x, y in centres:
        paste(cutout.subject, picture, x, y, _SIZE)
    return picture


def _masked(pixels: np.ndarray, mask: np.ndarray) -> Image.Image:
    """The part of (H, W, C) `pixels` within `mask`, as a cropped RGBA picture with a soft edge."""
    alpha = 255 * ndimage.gaussian_filter(1.0 * mask, 0.5)
    alpha = np.minimum(alpha, pixels[..., 3:].min(2, initial=255))
    subject = Image.fromarray(np.dstack([pixels[..., :3], alpha]).astype(np.uint8))
    return subject.crop(subject.getbbox())
