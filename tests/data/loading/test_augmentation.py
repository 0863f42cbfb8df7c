import numpy as np
import pytest
import torch
from support import TINY, write_folder

from diptych.config.sizes import Shape
from diptych.data import open_dataset, prepare
from diptych.data.loading.augmentation import augmentation_strength, warped
from diptych.data.loading.batches import Batches
from diptych.recipes.configs import make_config
from diptych.recipes.fast.losses import alignment


def batches_of(data, settings):
    config = make_config(settings)
    data = prepare(open_dataset(data), config.shape.width)
    return Batches(data, data.rows("train"), config, torch.device("cpu"))


def test_the_strength_falls_from_a_hundred_to_two_thousand():
    assert [augmentation_strength(count) for count in (1, 100, 2000, 10**6)] == [1, 1, 0, 0]
    assert augmentation_strength(447) == pytest.approx(0.5, abs=1e-3)


def test_a_warp_stays_within_the_picture_and_never_mirrors():
    ramp = np.broadcast_to(np.linspace(0, 255, 76).round()[:, None], (200, 76, 76, 3))
    views = warped(ramp.astype(np.uint8), Shape(64, 64), np.random.default_rng(0))
    views = views[..., 0].astype(int)
    assert (np.diff(views, axis=2) > 0).all()  # past an edge, the ramp would turn back
    assert np.abs(views[:, 0, 32] - views[:, -1, 32]).max() > 25


def test_half_of_a_small_sets_pictures_are_warped_unless_told_not_to(folder):
    auto, never = (
        batches_of(folder, TINY | {"train.augment": augment}).sample(8).pictures
        for augment in ("auto", "never")
    )
    assert [torch.equal(a, n) for a, n in zip(auto, never, strict=True)] == [True, False] * 4


def test_pictures_and_captions_are_counted_apart(tmp_path):
    many = write_folder(tmp_path, 50, caption="\n".join(f"flower {k}" for k in range(60)))
    batches = batches_of(many, TINY)
    assert (batches.picture_augmentation, batches.text_augmentation) == (1, 0)


def test_the_papers_recipes_are_never_augmented(folder):
    batches = batches_of(folder, {"recipe": "paper", "train.batch": 4})
    assert batches.picture_augmentation == batches.text_augmentation == 0


@pytest.mark.parametrize(("softness", "sharpness", "weight"), [(0, 8, 1), (1, 1.5, 2)])
def test_alignment_softens(softness, sharpness, weight):
    expected = weight * np.log(1 + 3 * np.exp(-sharpness))
    assert alignment(torch.eye(4), torch.eye(4), softness) == pytest.approx(expected, abs=1e-6)


def test_warping_ignores_the_precision_of_training():
    squares = np.random.default_rng(0).integers(256, size=(2, 76, 76, 3), dtype=np.uint8)
    exact = warped(squares, Shape(64, 64), np.random.default_rng(1))
    with torch.autocast("cpu", torch.bfloat16):
        assert np.array_equal(warped(squares, Shape(64, 64), np.random.default_rng(1)), exact)
