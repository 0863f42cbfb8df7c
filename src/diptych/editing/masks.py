"""From a rough score for each patch of a photo to a mask that follows the photo's own colours."""

import math

import numpy as np
import torch
import torch.nn.functional as F
from scipy import ndimage
from torch import Tensor

from diptych.editing.evidence import evidence, shares_nearby
from diptych.editing.maps import blurred, grown, resized
from diptych.editing.photo import Photo

_ROUNDS = 4
_SCORE_WEIGHT, _COLOUR_WEIGHT, _NEIGHBOUR_WEIGHT = 6.0, 1.6, 1.5
_SURE = 0.78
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


def refined(
    photo: Photo, score: Tensor, within: Tensor | None = None, start: Tensor | None = None
) -> Tensor:
    """A soft mask of the photo's view. Each pixel weighs its `score`, its neighbours, and whether
    its colour is commoner in the subject or in the ground nearby. Only the colours `within`
    another mask count. From a `start` that is nearly right, one round is enough."""
    shades = photo.shades
    size = shades.shape[1:]
    grain = max(math.sqrt(size.numel()) / 300, 0.6)
    counted = 1 if within is None else resized(within, size)
    prior = _SCORE_WEIGHT * (resized(score, size) - 0.5)
    mask = prior.sigmoid() if start is None else resized(start, size)
    for _ in range(_ROUNDS if start is None else 1):
        subject, ground = (shares_nearby(shades, counted * side) for side in (mask, 1 - mask))
        of_colour = blurred(evidence(shades, subject, ground), grain)
        neighbours = 2 * blurred(mask, 2 * grain) - 1
        odds = prior + _COLOUR_WEIGHT * of_colour + _NEIGHBOUR_WEIGHT * neighbours
        mask = odds.sigmoid()
    return resized(odds, photo.size).sigmoid()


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
