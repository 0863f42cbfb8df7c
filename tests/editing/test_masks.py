"""From a rough score to a mask, on pictures whose subject is known."""

import numpy as np
import torch
from PIL import Image
from scipy import ndimage

from diptych.editing.correcting import corrected
from diptych.editing.maps import blurred, resized
from diptych.editing.masks import refined, tidied
from diptych.editing.outlining import snapped
from diptych.editing.photo import Photo
from diptych.editing.points import Point

Y, X = np.indices((128, 128))
SQUARE = (abs(X - 60) < 32) & (abs(Y - 60) < 36)
CLOTH, FLOOR = (60, 70, 130), (200, 180, 150)


def scene(pixels, scored):
    """A photo, and a score that is high about what is `scored`."""
    pixels = pixels + np.random.default_rng(0).normal(0, 2, pixels.shape)
    photo = Photo(Image.fromarray(pixels.astype(np.uint8)), torch.device("cpu"), patches=256)
    return photo, blurred(resized(torch.tensor(scored), photo.grid), 0.6)


def wrong(mask):
    return (np.asarray(mask > 0.5) != SQUARE).sum()


def test_a_cast_shadow_is_left_out():
    shadow = np.roll(SQUARE, 4, 1)
    floor = (1 - 0.4 * ndimage.gaussian_filter(shadow * 1.0, 2))[..., None] * FLOOR
    photo, score = scene(
        np.where(SQUARE[..., None], CLOTH, floor), np.maximum(SQUARE, 0.3 * shadow)
    )
    by_colour = refined(photo, score)
    assert wrong(snapped(photo, score, by_colour)) < wrong(by_colour) / 3


def test_a_hem_that_scores_low_is_kept():
    photo, score = scene(np.where(SQUARE[..., None], CLOTH, FLOOR), SQUARE & (Y < 86))
    short = torch.tensor(SQUARE & (Y < 90)).float()
    assert wrong(snapped(photo, score, short)) < wrong(short) / 4


def test_a_point_brings_back_no_speck_and_no_hole():
    hole, speck, wanted = (np.hypot(X - x, Y - y) < 5 for x, y in ((60, 60), (108, 20), (108, 108)))
    pixels = np.where((SQUARE & ~hole | speck)[..., None], CLOTH, FLOOR)
    photo, score = scene(np.where(wanted[..., None], (200, 30, 30), pixels), SQUARE | speck)
    photo.features = torch.stack([m := resized(torch.tensor(wanted), photo.grid), 0.1 + 0 * m], 2)
    rough, mask = refined(photo, score), torch.tensor(SQUARE).float()
    assert rough[60, 60] < 0.5 < rough[20, 108] and tidied(rough, score)[60, 60] == 1
    after = corrected(photo, score, mask, [Point(0.85, 0.85)], [])
    assert after[20, 108] == 0 and after[60, 60] == 1 and after[wanted].mean() > 0.8


def test_a_point_leaves_a_small_piece_elsewhere_as_it_is():
    piece, wanted = (np.hypot(X - 108, Y - y) < radius for y, radius in ((20, 3), (108, 5)))
    pixels = np.where((SQUARE | piece)[..., None], CLOTH, FLOOR)
    photo, score = scene(np.where(wanted[..., None], (200, 30, 30), pixels), SQUARE)
    photo.features = torch.stack([m := resized(torch.tensor(wanted), photo.grid), 0.1 + 0 * m], 2)
    after = corrected(photo, score, torch.tensor(SQUARE | piece).float(), [Point(0.85, 0.85)], [])
    assert after[piece].min() == 1
