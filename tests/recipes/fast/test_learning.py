"""`fast` learns what Diptych is for: the text sets the colour, and the style sets the place."""

from itertools import product

import numpy as np
import pytest
from PIL import Image, ImageDraw

import diptych

COLOURS = {"red": (230, 40, 40), "blue": (50, 70, 240)}
PLACES = list(product((9, 23), repeat=2))
GREY, ENOUGH = 60, 0.9


def disc(colour, x, y):
    picture = Image.new("RGB", (64, 64), (GREY,) * 3)
    ImageDraw.Draw(picture).circle((2 * x, 2 * y), 13, COLOURS[colour])
    return picture


@pytest.fixture(scope="module")
def learned(cache, tmp_path_factory):
    """The captions give the colour, and never the place."""
    data, random = tmp_path_factory.mktemp("discs"), np.random.default_rng(0)
    for number, (colour, place, _) in enumerate(product(COLOURS, PLACES, range(6))):
        disc(colour, *place + random.uniform(-1, 1, 2)).save(data / f"{number}.png")
        (data / f"{number}.txt").write_text(f"a {colour} disc")
    settings = {"networks.width": 64, "train.batch": 8, "train.align_steps": 40}
    settings["train.precision"] = "float32"
    out = tmp_path_factory.mktemp("run")
    return diptych.train(data, out, steps=110, size=32, settings=settings, device="cpu")


def accuracies(model):
    """How often the colour is the prompt's and the place is the style's, whose colour differs."""
    right = []
    for (wanted, other), place in product(product(COLOURS, repeat=2), PLACES):
        if wanted != other:
            (drawn,) = model.generate(f"a {wanted} disc", style=disc(other, *place))
            pixels = np.asarray(drawn, float)
            spots = {(x, y): pixels[y - 3 : y + 3, x - 3 : x + 3].mean((0, 1)) for x, y in PLACES}
            found = max(spots, key=lambda spot: np.ptp(spots[spot]))
            right.append((list(COLOURS)[spots[found][::2].argmax()] == wanted, found == place))
    return tuple(np.mean(right, 0))


def test_the_text_sets_the_colour_and_the_style_the_place(learned):
    colour, place = accuracies(learned)
    assert colour >= ENOUGH
    assert place >= ENOUGH


def test_each_score_fails_once_its_path_is_cut(learned, monkeypatch):
    decode = learned.networks.decode
    monkeypatch.setattr(learned.networks, "decode", lambda z, c: decode(z, 0 * c))
    assert accuracies(learned)[0] < ENOUGH
    monkeypatch.setattr(learned.networks, "decode", lambda z, c: decode(0 * z, c))
    assert accuracies(learned)[1] < ENOUGH
