import os
from pathlib import Path

import pytest
from support import SMALL_SAVES, Thumbnail, sprite, train_tiny, write_folder, write_pictures

import diptych
from diptych.cli import main
from diptych.metrics import extractors


@pytest.fixture(scope="session", autouse=True)
def cache(tmp_path_factory):
    """Keep the tests out of the user's cache."""
    folder = tmp_path_factory.mktemp("cache")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("DIPTYCH_CACHE", str(folder))
        yield folder


@pytest.fixture(scope="session", autouse=True)
def small_saves():
    exec(SMALL_SAVES)


@pytest.fixture(scope="session")
def real_data():
    """The folder that holds oxford102/, cub/, coco/, mnist/ and formats/."""
    folder = os.environ.get("DIPTYCH_TEST_DATA")
    if not folder:
        pytest.skip("DIPTYCH_TEST_DATA is not set")
    return Path(folder)


@pytest.fixture(scope="session")
def folder(tmp_path_factory):
    """24 captioned pictures, from which a model learns "red" and "blue". Do not change them."""
    made = write_folder(tmp_path_factory.mktemp("data") / "pictures", 22)
    write_folder(made, 2, start=22, caption="a red flower\na blue flower")
    return made


@pytest.fixture(scope="session")
def photos(folder):
    return [str(path) for path in sorted(folder.glob("*.png"))]


@pytest.fixture(scope="session")
def run(cache, folder, tmp_path_factory):
    """A finished run of 12 tiny steps. Do not change it."""
    out = tmp_path_factory.mktemp("runs") / "run"
    train_tiny(folder, out, steps=12)
    return out


@pytest.fixture(scope="session")
def model(run):
    return diptych.load(run, device="cpu")


@pytest.fixture(scope="session")
def sprites(tmp_path_factory):
    """12 transparent sprites of 20×28. Do not change them."""
    pictures = (sprite(20, 28, seed) for seed in range(12))
    return write_pictures(tmp_path_factory.mktemp("data") / "sprites", pictures)


@pytest.fixture(scope="session")
def sprite_model(cache, sprites, tmp_path_factory):
    return train_tiny(sprites, tmp_path_factory.mktemp("runs") / "sprites", steps=3)


@pytest.fixture(scope="session")
def flowers():
    return diptych.load("flowers", device="cpu")


@pytest.fixture
def quick(monkeypatch):
    monkeypatch.setitem(extractors.CLASSIFIERS, "inception", Thumbnail)


@pytest.fixture
def cli(capsys):
    """Run the command line in this process, and return its exit status, stdout and stderr."""

    def call(*arguments):
        capsys.readouterr()
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        return stop.value.code, *capsys.readouterr()

    return call
