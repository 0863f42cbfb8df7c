"""Photos and named icons train with other defaults."""

from itertools import product

import numpy as np
import pytest
import torch
from PIL import Image
from support import train_tiny, write_pictures

from diptych.data import choose_frame, open_dataset, prepare
from diptych.data.loading.batches import Batches
from diptych.recipes.configs import make_config
from diptych.training.presets import kind_of

SIZES = ["big", "small", "tall", "wide", "round", "square", "open", "shut"]
THINGS = ["box", "cup", "hat", "key", "pot", "bell", "drum", "lamp"]
NAMES = [" ".join(words) for words in product(SIZES, THINGS)]


def write_icons(folder, names=NAMES, grain=0, ground=0):
    """Squares with a soft edge, in one colour but for the `grain`."""
    random = np.random.default_rng(0)
    for number, name in enumerate(names):
        pixels = np.full((24, 24, 4), ground, np.uint8)
        pixels[4:20, 4:20] = (200, 0, 0, 255)
        pixels[4:20, 4:20, :3] += random.integers(grain + 1, size=(16, 16, 3), dtype=np.uint8)
        pixels[4, 4:20, 3] = np.maximum(range(0, 256, 16), ground)
        Image.fromarray(pixels).save(folder / f"{name}-{number}.png")
    return folder


def prepared(folder):
    dataset = open_dataset(folder)
    return prepare(dataset, choose_frame(dataset))


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ({}, "icons"),
        ({"names": THINGS * 8}, "none"),
        ({"names": NAMES[:20]}, "none"),
        ({"grain": 20}, "photos"),
        ({"ground": 255}, "none"),
    ],
)
def test_icons_are_flat_and_clear_and_have_names_of_their_own(tmp_path, change, expected):
    assert kind_of(prepared(write_icons(tmp_path, **change))) == expected


def test_the_preset_yields_to_given_settings_and_lasts(tmp_path_factory, capsys):
    data, run = write_icons(tmp_path_factory.mktemp("icons")), tmp_path_factory.mktemp("run")
    first = train_tiny(data, run, {"loss.leak": 6, "networks.prior_size": 64}, steps=1)
    assert "a name will redraw its picture" in capsys.readouterr().err
    assert (first.config.loss.leak, first.config.loss.ground) == (6, 0)
    assert "--set loss.leak=6" in first.record.command and "ground" not in first.record.command
    assert train_tiny(data, run, {"train.preset": "auto"}, steps=2).config == first.config
    assert make_config({"train.preset": "none"}).preset("icons") == {}


def test_photos_have_their_preset_also_from_another_model(model, tmp_path):
    random = np.random.default_rng(0)
    grain = (Image.fromarray(random.integers(256, size=(32, 32, 3), dtype=np.uint8)) for _ in "abc")
    data = write_pictures(tmp_path / "photos", grain)
    trained = train_tiny(data, tmp_path / "run", start_from=model, steps=1)
    assert model.config.loss.enlarged == 0 < trained.config.loss.enlarged
    assert "--set train.preset=photos" in trained.record.command


def test_colours_drop_out_of_made_up_captions(tmp_path):
    data = prepared(write_icons(tmp_path, ["hat"] * 8))
    for dropout, expected in ((0, {"a red hat"}), (0.5, {"a red hat", "hat"})):
        config = make_config({"train.colour_dropout": dropout})
        batches = Batches(data, data.rows("all"), config, torch.device("cpu"))
        assert set(batches.sample(16).texts) == expected
