"""Moving a mask's outline onto the photo's edges.

Colour alone takes a shadow along, and frays where the ground is like the subject. But an outline is
short and runs along edges, and a shadow fades out. So each step of the outline has a price, which
is low across an edge, and the mask moves to where the evidence pays for it.
"""

import math

import torch
import torch.nn.functional as F
from torch import Tensor

from diptych.editing.evidence import evidence, in_shadow, shares_nearby, textures
from diptych.editing.maps import blurred, ramp, resized
from diptych.editing.photo import Photo

_SCORE_WEIGHT, _COLOUR_WEIGHT, _TEXTURE_WEIGHT = 6.0, 1.6, 0.8
_EVEN_SCORE = 0.4
_SHADOWS = 0.1  # how common a shadow on the ground is taken to be
_MARGIN = 0.017  # of the picture's side. What lies so near the outline is in doubt
_PRICE, _LEAST_PRICE = 0.22, 0.015  # in pictures' sides, and as a share of that
_LIGHTNESS_WEIGHT = 0.14
_STEPS = 120
_SMOOTHING, _DEAR = 2.0, (0.04, 0.2)


def snapped(photo: Photo, score: Tensor, mask: Tensor) -> Tensor:
    """A `mask` of the view that was refined from `score`, with its outline on the photo's edges."""
    colours, shades = photo.coarse, photo.shades
    size = colours.shape[1:]
    mask, side = resized(mask, size), math.sqrt(size.numel())
    cores = [part * ramp(blurred(part, _MARGIN * side), 0.6, 1) for part in (mask, 1 - mask)]
    subject, ground = (shares_nearby(shades, core) for core in cores)
    ground = ground + _SHADOWS * in_shadow(ground, shades, colours)
    kinds = textures(colours[0])
    of_subject, of_ground = (shares_nearby(kinds, core) for core in cores)
    of_texture = evidence(kinds, of_subject, of_ground, rarest=0.02)
    sharpened = resized(2 * score - blurred(score, 1.0), size)
    gain = _SCORE_WEIGHT * (sharpened - _EVEN_SCORE) + _TEXTURE_WEIGHT * of_texture
    gain += _COLOUR_WEIGHT * evidence(shades, subject, ground)
    down, across = _prices(colours)
    mask = _cut(mask, gain / (_PRICE * side), down, across)
    return ramp(resized(_smoothed(mask, down, across), photo.size), 0.3, 0.7)


def _prices(colours: Tensor) -> tuple[Tensor, Tensor]:
    """Those of parting each pixel from the one below it, and from the one beside it."""
    light = _LIGHTNESS_WEIGHT * (colours[:1] + 0.2).log()  # so that edges in the dark count too
    colours = blurred(torch.cat([light, colours[1:]]), 0.6)
    edges = [colours.diff(dim=axis).square().sum(0).sqrt() for axis in (1, 2)]
    usual = torch.cat([each.flatten() for each in edges]).mean() + 0.001
    down, across = (_LEAST_PRICE + 1 / (1 + (each / usual).square()) for each in edges)
    return down, across


def _smoothed(mask: Tensor, down: Tensor, across: Tensor) -> Tensor:
    """The dearer the outline is, the less it follows an edge, and the more it is smoothed."""
    mask = ramp(mask, 0.4, 0.6)
    steps = [mask.diff(dim=axis).abs() for axis in (0, 1)]
    length, price = (
        blurred(F.pad(first, (0, 0, 0, 1)) + F.pad(second, (0, 1)), _SMOOTHING)
        for first, second in (steps, (steps[0] * down, steps[1] * across))
    )
    doubt = ramp(price / (length + 1e-6), *_DEAR)
    return blurred(mask, 0.6).lerp(blurred(mask, _SMOOTHING), doubt)


def _cut(mask: Tensor, gain: Tensor, down: Tensor, across: Tensor) -> Tensor:
    """`mask`, moved towards the minimum cut by Chambolle and Pock's (2011) primal-dual steps. They
    are too few to reach it, which would shear thin parts off."""
    limits = (-down, down), (-across, across)
    flows, ahead = (torch.zeros_like(down), torch.zeros_like(across)), mask
    for _ in range(_STEPS):
        pull = gain.clone()
        for axis, flow in enumerate(flows):
            flow.add_(ahead.diff(dim=axis)).clamp_(*limits[axis])
            pull.narrow(axis, 0, flow.shape[axis]).add_(flow)
            pull.narrow(axis, 1, flow.shape[axis]).sub_(flow)
        moved = mask.add(pull, alpha=1 / 8).clamp_(0, 1)
        mask, ahead = moved, mask.lerp(moved, 2)
    return mask
