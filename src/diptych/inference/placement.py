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

from diptych.inference.positions import Place
from diptych.inference.runner import CONTENT_NOISE, Runner, noise

_SIDE, _PROBES, _TRIED, _AT_ONCE = 64, 4, 12, 256
_TRIAL = (Place(0.25, 0.3, 0.4), Place(0.75, 0.2, 0.3), Place(0.62, 0.72, 0.45))


class Placer:
    """Cuts subjects out of some sampled `styles`, and keeps the one that places best."""

    def __init__(self, runner: Runner, styles: Tensor) -> None:
        self.runner, networks = runner, runner.networks
        drawn = noise(range(len(styles) * _PROBES), CONTENT_NOISE, networks.content_size)
        self.probes = networks.any_content(drawn)
        pictures = runner.draw(styles, self.probes, [(k // _PROBES, k) for k in range(len(drawn))])
        sets = [list(islice(pictures, _PROBES)) for _ in styles]
        sets.sort(key=lambda drawings: -_roundness(_subject_mask(drawings)))
        subjects, ground = list(map(subject_of, sets[:_TRIED])), ground_of(sets[0])
        trials = self._drawings(runner.infer([pasted(s, ground, _TRIAL) for s in subjects]).style)
        self.subject = subjects[np.argmax([_fit(change_of(trial), _TRIAL) for trial in trials])]

    def moved(self, styles: Tensor, places: Sequence[Place]) -> Tensor:
        """Each of the (N, S) styles, with its subjects in `places` and nowhere else."""
        parts = []
        for some in styles.split(_AT_ONCE):
            staged = [pasted(self._subject(d), ground_of(d), places) for d in self._drawings(some)]
            parts.append(self.runner.infer(staged).style)
        return torch.cat(parts)

    def _subject(self, drawings: Sequence[Image.Image]) -> Image.Image:
        """A transparent style has no ground to give, but its own subject needs no cutting out."""
        box = drawings[0].getbbox() if drawings[0].mode == "RGBA" else None
        return drawings[0].crop(box) if box else self.subject

    def _drawings(self, styles: Tensor) -> Iterator[list[Image.Image]]:
        """Each style's pictures, with the first probes as their contents."""
        pairs = list(product(range(len(styles)), range(_PROBES)))
        pictures = self.runner.draw(styles, self.probes, pairs)
        return (list(islice(pictures, _PROBES)) for _ in styles)


def change_of(drawings: Sequence[Image.Image]) -> np.ndarray:
    """How far each pixel differs among drawings of one style, from about 0 to 1, at 64 px on the
    shorter side. Transparent drawings show their subject outright, so there it is their alpha."""
    stack = np.array([_small(picture) for picture in drawings], float)
    if stack.shape[3] > 3:
        return stack[..., 3].mean(0) / 255
    change = ndimage.gaussian_filter(np.sqrt(stack.var(0).sum(2)), 1.5)
    low, high = np.quantile(change, [0.05, 0.98])
    return (change - low) / (high - low + 1e-6)


def subject_of(drawings: Sequence[Image.Image]) -> Image.Image:
    """The RGBA subject of whichever of one style's drawings has the most marked middle. Without
    such a middle, the model draws a blot, and not a subject with parts."""
    mask = _subject_mask(drawings)

    def clarity(pixels: np.ndarray) -> float:
        middle, whole = pixels[_disc(mask, 0.08)].mean(0), np.median(pixels[mask], 0)
        return np.linalg.norm(whole - pixels[0].mean(0)) ** 0.5 * np.linalg.norm(middle - whole)

    pixels = max((_small(picture).astype(float) for picture in drawings), key=clarity)
    usual = np.median(pixels[mask], 0)
    # Its inner parts are exaggerated, so that the encoder still finds them in a small copy.
    inner = ndimage.gaussian_filter(1.0 * _disc(mask, 0.25), 2)[..., None]
    pixels += inner * (ndimage.gaussian_filter(pixels, (1.5, 1.5, 0)) - usual)
    return masked(pixels, mask)


def masked(pixels: np.ndarray, mask: np.ndarray) -> Image.Image:
    """The part of (H, W, C) `pixels` within `mask`, as a cropped RGBA picture with a soft edge."""
    alpha = 255 * ndimage.gaussian_filter(1.0 * mask, 0.5)
    alpha = np.minimum(alpha, pixels[..., 3:].min(2, initial=255))
    subject = Image.fromarray(np.dstack([pixels[..., :3], alpha]).clip(0, 255).astype(np.uint8))
    return subject.crop(subject.getbbox())


def largest_patch(mask: np.ndarray) -> np.ndarray:
    """The largest connected part of `mask`, with its holes filled."""
    patches, _ = ndimage.label(mask)
    return ndimage.binary_fill_holes(patches == 1 + np.bincount(patches.ravel())[1:].argmax())


def ground_of(drawings: Sequence[Image.Image]) -> Image.Image:
    """What changes least among one style's drawings, spread over the whole picture."""
    if drawings[0].mode == "RGBA":
        return Image.new("RGBA", drawings[0].size)
    change = ndimage.maximum_filter(change_of(drawings), 5)
    shown = (change <= max(0.15, np.quantile(change, 0.05)))[..., None].astype(float)
    mean = np.mean([_small(picture) for picture in drawings], 0)
    near, weight = (ndimage.gaussian_filter(x, (3, 3, 0)) for x in (mean * shown, shown))
    overall = (mean * shown).sum((0, 1)) / shown.sum()
    filled = (near + 0.5 * overall) / (weight + 0.5)
    return Image.fromarray(filled.round().astype(np.uint8)).resize(drawings[0].size)


def pasted(subject: Image.Image, ground: Image.Image, places: Sequence[Place]) -> Image.Image:
    """`ground`, with the RGBA `subject` in each place."""
    picture = ground.copy()
    for x, y, size in places:
        scale = size * min(ground.size) / max(subject.size)
        width, height = (max(1, round(length * scale)) for length in subject.size)
        scaled = subject.resize((width, height), Image.Resampling.LANCZOS)
        corner = round(x * ground.width - width / 2), round(y * ground.height - height / 2)
        if ground.mode == "RGBA":
            picture.alpha_composite(scaled, corner)
        else:
            picture.paste(scaled, corner, scaled)
    return picture


def _small(picture: Image.Image) -> np.ndarray:
    width, height = (round(length * _SIDE / min(picture.size)) for length in picture.size)
    return np.asarray(picture.resize((width, height)))


def _fit(change: np.ndarray, places: Sequence[Place]) -> float:
    """Up to a constant, the correlation of `change` with a disc in each place."""
    rows, columns = (np.indices(change.shape) + 0.5) / _SIDE
    height, width = np.divide(change.shape, _SIDE)
    discs = np.any(
        [np.hypot(columns - x * width, rows - y * height) < s / 2 for x, y, s in places], 0
    )
    centred = change - change.mean()
    return centred[discs].sum() / (np.linalg.norm(centred) + 1e-6)


def _subject_mask(drawings: Sequence[Image.Image]) -> np.ndarray:
    change = change_of(drawings)
    return largest_patch(change >= min(0.4, change.max()))


def _disc(mask: np.ndarray, share: float = 1.0) -> np.ndarray:
    """A disc about the centre of `mask`, with a `share` of its area."""
    rows, columns = np.indices(mask.shape)
    y, x = ndimage.center_of_mass(mask)
    return (rows - y) ** 2 + (columns - x) ** 2 <= max(share * mask.sum() / np.pi, 1)


def _roundness(mask: np.ndarray) -> float:
    """The overlap of `mask` with its disc, less for a speck or where the border cuts it."""
    disc, cut = _disc(mask), mask[[0, -1]].mean() + mask[:, [0, -1]].mean()
    return (mask & disc).sum() / (mask | disc).sum() * mask.mean() ** 0.1 - 2 * cut
