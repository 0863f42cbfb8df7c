"""The bundled models do what the README says of them."""

import runpy
from pathlib import Path
from unittest.mock import Mock

import numpy as np
import pytest
from controls import (
    colour_accuracy,
    colour_masks,
    ground_accuracy,
    layout_overlap,
    place_overlap,
    without_strays,
)
from PIL import Image
from support import same
from yardsticks import garment_colour

import diptych
from diptych.bundled import BUNDLED, EXAMPLES

CREDITS = {
    "flowers": ("Nilsback", "Reed", "research"),
    "flowers-2": ("Nilsback", "Reed", "research"),
    "clothes": ("Grigorev", "CC0"),
    "emoji": ("Twemoji", "CC BY 4.0"),
}


@pytest.fixture(scope="module")
def default():
    return diptych.load(device="cpu")


def mean(shares):
    return np.mean(list(shares.values()))


@pytest.mark.parametrize("name", BUNDLED)
def test_each_is_small_and_credited(name):
    model = diptych.load(name, device="cpu")
    assert sum(path.stat().st_size for path in model.path.iterdir()) <= 10_000_000
    card = (model.path / "README.md").read_text(encoding="utf-8")
    assert model.record.command in card
    assert all(words in card and words in model.record.credit for words in CREDITS[name])
    reading = model.read_words(EXAMPLES[model.record.data])
    assert not reading.refused and not reading.unknown


def test_the_demo_draws_with_words_that_each_model_knows(tmp_path, capsys):
    runpy.run_path(Path(__file__).parents[2] / "examples" / "demo.py")["main"](tmp_path / "a.png")
    assert np.array(Image.open(tmp_path / "a.png")).std() > 50 and not capsys.readouterr().err


def test_text_sets_the_colour(default):
    assert mean(colour_accuracy(default, samples=2)) >= 0.95


@pytest.mark.parametrize(("colour", "name"), [("purple", "sunflower"), ("pink", "dandelion")])
def test_a_species_takes_a_colour_that_it_never_had(default, colour, name):
    for picture in default.generate(f"a {colour} {name}", n=4):
        masks = colour_masks(picture)
        assert max(masks, key=lambda each: masks[each].sum()) == colour


def test_garments_take_their_colour():
    colours = ["red", "blue", "black", "white"]
    drawn = diptych.load("clothes", device="cpu").generate([f"a {c} t-shirt" for c in colours])
    assert [garment_colour(np.array(picture)) for picture in drawn] == colours


def test_style_sets_the_layout(default, real_data):
    assert mean(layout_overlap(default, real_data / "oxford102", 16)) >= 0.78


def test_style_sets_the_ground(default, real_data):
    assert mean(ground_accuracy(default, real_data / "oxford102", 2)) >= 0.5


def test_subjects_go_where_they_are_placed_and_nowhere_else(default):
    assert mean(place_overlap(default, 1)) >= 0.55
    assert mean(without_strays(default, 1)) == 1


def test_each_place_can_have_its_own_prompt(default):
    places = ["0.25,0.3,0.4,a red flower, with broad petals", (0.75, 0.7, 0.4, "a purple flower")]
    (picture,) = default.generate(place=places)
    masks = colour_masks(picture)
    assert masks["red"][22:54, 16:48].mean() > 0.5 and masks["purple"][74:106, 80:112].mean() > 0.5
    with pytest.raises(diptych.UsageError, match="locomotive"):
        default.generate("red", place="0.5,0.5,0.5,a locomotive")


def test_a_new_prompt_keeps_the_grounds_and_costs_one_subject(default, monkeypatch):
    options = {"place": (0.25, 0.25, 0.4), "fix": "content"}
    red = default.generate("a red flower", n=2, **options)
    decode = Mock(wraps=default.networks.decode)
    monkeypatch.setattr(default.networks, "decode", decode)
    white = default.generate("a white daisy", n=2, **options)
    assert decode.call_count == 1
    assert np.array_equal(np.array(red)[:, 64:], np.array(white)[:, 64:])
    forgetful = default.without_words()
    assert same(white[1:], forgetful.generate("a white daisy", style_seed=1, **options))


def test_transparent_subjects_are_drawn_once_however_many_places(monkeypatch):
    model = diptych.load("emoji", device="cpu")
    decode = Mock(wraps=model.networks.decode)
    monkeypatch.setattr(model.networks, "decode", decode)
    drawn = model.generate("red apple", n=3, place=[(0.2, 0.2, 0.3), (0.8, 0.8, 0.3)])
    assert decode.call_count == 1
    assert all(p.getpixel((14, 16))[3] and not p.getpixel((58, 14))[3] for p in drawn)


def test_each_prompt_is_tokenised_once():
    model = diptych.load("flowers", device="cpu")
    tokenizer = model.networks.text.tokenizer = Mock(wraps=model.networks.text.tokenizer)
    model.generate(["red", "a blue daisy", "red"], n=2)
    encoded = [call.args for call in tokenizer.method_calls if call[0].startswith("encode")]
    assert encoded == [("red",), ("a blue daisy",)]
