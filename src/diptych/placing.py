"""Style pictures that have their subjects in chosen places, made from a model's own pictures.

A model's subject is whatever changes with the content. So drawing one style with several contents
tells subject from ground, on any data and with no segmentation network.
"""

from collections.abc import Iterator, Sequence
from itertools import islice, product

import numpy as np
import torch
from PIL import Image
from scipy import ndimage
from torch import Tensor

from diptych.engine import CONTENT_NOISE, Engine, noise
from diptych.places import Place

_SIDE, _PROBES, _AT_ONCE = 64, 4, 256


class Placer:
    """It takes the look of a subject from the plainest of some sampled `styles`."""

    def __init__(self, engine: Engine, styles: Tensor) -> None:
        self.engine = engine
        drawn = noise(range(_PROBES), CONTENT_NOISE, engine.networks.content_size)
        self.probes = engine.networks.any_content(drawn)
        self.subject = plainest_subject(list(self._drawings(styles)))

    def moved(self, styles: Tensor, places: Sequence[Place]) -> Tensor:
        """Each of the (N, S) styles, with its subjects in `places` and nowhere else."""
        staged_styles = [
            self.engine.infer([staged(self.subject, d, places) for d in self._drawings(some)]).style
            for some in styles.split(_AT_ONCE)
        ]
        return torch.cat(staged_styles)

    def _drawings(self, styles: Tensor) -> Iterator[list[Image.Image]]:
        """Of each style, with each probe as its content."""
        pairs = list(product(range(len(styles)), range(_PROBES)))
        pictures = self.engine.draw(styles, self.probes, pairs)
        return (list(islice(pictures, _PROBES)) for _ in styles)


def subject_mask(drawings: Sequence[Image.Image]) -> np.ndarray:
    """Where the subject is in pictures of one style and different contents: (64, 64) bool."""
    stack = np.array([_small(picture) for picture in drawings], float)
    change = ndimage.gaussian_filter(np.sqrt(stack.var(0).sum(2)), 1.5)
    low, high = np.quantile(change, [0.05, 0.98])
    return ndimage.binary_fill_holes(change >= low + 0.4 * (high - low))


def plainest_subject(sets: Sequence[Sequence[Image.Image]]) -> Image.Image:
    """As RGBA, the roundest lone subject among these `subject_mask` sets, in its clearest guise."""
    masks = [subject_mask(drawings) for drawings in sets]
    mask, drawings = max(zip(masks, sets, strict=True), key=lambda pair: _roundness(pair[0]))

    def contrast(picture: Image.Image) -> float:
        pixels = _small(picture).astype(float)
        return float(np.linalg.norm(pixels[mask].mean(0) - pixels.mean((0, 1))))

    subject = max(drawings, key=contrast).convert("RGBA")
    alpha = Image.fromarray((255 * ndimage.gaussian_filter(1.0 * mask, 0.5)).astype(np.uint8))
    subject.putalpha(alpha.resize(subject.size))
    return subject.crop(subject.getbbox())


def staged(
    subject: Image.Image, drawings: Sequence[Image.Image], places: Sequence[Place]
) -> Image.Image:
    """The ground of one style's `drawings`, with `subject` in each place."""
    hidden = ndimage.binary_dilation(subject_mask(drawings), iterations=3)
    mean = np.mean([_small(picture) for picture in drawings], 0)
    shown = np.where(hidden.all(), 1.0, ~hidden)[..., None]
    near, weight = (ndimage.gaussian_filter(x, (5, 5, 0)) for x in (mean * shown, shown))
    overall = (mean * shown).sum((0, 1)) / shown.sum()
    filled = np.where(shown, mean, (near + 0.05 * overall) / (weight + 0.05))
    ground = Image.fromarray(filled.round().astype(np.uint8)).resize(drawings[0].size)
    return pasted(subject, ground, places)


def pasted(subject: Image.Image, ground: Image.Image, places: Sequence[Place]) -> Image.Image:
    """`ground`, with the RGBA `subject` in each place."""
    picture, side = ground.copy(), ground.width
    for x, y, size in places:
        scale = size * side / max(subject.size)
        width, height = (max(1, round(length * scale)) for length in subject.size)
        scaled = subject.resize((width, height), Image.Resampling.LANCZOS)
        picture.paste(scaled, (round(x * side - width / 2), round(y * side - height / 2)), scaled)
    return picture


def _small(picture: Image.Image) -> np.ndarray:
    return np.asarray(picture.resize((_SIDE, _SIDE)))


def _roundness(mask: np.ndarray) -> float:
    """Its overlap with a disc of its own area and centre, less for a speck or where it is cut."""
    rows, columns = np.indices(mask.shape)
    y, x = ndimage.center_of_mass(mask)
    disc = np.pi * ((rows - y) ** 2 + (columns - x) ** 2) <= mask.sum()
    cut = mask[[0, -1]].mean() + mask[:, [0, -1]].mean()
    return (mask & disc).sum() / (mask | disc).sum() * mask.mean() ** 0.1 - 2 * cut
