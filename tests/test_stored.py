"""What was stored in each released format still opens, whole. Never change `tests/stored/`."""

import json
import re
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from support import sprite

import diptych
from diptych import ModelError, RunError
from diptych.config.settings import flatten, settings_of
from diptych.config.versions import FORMAT_VERSION
from diptych.data import Frame
from diptych.io.colour import display_p3
from diptych.recipes import fast
from diptych.recipes.configs import make_config

STORED = Path(__file__).parent / "stored"
PETS_FINGERPRINT = "76b0032f13d39d663a27d3e85af190d6bcd49b3cc507e42f8abe34a04ef1b3fb"
"""As release 1.0.0 computes it."""


@pytest.fixture(params=range(1, FORMAT_VERSION + 1))
def stored(request, tmp_path):
    return shutil.copytree(STORED / str(request.param), tmp_path / "stored")


@pytest.fixture
def first(tmp_path):
    return shutil.copytree(STORED / "1", tmp_path / "stored")


def assert_alike(picture, path):
    np.testing.assert_allclose(np.array(picture, int), np.array(Image.open(path), int), atol=2)


def resume(stored, steps=4):
    return diptych.train(stored / "pictures", stored / "run", steps=steps, device="cpu")


def test_a_model_draws_what_it_drew(stored):
    model = diptych.load(stored / "run" / "model", device="cpu")
    assert_alike(model.generate("a red flower", seed=1)[0], stored / "generated.png")
    assert_alike(model.reconstruct(stored / "pictures" / "0001.png")[0], stored / "decoded.png")


def test_codes_draw_what_they_drew(stored):
    model = diptych.load(stored / "run", device="cpu")
    _, second = model.decode(*model.load_codes(stored / "codes.safetensors"))
    assert_alike(second, stored / "decoded.png")


def test_the_codes_and_the_seeds_of_flowers_draw_what_they_drew(flowers):
    (decoded,) = flowers.decode(*flowers.load_codes(STORED / "flowers" / "codes.safetensors"))
    assert_alike(decoded, STORED / "flowers" / "decoded.png")
    assert_alike(flowers.generate("a red flower", seed=1)[0], STORED / "flowers" / "generated.png")


def test_a_run_goes_on_with_its_own_settings(stored, capsys):
    settings = flatten(json.loads((stored / "run" / "run.json").read_text())["settings"])
    model = resume(stored, steps=5)
    assert "Resuming at step 3" in capsys.readouterr().err
    assert model.record.steps == 5
    lacking = {"train.augment": "never", "data.captions": "given", "pictures.zoom": 1}
    lacking |= {"data.species": "no"}
    lacking |= {"pictures.fit": "crop", "pictures.alpha": "white", "pictures.pixel_art": "no"}
    assert settings_of(model.config) == dict(fast.SPEC.added_settings) | lacking | settings


def test_no_default_of_today_reaches_what_was_stored(stored, monkeypatch):
    before, usual = diptych.load(stored / "run").config, make_config({})
    for section in (
        usual.data,
        usual.pictures,
        usual.text,
        usual.networks,
        usual.loss,
        usual.train,
    ):
        defaults = type(section).__init__.__kwdefaults__
        for name, value in defaults.items():
            other = {int: value * 2, float: 0.125, str: value}[type(value)]
            monkeypatch.setitem(defaults, name, other)
    assert make_config({}) != usual
    assert diptych.load(stored / "run").config == resume(stored, steps=3).config == before


def test_a_model_of_version_1_notices_another_tokenizer(first, monkeypatch):
    monkeypatch.setattr("diptych.networks.minilm.file_digest", lambda path: "0" * 64)
    with pytest.raises(ModelError, match="fingerprint of the frozen text"):
        diptych.load(first / "run")


def test_a_model_of_version_1_that_started_from_flowers_regains_its_terms(first, flowers):
    path = first / "run" / "model" / "config.json"
    path.write_text(path.read_text().replace("--out RUN", "--out RUN --from flowers"))
    assert diptych.load(path).record.inherited_credits == [flowers.record.credit]


def test_a_run_of_version_1_keeps_its_crops_and_captions(first):
    """Today these pictures would be whole and transparent, and their captions have a colour."""
    data = first / "pets"
    for number, name in enumerate(["cat/a", "cat/b", "dog/c", "dog/d"]):
        (data / name).parent.mkdir(exist_ok=True, parents=True)
        sprite(40, 70, number).save(data / f"{name}.png")
    path = first / "run" / "run.json"
    manifest = json.loads(path.read_text())
    manifest["data"] |= {"name": "pets", "pictures": 4, "fingerprint": PETS_FINGERPRINT}
    path.write_text(json.dumps(manifest))
    assert diptych.train(data, first / "run", steps=4).frame == Frame(32, 32)
    assert json.loads(path.read_text())["data"]["fingerprint"] == PETS_FINGERPRINT


def test_a_run_of_version_1_goes_on_with_pictures_whose_profile_it_ignored(first, capsys):
    path = first / "pictures" / "0001.png"
    Image.open(path).copy().save(path, icc_profile=display_p3())
    assert resume(first).record.steps == 4
    assert "read colours, captions or splits differently" in capsys.readouterr().err
    path.with_suffix(".txt").write_text("a weed")
    with pytest.raises(RunError, match="captions or its split have changed"):
        resume(first, steps=5)


def test_a_run_of_version_1_goes_on_without_the_blanks_that_it_took_for_captions(first):
    with (first / "pictures" / "0001.txt").open("a") as file:
        file.write("\nnan")
    path = first / "run" / "run.json"
    path.write_text(re.sub('"fingerprint": "..', '"fingerprint": "00', path.read_text()))
    assert resume(first).record.steps == 4


def test_a_run_of_version_1_goes_on_when_its_pixels_captions_and_count_all_read_anew(first):
    for name in ("10_cat", "10_dog"):
        ignore = shutil.ignore_patterns("*.txt")
        shutil.copytree(first / "pictures", first / "pets" / name, ignore=ignore)
    path = first / "run" / "run.json"
    manifest = json.loads(path.read_text())
    manifest["data"] |= {"name": "pets", "pictures": 11, "examples": ["10 cat"]}
    path.write_text(json.dumps(manifest))
    assert diptych.train(first / "pets", first / "run", steps=4).record.steps == 4


def test_a_run_of_version_1_refuses_another_set_that_shares_a_caption(first):
    path, other = first / "run" / "run.json", first / "zoo"
    path.write_text(path.read_text().replace('"pictures": 6', '"examples": ["cat"], "pictures": 6'))
    for name in ("cat", "lion"):
        shutil.copytree(first / "pictures", other / name, ignore=shutil.ignore_patterns("*.txt"))
    with pytest.raises(RunError, match="not what the run started on"):
        diptych.train(other, first / "run", steps=4)


@pytest.mark.parametrize(
    "change",
    [
        lambda data: (data / "0003.txt").write_text("a weed"),
        lambda data: shutil.copy(data / "0001.png", data / "0003.png"),
        lambda data: (data / "0003.png").write_text("no picture"),
    ],
)
def test_a_run_refuses_other_data(stored, change):
    change(stored / "pictures")
    with pytest.raises(RunError, match="not what the run started on"):
        resume(stored)
