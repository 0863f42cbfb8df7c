"""Where the subject of a picture lies, judged without a network."""

import numpy as np

_CENTRE_SPREAD = 0.55
_TYPICAL = 32
REACH = 0.085
"""Colours within this distance in Oklab are shades of one."""

_SHADE = np.array([0.45, 1, 1], np.float32)
"""Lightness counts for less than hue, since folds and shadows change it."""


def subject_weights(colours: np.ndarray, alpha: np.ndarray) -> np.ndarray:
    """How surely each pixel is the subject's, as (N, H, W), from Oklab (N, H, W, 3) and alpha.

    In a cut-out, that is what is opaque. Otherwise it is what lies near the middle, is walled
    off from the border, and has a colour that is commoner inside than along the border.
    """
    weights = alpha**2
    solid = (alpha < 0.5).sum((1, 2)) < 3
    if solid.any():
        shaded = colours[solid] * alpha[solid, ..., None] * _SHADE
        y, x = (np.linspace(-1, 1, side, dtype=np.float32) for side in alpha.shape[1:])
        middle = np.exp(-(y[:, None] ** 2 + x**2) / (2 * _CENTRE_SPREAD**2))
        walls = _barrier(shaded)
        walls /= (walls * middle).max((1, 2), keepdims=True) + 1e-6
        inside = middle * (np.minimum(walls, 0.5) + 0.02)
        weights[solid] *= inside * _unlike_border(shaded, inside) ** 3
        weights[solid] *= _unlike_flat_ground(shaded)
    return weights


def _barrier(colours: np.ndarray) -> np.ndarray:
    """The least change of colour on a path from the border to each pixel, (N, H, W).

    This is the minimum barrier distance, by raster scans as in Zhang et al., 2015.
    """
    planes = np.ascontiguousarray(colours.transpose(1, 2, 3, 0))  # (H, W, 3, N)
    low, high, cost = planes.copy(), planes.copy(), np.zeros_like(planes)
    cost[1:-1, 1:-1] = np.inf
    for turn in range(4):
        here, lows, highs, costs = (np.rot90(a, turn) for a in (planes, low, high, cost))
        for row in range(1, len(here) - 1):
            least = np.minimum(lows[row - 1], here[row])
            most = np.maximum(highs[row - 1], here[row])
            better = most - least < costs[row]
            lows[row] = np.where(better, least, lows[row])
            highs[row] = np.where(better, most, highs[row])
            costs[row] = np.minimum(most - least, costs[row])
    return np.linalg.norm(cost, axis=2).transpose(2, 0, 1)


def _unlike_border(colours: np.ndarray, inside: np.ndarray) -> np.ndarray:
    """From 0 to 1: how much commoner each pixel's colour is inside than on the border."""
    count = len(colours)
    pixels = colours.reshape(count, -1, 3)
    sides = (colours[:, 0], colours[:, -1], colours[:, :, 0], colours[:, :, -1])
    on_sides = [likeness(side[:, ::2], pixels, REACH).mean(1) for side in sides]
    outer = (np.sum(on_sides, 0) - np.max(on_sides, 0)) / 3  # the subject may run off one side
    inner = likeness(typical(pixels, inside.reshape(count, -1)), pixels, REACH).mean(1) + 1e-3
    return (inner / (inner + outer)).reshape(inside.shape)


def _unlike_flat_ground(colours: np.ndarray) -> np.ndarray:
    """Near 0 where a drawing's ground of one exact colour shows, as it does inside a ring."""
    distances = np.linalg.norm(colours - colours[:, :1, :1], axis=3)
    border = np.concatenate([distances[:, [0, -1]], distances[:, :, [0, -1]].mT], 2)
    flat = (border < 0.002).mean((1, 2), keepdims=True) > 0.8
    return np.where(flat, np.minimum(distances / REACH, 1) ** 2 + 1e-4, 1)


def typical(pixels: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """A few of the colours (N, P, 3), each as often as its weight (N, P) deserves."""
    totals = weights.cumsum(1)
    steps = totals[:, -1:] * np.linspace(0.02, 0.98, _TYPICAL, dtype=np.float32)
    picks = np.array(list(map(np.searchsorted, totals, steps, strict=True)))
    return np.take_along_axis(pixels, picks[..., None], 1)


def likeness(left: np.ndarray, right: np.ndarray, reach: float) -> np.ndarray:
    """How alike each of the colours (N, A, 3) is to each of (N, B, 3), as (N, A, B).

    It falls from 1 to 0 at the distance `reach`. One product gives all the distances.
    """
    left, right = left / reach, right / reach
    lefts, rights = (np.einsum("npc,npc->np", side, side)[..., None] for side in (left, right))
    left = np.concatenate([2 * left, 1 - lefts, np.ones_like(lefts)], 2)
    right = np.concatenate([right, np.ones_like(rights), -rights], 2)
    near = left @ right.mT
    return np.square(np.maximum(near, 0, out=near), out=near)
