"""What was stored in each released format still opens, whole. Never change `tests/stored/`."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import diptych
from diptych.formats import FORMAT_VERSION


@pytest.fixture(params=range(1, FORMAT_VERSION + 1))
def stored(request, tmp_path):
    source = Path(__file__).parent / "stored" / str(request.param)
    return shutil.copytree(source, tmp_path / "stored")


def assert_alike(picture, path):
    np.testing.assert_allclose(np.array(picture, int), np.array(Image.open(path), int), atol=2)


def test_a_model_draws_what_it_drew(stored):
    model = diptych.load(stored / "run" / "model", device="cpu")
    assert_alike(model.generate("a red flower", seed=1)[0], stored / "generated.png")
    assert_alike(model.reconstruct(stored / "pictures" / "0001.png")[0], stored / "decoded.png")


def test_codes_draw_what_they_drew(stored):
    model = diptych.load(stored / "run", device="cpu")
    _, second = model.decode(*model.load_codes(stored / "codes.safetensors"))
    assert_alike(second, stored / "decoded.png")


def test_a_run_goes_on(stored, capsys):
    model = diptych.train(stored / "pictures", stored / "run", steps=5, size=32, device="cpu")
    assert "Resuming at step 3" in capsys.readouterr().err
    assert model.record.steps == 5
    assert (model.config.text.layers, model.config.train.augment) == (2, "never")
