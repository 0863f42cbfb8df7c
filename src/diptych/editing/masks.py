"""From a rough score for each patch of a photo to a mask that follows the photo's own colours."""

import math

import numpy as np
import torch
import torch.nn.functional as F
from scipy import ndimage
from torch import Tensor

from diptych.editing.maps import blurred, grown, resized
from diptych.editing.photo import Photo

_ROUNDS, _CELLS = 4, 24
_SCORE_WEIGHT, _COLOUR_WEIGHT, _NEIGHBOUR_WEIGHT = 6.0, 1.6, 1.5
_REACH = 0.14  # of the picture's side: how far a colour's evidence carries
_RAREST, _SURE = 0.002, 0.78
_SPECK, _PINHOLE = 0.02, 0.0004  # of the largest subject's area


def fit_line(features: Tensor, wanted: Tensor, ridge: float) -> Tensor:
    """The weights, and then the bias, that best give (N,) values from (N, width) features."""
    mean = features.mean(0)
    centred = features - mean
    spread = centred.T @ centred / len(centred)
    spread += (ridge * spread.diagonal().mean() + 1e-6) * torch.eye(len(mean))
    weights = torch.linalg.solve(spread, centred.T @ (wanted - wanted.mean()) / len(centred))
    return torch.cat([weights, (wanted.mean() - mean @ weights)[None]])


def along(line: Tensor, features: Tensor) -> Tensor:
    return features @ line[:-1] + line[-1]


def despeckled(score: Tensor) -> Tensor:
    """DINOv2 puts what it knows of the whole picture into some of the plainest patches, whose
    scores then mean nothing. So each score is drawn towards its neighbours' median."""
    return score.lerp(torch.from_numpy(ndimage.median_filter(score.numpy(), 3)), 0.5)


def to_the_edges(score: Tensor) -> Tensor:
    """The rough masks that a finder learns from all take a picture's edge for ground. So there, a
    score is raised to near that of the patch within, and the colours decide."""
    if min(score.shape) < 3:
        return score
    within = F.pad(score[None, 1:-1, 1:-1], (1, 1, 1, 1), mode="replicate")[0]
    return score.maximum(score.lerp(within.clamp(max=0.75), 0.6))


def adapted(photo: Photo, score: Tensor, sure: float = 0.5) -> Tensor:
    """A `score` from 0 to 1, with the patches that are alike in this photo brought to agree."""
    line = fit_line(photo.features.flatten(0, 1), (score > sure).float().flatten(), ridge=2.0)
    return (score + 0.5 - sure).lerp(along(line, photo.features), 0.5).clamp(0, 1)


def refined(photo: Photo, score: Tensor, within: Tensor | None = None) -> Tensor:
    """A soft mask of the photo's view. Each pixel weighs its `score`, its neighbours, and whether
    its colour is commoner in the subject or in the ground nearby. Only the colours `within`
    another mask count."""
    side = math.sqrt(math.prod(photo.size))
    cell, grain = max(round(side / _CELLS), 1), max(side / 300, 0.6)
    prior = _SCORE_WEIGHT * (resized(score, photo.size) - 0.5)
    # The first rounds only count colours, for which every other pixel will do.
    mask, step = prior.sigmoid(), 2 if cell > 12 else 1
    few = photo.shades[:, ::step, ::step].contiguous()
    few = few if within is None else few * within[::step, ::step]
    counts = F.avg_pool2d(few, cell // step, ceil_mode=True)
    for remaining in reversed(range(_ROUNDS)):
        inside = F.avg_pool2d(few * resized(mask, few.shape[1:]), cell // step, ceil_mode=True)
        sides = blurred(torch.stack([inside, (counts - inside).clamp(min=0)]), _REACH * _CELLS)
        subject, ground = sides / (sides.sum(1, keepdim=True) + 1e-3) + _RAREST
        shades = few if remaining else photo.shades
        evidence = resized((subject / ground).log(), shades.shape[1:]).mul_(shades).sum(0)
        evidence = blurred(resized(evidence, photo.size), grain)
        neighbours = 2 * blurred(mask, 2 * grain) - 1
        mask = (prior + _COLOUR_WEIGHT * evidence + _NEIGHBOUR_WEIGHT * neighbours).sigmoid()
    return mask


def subjects_in(mask: Tensor) -> tuple[Tensor, Tensor]:
    """The number of each pixel's connected subject, or 0, and the area by that number."""
    numbers = torch.from_numpy(ndimage.label(np.asarray(mask > 0.5))[0]).long()
    areas = numbers.flatten().bincount()
    areas[0] = 0
    return numbers, areas


def tidied(mask: Tensor, score: Tensor, speck: float = _SPECK) -> Tensor:
    """Without specks, pinholes, and the holes that a print of the ground's colour leaves where the
    `score` is sure."""
    numbers, areas = subjects_in(mask)
    holes, sizes = subjects_in(1 - mask)
    sure = holes.flatten().bincount(resized(score, mask.shape).flatten()) > _SURE * sizes
    mask = torch.where((holes > 0) & (sure | (sizes < _PINHOLE * areas.max()))[holes], 1.0, mask)
    return mask * grown((numbers > 0) & (areas[numbers] >= speck * areas.max()), 3)
