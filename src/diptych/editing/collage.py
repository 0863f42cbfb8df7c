"""Taking a small picture apart into its subject and its ground, and pasting subjects back."""

from collections.abc import Sequence

import numpy as np
import torch
import torch.nn.functional as F
from PIL import Image
from torch import Tensor

from diptych.data.captions.subject import REACH, likeness, subject_weights, typical
from diptych.editing.maps import averaged, blurred, grown, resized
from diptych.editing.masks import subjects_in
from diptych.editing.matting import FoundMatte, GivenMatte
from diptych.editing.photo import Photo
from diptych.io.oklab import to_oklab

_LEAST_GROUND, _LEAST_STEADY_SHARE = 0.03, 0.12
_STEADY = 0.018  # in Oklab
_COPIES = 32
_ROUGH_GRID, _ALIKE_ENOUGH = (24, 24), 0.3
_SHADE = np.array([0.2, 1, 1], np.float32)  # in Oklab, where lightness counts less


def wholeness(mask: Tensor) -> float:
    """High for one large subject that no edge of the picture cuts off."""
    numbers, areas = subjects_in(mask)
    if not areas.any():
        return -np.inf
    main = (numbers == areas.argmax()).float()
    cut = main[[0, -1]].mean() + main[:, [0, -1]].mean()
    return float(areas.max() / areas.sum() + main.mean().clamp(max=0.25) * 4 - 6 * cut)


def by_promise(drawings: Sequence[Image.Image]) -> list[Image.Image]:
    """RGB drawings, first those whose subjects seem the most whole by their colours alone.

    `subject_weights` takes every edge for ground, so the subject is sought again by its colours.
    """
    small = to_oklab(np.array([d.resize(_ROUGH_GRID, Image.Resampling.BOX) for d in drawings]))
    weights = subject_weights(small, np.ones_like(small[..., 0])).reshape(len(small), -1)
    pixels = small.reshape(len(small), -1, 3) * _SHADE
    alike = likeness(pixels, typical(pixels, weights), REACH).mean(2)
    usual = (alike * weights).sum(1, keepdims=True) / (weights.sum(1, keepdims=True) + 1e-12)
    masks = torch.from_numpy(alike > _ALIKE_ENOUGH * usual).unflatten(1, _ROUGH_GRID)
    promise = [wholeness(mask) + float(mask.float().mean()) for mask in masks]  # many are whole
    return [drawings[index] for index in np.argsort(promise)[::-1].tolist()]


def trimmed(subject: Image.Image) -> Image.Image:
    """An RGBA picture without its clear margins."""
    return subject.crop(subject.getbbox())


def main_subject(photo: Photo, mask: Tensor, hard: bool) -> Image.Image:
    """The largest one as cropped RGBA, perhaps with a `hard` edge, or else the whole picture."""
    numbers, areas = subjects_in(mask)
    if not areas.any():
        return photo.image.convert("RGBA")
    main = numbers == areas.argmax()
    matte = (
        GivenMatte(photo, Image.fromarray(main.numpy()).convert("L"))
        if hard
        else FoundMatte(photo, mask * grown(main, 1))
    )
    return trimmed(matte.cut_out(photo.image))


def bare_ground(mask: Tensor, redrawn: Sequence[Image.Image]) -> Tensor | None:
    """Where a drawing's ground shows, as weights, or None if it hardly does. What differs when it
    is `redrawn` with other contents does not count, as that is a scrap of another subject."""
    variance = to_oklab(np.array(redrawn)).var(0, ddof=1) @ np.array([0.09, 1, 1], np.float32)
    change = blurred(torch.from_numpy(variance).sqrt(), 1.0)
    mask = resized(mask, change.shape)
    changing = change > max(_STEADY, float(change.quantile(_LEAST_STEADY_SHARE)))
    shown = ~grown(mask > 0.3, max(min(mask.shape) // 32, 1)) & ~changing
    return shown.float() if shown.float().mean() > _LEAST_GROUND else None


def commonest_colour(photo: Photo, mask: Tensor) -> Image.Image:
    """A plain ground."""
    colours, counts = np.unique(photo.pixels[mask <= mask.median()], axis=0, return_counts=True)
    return Image.new("RGB", photo.image.size, tuple(colours[counts.argmax()].tolist()))


def spread(drawing: Image.Image, shown: Tensor) -> Image.Image:
    """An RGB drawing, all covered with the ground that is `shown`. The colours are blurred inwards,
    and the texture is laid over them from shifted copies."""
    pixels, side = torch.from_numpy(np.array(drawing)).permute(2, 0, 1).float(), min(drawing.size)
    wash = ((pixels * shown).sum((1, 2)) / shown.sum())[:, None, None]
    for sigma in (side / 4, side / 10):
        trust = (2 * blurred(shown, sigma)).clamp(max=1)
        wash = wash + trust * (averaged(pixels, shown, sigma) - wash)
    grain = torch.cat([pixels - wash, (2 * blurred(shown, side / 80) - 1).clamp(min=0)[None]])
    inner = F.pad(torch.ones_like(shown)[3:-3, 3:-3], (3, 3, 3, 3))  # or a copy's edge would show
    grain[3] *= (2 * blurred(inner, 2.0) - 1).clamp(min=0)
    result, blank = wash.clone(), torch.ones_like(shown)
    for index, shift in enumerate(np.random.default_rng(0).integers(side, size=(_COPIES, 2))):
        copy = grain.flip(1 + index % 2).roll(shift.tolist(), (1, 2)) if index else grain
        result += blank * copy[3] * copy[:3]
        blank *= 1 - copy[3]
    return Image.fromarray(result.round().clamp(0, 255).byte().permute(1, 2, 0).numpy())


def paste(
    subject: Image.Image, picture: Image.Image, x: float, y: float, size: float, exact: bool = False
) -> None:
    """Put the middle of an RGBA `subject` at those shares of the `picture`. Its longer side is
    `size` times the picture's shorter. If `exact`, no new colours arise."""
    scale = size * min(picture.size) / max(subject.size)
    width, height = (max(1, round(length * scale)) for length in subject.size)
    how = Image.Resampling.NEAREST if exact else Image.Resampling.LANCZOS
    scaled = subject.resize((width, height), how)
    corner = round(x * picture.width - width / 2), round(y * picture.height - height / 2)
    if picture.mode == "RGBA":
        picture.alpha_composite(scaled, corner)
    else:
        picture.paste(scaled, corner, scaled)
