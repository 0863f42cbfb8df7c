"""Correcting a mask by points on and off the subject."""

from collections.abc import Sequence

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from diptych.editing.maps import blurred, grown, ramp, resized
from diptych.editing.masks import refined, subjects_in, tidied
from diptych.editing.photo import Photo
from diptych.editing.points import Point

_DISTANCE_WEIGHT = 0.6
_SURE = 1.2  # how far past 0 or 1 a score is set, so that the colours do not undo it
_MOST_OF_ALL, _SURE_SCORE = 0.75, 0.8


def corrected(
    photo: Photo, score: Tensor, mask: Tensor, at: Sequence[Point], not_at: Sequence[Point]
) -> Tensor:
    """`mask`, which was refined from `score`, made to agree with the points.

    A point `at` a subject that was found chooses it, and one elsewhere adds what lies there. A
    point `not_at` takes away one subject among several, or else the part that lies there.
    """
    numbers, areas = subjects_in(mask)
    chosen = {int(_under(numbers, point)) for point in at} - {0}
    struck = {point: int(_under(numbers, point)) for point in not_at}
    dropped = {n for n in struck.values() if n and areas[n] < _MOST_OF_ALL * areas.sum()} - chosen
    added = [point for point in at if not _under(numbers, point)]
    removed = [point for point, number in struck.items() if number and number not in dropped]
    if added or removed:
        found, sure = resized(mask, score.shape) > 0.5, score > _SURE_SCORE
        for point in added:
            score = torch.where(_part_at(photo, point, ~found, not_at), 1 + _SURE, score)
        for point in removed:
            # A point on what is surely a subject, beside one that is chosen, parts the two.
            parts = struck[point] in chosen and _under(sure, point)
            part = _nearer(photo, point, found, at) if parts else _part_at(photo, point, found, at)
            score = torch.where(part, -_SURE, score)
        mask = _redrawn(photo, score, mask, added)
    mask = torch.where(_discs(photo, added), 1.0, torch.where(_discs(photo, not_at), 0.0, mask))
    mask = mask * ~grown(_among(numbers, dropped), 2)
    return _only_at(mask, at) if chosen else mask


def _redrawn(photo: Photo, score: Tensor, mask: Tensor, added: Sequence[Point]) -> Tensor:
    """`mask`, which grows about the patches whose `score` was set past 1, and shrinks about those
    past 0. Elsewhere it stays as it is."""
    more, less = (ramp(resized(grown(s, 1), mask.shape), 0, 0.5) for s in (score > 1, score < 0))
    start = (mask + resized((score > 1).float() - (score < 0).float(), mask.shape)).clamp(0, 1)
    anew = refined(photo, score, start=start)
    mask = mask.lerp(anew, torch.where(anew > mask, more, less))
    numbers = subjects_in(mask)[0]
    untouched = (numbers > 0) & ~_among(numbers, {*numbers[more + less > 0].unique().tolist()})
    tidy = tidied(mask, score).maximum(mask * grown(untouched, 2))
    specks = [point for point in added if _under(tidy, point) < _under(mask, point)]
    return tidy.maximum(_only_at(mask, specks)) if specks else tidy


def _only_at(mask: Tensor, points: Sequence[Point]) -> Tensor:
    """Without the subjects that have none of the points."""
    numbers = subjects_in(mask)[0]
    kept = _among(numbers, {int(_under(numbers, point)) for point in points} - {0})
    return mask * grown(kept, 3) * (kept | (numbers == 0))


def _among(numbers: Tensor, some: set[int]) -> Tensor:
    return torch.from_numpy(np.isin(numbers.numpy(), [*some]))


def _part_at(photo: Photo, point: Point, side: Tensor, rivals: Sequence[Point]) -> Tensor:
    """The patches about `point` that are more like it than like the rest of their `side` of the
    mask, or like any of the `rivals`."""
    units = F.normalize(photo.features, dim=2)
    rows, columns = (torch.arange(n).add(0.5) / n for n in side.shape)

    def likeness(to: Point) -> Tensor:
        distance = torch.hypot(rows[:, None] - to.y, columns - to.x)
        return units @ _under(units, to) - _DISTANCE_WEIGHT * distance

    own = likeness(point)
    rest = units[side & (own < own[side].quantile(0.7))] if side.any() else units[:0, 0]
    usual = units @ F.normalize(rest.sum(0), dim=0) - 0.2
    best = torch.stack([usual.clamp(min=0.35), *map(likeness, rivals)]).amax(0)
    numbers = subjects_in(blurred((own >= best).float(), 0.4))[0]
    return (numbers == _under(numbers, point)) & (numbers > 0)


def _nearer(photo: Photo, point: Point, found: Tensor, rivals: Sequence[Point]) -> Tensor:
    """The patches that are nearer to `point` than to the `rivals`, where a step is the longer the
    more its two patches differ, and is long off the subjects that were `found`."""
    from scipy.sparse.csgraph import dijkstra  # slow to import, and seldom needed

    units, on = F.normalize(photo.features, dim=2).flatten(0, 1), found.flatten()
    index = torch.arange(len(on)).view(found.shape)
    places = torch.stack(torch.unravel_index(index.flatten(), found.shape), 1)
    apart = (places[:, None] - places).float().norm(dim=2)
    steps = (1.1 - units @ units.T + ~(on[:, None] & on)) * apart * (apart < 1.5)
    lengths = dijkstra(steps.numpy(), indices=[int(_under(index, p)) for p in (point, *rivals)])
    return torch.from_numpy(lengths.argmin(0) == 0).view(found.shape)


def _discs(photo: Photo, points: Sequence[Point]) -> Tensor:
    """A few pixels about each point, which go its way whatever they look like."""
    marks = torch.zeros(photo.size, dtype=torch.bool)
    for point in points:
        _under(marks, point).fill_(True)
    return grown(marks, max(min(photo.size) // 120, 1))


def _under(maps: Tensor, point: Point) -> Tensor:
    rows, columns = maps.shape[:2]
    return maps[min(int(point.y * rows), rows - 1), min(int(point.x * columns), columns - 1)]
