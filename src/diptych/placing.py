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
    """It takes the look of a subject from the clearest of some sampled `styles`."""

    def __init__(self, engine: Engine, styles: Tensor) -> None:
        self.engine = engine
        networks = engine.networks
        drawn = noise(range(len(styles) * _PROBES), CONTENT_NOISE, networks.content_size)
        self.probes = networks.any_content(drawn)
        pairs = [(probe // _PROBES, probe) for probe in range(len(drawn))]
        self.subject = clearest_subject(list(self._drawings(styles, pairs)))

    def moved(self, styles: Tensor, places: Sequence[Place]) -> Tensor:
        """Each of the (N, S) styles, with its subjects in `places` and nowhere else."""
        parts = []
        for some in styles.split(_AT_ONCE):
            pairs = list(product(range(len(some)), range(_PROBES)))
            grounds = map(ground_of, self._drawings(some, pairs))
            parts.append(
                self.engine.infer([pasted(self.subject, g, places) for g in grounds]).style
            )
        return torch.cat(parts)

    def _drawings(
        self, styles: Tensor, pairs: list[tuple[int, int]]
    ) -> Iterator[list[Image.Image]]:
        """Of each style, with the probes that `pairs` give it as contents."""
        pictures = self.engine.draw(styles, self.probes, pairs)
        return (list(islice(pictures, _PROBES)) for _ in styles)


def change_of(drawings: Sequence[Image.Image]) -> np.ndarray:
    """How far each pixel differs among drawings of one style: (64, 64), about 0 to 1."""
    stack = np.array([_small(picture) for picture in drawings], float)
    change = ndimage.gaussian_filter(np.sqrt(stack.var(0).sum(2)), 1.5)
    low, high = np.quantile(change, [0.05, 0.98])
    return (change - low) / (high - low + 1e-6)


def clearest_subject(sets: Sequence[Sequence[Image.Image]]) -> Image.Image:
    """As RGBA, a round and lone subject from some styles' drawings, with marked parts."""
    masks = [_largest_patch(change_of(drawings)) for drawings in sets]
    roundest = sorted(zip(masks, sets, strict=True), key=lambda pair: -_roundness(pair[0]))[
        : len(sets) // 2
    ]

    def clarity(candidate: tuple[np.ndarray, Image.Image]) -> float:
        """A marked middle makes the model draw a subject with parts, and not a blot."""
        mask, pixels = candidate[0], _small(candidate[1]).astype(float)
        middle, whole = pixels[_disc(mask, 0.08)].mean(0), np.median(pixels[mask], 0)
        return np.linalg.norm(whole - pixels[0].mean(0)) ** 0.5 * np.linalg.norm(middle - whole)

    candidates = [(mask, picture) for mask, drawings in roundest for picture in drawings]
    mask, picture = max(candidates, key=clarity)
    pixels = _small(picture).astype(float)
    usual = np.median(pixels[mask], 0)
    # Its inner parts are exaggerated, so that the encoder still finds them in a small copy.
    inner = ndimage.gaussian_filter(1.0 * _disc(mask, 0.25), 2)[..., None]
    pixels += 2 * inner * (ndimage.gaussian_filter(pixels, (1.5, 1.5, 0)) - usual)
    alpha = 255 * ndimage.gaussian_filter(1.0 * mask, 0.5)
    subject = Image.fromarray(np.dstack([pixels, alpha]).clip(0, 255).astype(np.uint8))
    return subject.crop(subject.getbbox())


def ground_of(drawings: Sequence[Image.Image]) -> Image.Image:
    """What changes least among one style's drawings, spread over the whole picture."""
    change = ndimage.maximum_filter(change_of(drawings), 5)
    shown = (change <= max(0.15, np.quantile(change, 0.05)))[..., None].astype(float)
    mean = np.mean([_small(picture) for picture in drawings], 0)
    near, weight = (ndimage.gaussian_filter(x, (3, 3, 0)) for x in (mean * shown, shown))
    overall = (mean * shown).sum((0, 1)) / shown.sum()
    filled = (near + 0.5 * overall) / (weight + 0.5)
    return Image.fromarray(filled.round().astype(np.uint8)).resize(drawings[0].size)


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


def _largest_patch(change: np.ndarray) -> np.ndarray:
    patches, _ = ndimage.label(change >= min(0.4, change.max()))
    return ndimage.binary_fill_holes(patches == 1 + np.bincount(patches.ravel())[1:].argmax())


def _disc(mask: np.ndarray, share: float = 1.0) -> np.ndarray:
    """About the centre of `mask`, with a `share` of its area."""
    rows, columns = np.indices(mask.shape)
    y, x = ndimage.center_of_mass(mask)
    return (rows - y) ** 2 + (columns - x) ** 2 <= max(share * mask.sum() / np.pi, 1)


def _roundness(mask: np.ndarray) -> float:
    """Its overlap with its disc, less for a speck or where it is cut."""
    disc, cut = _disc(mask), mask[[0, -1]].mean() + mask[:, [0, -1]].mean()
    return (mask & disc).sum() / (mask | disc).sum() * mask.mean() ** 0.1 - 2 * cut
