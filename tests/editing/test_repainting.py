"""Recolouring and matting, on pictures whose subject is known."""

import numpy as np
import pytest
import torch
from edits import COLOURS, commonest_colour, fine_detail
from PIL import Image
from support import same

from diptych import DataError
from diptych.editing import matting
from diptych.editing.maps import resized
from diptych.editing.matting import FoundMatte
from diptych.editing.photo import Photo

Y, X = np.indices((120, 160))
RADIUS = np.hypot(X - 80, Y - 60)
DISC, MIDDLE = RADIUS < 40, RADIUS < 34
MASK = Image.fromarray(DISC)


def cloth(colour):
    """A disc with folds, on a striped ground."""
    folds = np.add(colour, 12 * np.sin(X / 1.5)[..., None] * np.cos(Y / 4)[..., None])
    ground = np.dstack([90 + X % 7, 130 + Y % 5, 160 + 0 * X])
    return Image.fromarray(np.where(DISC[..., None], folds, ground).round().astype(np.uint8))


@pytest.mark.parametrize("old", [(34, 34, 38), (228, 228, 225), (190, 30, 40)])
def test_any_colour_becomes_any_other_and_keeps_its_folds(old, model):
    photo = cloth(old)
    for colour in COLOURS:
        (edited,) = model.edit(photo, colour, mask=MASK)
        assert commonest_colour(edited, MIDDLE) == colour
        assert np.corrcoef(fine_detail(photo)[MIDDLE], fine_detail(edited)[MIDDLE])[0, 1] > 0.95
        assert np.array_equal(np.array(edited)[~DISC], np.array(photo)[~DISC])


def test_strength_goes_from_nothing_to_all(model):
    photo = cloth((190, 30, 40))
    results = (model.edit(photo, "blue", mask=MASK, strength=s)[0] for s in (0, 0.5, 1))
    none, half, full = (np.abs(np.array(r, int) - np.array(photo)).max() for r in results)
    assert none <= 1 and 30 < half < full


def test_a_mask_may_come_in_any_usual_form(model):
    photo, speck = cloth((190, 30, 40)), MASK.convert("RGBA")
    speck.putpixel((0, 0), (0, 0, 0, 0))
    labels, red = DISC.astype(np.uint8), DISC[..., None] * np.uint8([255, 0, 0])
    cut_out = np.dstack([0 * red, 255 * labels])
    forms = [speck, *map(Image.fromarray, (labels, red, cut_out))]
    assert all(same(*(model.edit(photo, "blue", mask=m) for m in (MASK, f))) for f in forms)
    with pytest.raises(DataError, match="like a photo"):
        model.edit(photo, "blue", mask=photo)


def test_a_print_keeps_its_colour(model):
    photo = cloth((34, 34, 38))
    photo.paste((240, 200, 30), (74, 54, 86, 66))
    (edited,) = model.edit(photo, "blue", mask=MASK, strength=1)
    assert np.abs(np.subtract(edited.getpixel((80, 60)), (240, 200, 30))).max() <= 2


def test_no_rim_of_the_old_colour_stays_around_a_print(model):
    share = ((12 - RADIUS) / 4).clip(0, 1)[..., None]
    photo = Image.fromarray((235 + share * np.subtract((235, 190, 20), 235)).astype(np.uint8))
    (edited,) = model.edit(photo, "black", mask=MASK)
    assert np.array(edited)[MIDDLE, 2].max() < 110


def test_the_picture_that_was_given_stays_as_it_is(model):
    model.edit(photo := cloth((190, 30, 40)), "blue", mask=MASK)
    assert same(photo, cloth((190, 30, 40)))


def test_a_rough_mask_gives_the_true_edge_with_none_of_the_grounds_colour(monkeypatch):
    monkeypatch.setattr(matting, "_STRIP", 50_000)
    y, x = np.indices((600, 800))
    truth = (200.5 - np.hypot(x - 400, y - 300)).clip(0, 1)
    pixels = (20, 160, 40) + truth[..., None] * np.subtract((220, 30, 30), (20, 160, 40))
    photo = Photo(Image.fromarray(pixels.round().astype(np.uint8)), torch.device("cpu"), side=300)
    matte = FoundMatte(photo, resized(torch.tensor(np.roll(truth, 2, 1)), photo.size))
    cut = np.array(matte.cut_out(photo.image), int)
    assert (
        np.abs(cut[..., 3] / 255 - truth).sum() < 0.2 * np.abs(np.roll(truth, 2, 1) - truth).sum()
    )
    assert 0 < ((cut[..., 3] > 0) & (cut[..., 3] < 255)).mean() < 0.01
    assert np.abs(cut[cut[..., 3] > 40, :3] - (220, 30, 30)).max() < 30
    assert not cut[cut[..., 3] == 0].any()
