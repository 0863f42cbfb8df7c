"""The frame that a set gets, and what becomes of its pictures on the way to a batch."""

import numpy as np
import pytest
import torch
from hypothesis import given, settings, strategies as st
from PIL import Image, ImageDraw
from scipy import ndimage
from support import sprite, write_pictures

import diptych
from diptych.config import PictureConfig
from diptych.config.sizes import Shape, allowed_shape
from diptych.data import Frame, choose_frame, open_dataset, prepare
from diptych.data.loading.batches import Batches
from diptych.io.image_tensors import to_pixels
from diptych.recipes.configs import make_config

CORNERS = [(255, 0, 0), (0, 255, 0), (0, 0, 255), (255, 0, 255)]


def photo(width, height, seed=0):
    """Busy all over, and in shades of grey."""
    noise = np.random.default_rng(seed).integers(60, 200, (9, 9), np.uint8)
    return Image.fromarray(noise).resize((width, height), Image.Resampling.BICUBIC).convert("RGB")


def disc(width, height, ground):
    """With a soft edge, and a radius of 0.3 of the shorter side."""
    picture, radius = Image.new("RGBA", (4 * width, 4 * height), ground), 1.2 * min(width, height)
    ImageDraw.Draw(picture).circle((2 * width, 2 * height), radius, (250, 250, 250, 255))
    return picture.reduce(4)


def frame_of(folder, pictures, size="auto", **wanted):
    dataset = open_dataset(write_pictures(folder, pictures))
    return choose_frame(dataset, allowed_shape(size), PictureConfig(**wanted))


def batch_of(folder, pictures, size="auto"):
    """What training sees, over a few epochs."""
    frame = frame_of(folder, pictures, size)
    data = prepare(open_dataset(folder), frame)
    config = frame.settled(make_config({"train.batch": 8}))
    batches = Batches(data, data.rows("all"), config, torch.device("cpu"))
    return np.concatenate([to_pixels(batches[step].pictures) for step in range(6)])


def whole(width, height, alpha=False):
    return Frame(width, height, crop=False, alpha=alpha)


def art(width, height, alpha=True, zoom=1):
    return Frame(width, height, False, alpha, True, zoom)


def enlarged(picture, times):
    return picture.resize((picture.width * times, picture.height * times), Image.Resampling.NEAREST)


def boxes():
    picture = Image.new("RGB", (120, 160), "white")
    picture.paste("red", (40, 20, 80, 140))
    return picture


SETS = {
    "upright photos": (lambda k: photo(300, 400, k), whole(56, 72)),
    "banners": (lambda k: photo(800, 200, k), whole(128, 32)),
    "mostly upright": (lambda k: photo(*(300, 400)[:: 1 if k else -1]), whole(56, 72)),
    "tall and wide": (lambda k: photo(*(300, 400)[:: k % 2 * 2 - 1]), whole(64, 64)),
    "threads": (lambda k: photo(2, 3000, k), whole(16, 256)),
    "small photos": (lambda k: photo(28, 36, k), whole(28, 36)),
    "soft icons": (lambda k: disc(72, 72, (0,) * 4).quantize(16), whole(72, 72, alpha=True)),
    "solid, with an alpha channel": (lambda k: photo(200, 200).convert("RGBA"), whole(64, 64)),
    "flat drawings on round numbers": (lambda k: boxes(), whole(56, 72)),
    "sprites": (lambda k: sprite(20, 28, k), art(20, 28)),
    "tiles": (lambda k: sprite(16, 16, k).convert("RGB"), art(16, 16, alpha=False)),
    "sprites of many sizes": (lambda k: sprite(12 + 3 * k, 30 - k, k), art(40, 32)),
    "sprites enlarged a little": (lambda k: enlarged(sprite(16, 16, k), 4), art(64, 64, zoom=4)),
    "enlarged sprites": (lambda k: enlarged(sprite(16, 24, k), 10), art(16, 24)),
}


@pytest.mark.parametrize("name", SETS)
def test_a_set_gets_its_own_frame(name, tmp_path):
    make, expected = SETS[name]
    assert frame_of(tmp_path, map(make, range(8))) == expected


def test_the_largest_sprite_is_found_among_many_and_a_sheet_does_not_count(tmp_path):
    sprites = [sprite(15 + k % 2, 8, k) for k in range(298)] + [sprite(30, 17), sprite(120, 90)]
    assert frame_of(tmp_path, sprites) == art(32, 24)


@pytest.mark.parametrize(
    ("asked", "expected"),
    [
        ({"size": 64}, art(64, 64, zoom=2)),
        ({"zoom": 3}, art(72, 96, zoom=3)),
        ({"size": 16}, whole(16, 16, alpha=True)),
        ({"pixel_art": "no"}, whole(24, 32, alpha=True)),
        ({"size": 64, "fit": "crop", "alpha": "white"}, Frame(64, 64)),
    ],
)
def test_what_is_asked_for_wins(asked, expected, tmp_path):
    assert frame_of(tmp_path, [sprite(24, 32, k) for k in range(3)], **asked) == expected


@pytest.mark.parametrize(
    "asked", [{"zoom": 9}, {"zoom": 2, "size": 32}, {"pixel_art": "yes", "fit": "crop"}]
)
def test_settings_that_cannot_hold_are_refused(asked, tmp_path):
    with pytest.raises(diptych.UsageError, match=r"do not fit|never cropped"):
        frame_of(tmp_path, [sprite(24, 32)], **asked)


def test_soft_icons_reach_a_batch_as_they_are(tmp_path):
    icon = disc(72, 72, (0,) * 4)
    assert len(np.unique(batch_of(tmp_path, [icon] * 2), axis=0)) == 1


def test_a_frame_of_about_the_scoring_size_is_scored_as_it_is():
    assert (whole(56, 72).scaled(64), whole(96, 128).scaled(64)) == (whole(56, 72), whole(55, 74))


def test_a_published_set_keeps_the_papers_frame():
    assert choose_frame(open_dataset("garden")) == Frame(64, 64)


@pytest.mark.parametrize(
    ("typed", "nearest"),
    [(50, "48"), ("30x100", "32x104"), (8, "16"), (0, "16"), (-4, "16"), ("1920x1080", "256x144")],
)
def test_an_impossible_size_is_refused_with_the_nearest(typed, nearest, cli, tmp_path):
    for command in (["inspect", "absent"], ["train", "absent", "--out", tmp_path / "run"]):
        status, _, error = cli(*command, f"--size={typed}")
        assert status == 2 and f"The nearest that works is {nearest}." in error


@pytest.mark.parametrize("typed", ["48x64", "48X64", " 48 × 64 ", (48, 64), [48, 64], "48x64px"])
def test_a_size_may_be_typed_in_any_usual_way(typed):
    assert make_config({"size": typed}).shape == Shape(48, 64)


@pytest.mark.parametrize("settings", [{"size": "48x64"}, {"size": 48}, {"pictures.alpha": "keep"}])
def test_the_papers_recipes_say_that_they_are_square(settings):
    with pytest.raises(diptych.UsageError, match="hdgan recipe draws only opaque squares"):
        make_config({"recipe": "hdgan"} | settings)


def test_every_corner_of_tall_and_wide_pictures_is_there_once_and_no_bar_is(tmp_path):
    pictures = []
    for seed, (width, height) in enumerate([(90, 200), (200, 90), (120, 160), (300, 100)]):
        pictures.append(photo(width, height, seed))
        for index, colour in enumerate(CORNERS):
            x, y = index % 2 * (width - width // 10), index // 2 * (height - height // 10)
            pictures[-1].paste(colour, (x, y, x + width // 10, y + height // 10))
    for pixels in batch_of(tmp_path, pictures).astype(int):
        assert np.abs(pixels[[0, 0, -1, -1], [0, -1, 0, -1]] - CORNERS).max() < 20
        for colour in CORNERS:
            assert ndimage.label(np.abs(pixels - colour).max(2) < 60)[1] == 1


@pytest.mark.parametrize("size", ["auto", 64, 128, "48x96"])
def test_a_frame_along_the_edge_is_there_whole_and_once(size, tmp_path):
    picture = Image.new("RGB", (72, 72), "red")
    picture.paste("white", (3, 3, 69, 69))
    for red in batch_of(tmp_path, [picture] * 2, size)[..., 1] < 128:
        assert red[[0, -1]].all() and red[:, [0, -1]].all()
        assert ndimage.label(~red)[1] == 1 and 0.1 < red.mean() < 0.2


@pytest.mark.parametrize("ground", [(0, 0, 0, 0), (20, 60, 20, 255)])
@pytest.mark.parametrize("size", [(100, 180), (240, 120), (300, 90)])
def test_a_subject_on_an_even_ground_keeps_its_shape(size, ground):
    pixels = whole(64, 64, alpha=True).read(disc(*size, ground))
    ((rows, columns),) = ndimage.find_objects(1 * (pixels[..., [0, 3]] > 128).all(2))
    assert abs((rows.stop - rows.start) - (columns.stop - columns.start)) <= 1
    assert (pixels[[0, -1]] == ground).all() and (pixels[:, [0, -1]] == ground).all()


def test_a_product_that_nearly_fills_a_white_photos_height_stays_round():
    picture = Image.new("RGB", (1200, 600), "white")
    ImageDraw.Draw(picture).circle((600, 300), 280, "black")
    ((rows, columns),) = ndimage.find_objects(1 * (whole(56, 72).read(picture)[..., 0] < 128))
    assert abs((rows.stop - rows.start) - (columns.stop - columns.start)) <= 1


def test_a_hidden_colour_has_no_effect_and_a_white_edge_stays_white(tmp_path):
    clean = np.array(disc(100, 130, (0,) * 4))
    stained = np.where(clean[..., 3:] > 0, clean, np.uint8([0, 255, 0, 0]))
    first, second = (
        batch_of(tmp_path / name, [Image.fromarray(pixels)] * 2)
        for name, pixels in (("clean", clean), ("stained", stained))
    )
    assert np.array_equal(first, second)
    assert first[first[..., 3] > 30][:, :3].min() > 225


@pytest.mark.parametrize("times", [1, 4])
def test_sprites_reach_a_batch_pixel_for_pixel(times, tmp_path):
    sprites = [sprite(16, 16), sprite(32, 32, 1), sprite(23, 31, 2)]
    seen = batch_of(tmp_path, [enlarged(picture, times) for picture in sprites])

    def bare(picture):
        return picture.crop(picture.getbbox()).tobytes()

    assert {bare(Image.fromarray(pixels)) for pixels in seen} == set(map(bare, sprites))


@settings(max_examples=60, derandomize=True, deadline=None)
@given(
    st.tuples(st.integers(1, 300), st.integers(1, 300)),
    st.tuples(st.integers(8, 80), st.integers(8, 80)),
    st.sampled_from([(True, False), (False, False), (False, True)]),
    st.booleans(),
    st.sampled_from([photo, sprite, lambda *size: disc(*size, "navy")]),
)
def test_any_picture_fits_any_frame(size, shape, kind, alpha, make):
    frame = Frame(*shape, kind[0], alpha, kind[1])
    assert frame.read(make(*size)).shape == (frame.height, frame.width, frame.channels)
