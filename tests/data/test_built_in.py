import gzip
import itertools
import math

import numpy as np
import pytest
from data.makers import idx, prepared, write

from diptych.data import garden, open_dataset
from diptych.data.published import mnist
from diptych.runtime.errors import DataError


def test_garden_pictures_are_their_scenes_and_captions_say_only_the_content():
    found = prepared("garden", size=32)
    assert len(found.examples) == 3000
    for row in range(0, 3000, 150):
        example, scene = found.examples[row], garden.random_scene(row)
        assert np.array_equal(found.centre([row])[0], garden.draw(scene, 32))
        assert example.factors == scene.factors
        for caption in example.captions:
            assert all(word in caption for word in (scene.petal, scene.centre, scene.shape))
            assert scene.background not in caption


def test_garden_flowers_lie_inside_and_apart():
    scenes = [garden.random_scene(seed) for seed in range(300)]
    assert {len(scene.flowers) for scene in scenes} == {1, 2, 3}
    for scene in scenes:
        assert all(f.radius <= min(f.x, f.y, 1 - f.x, 1 - f.y) for f in scene.flowers)
        for a, b in itertools.combinations(scene.flowers, 2):
            assert math.hypot(a.x - b.x, a.y - b.y) > a.radius + b.radius


def test_garden_draws_a_flower_where_and_as_it_is_asked_for():
    flower = garden.Flower(x=0.25, y=0.75, radius=0.2)
    pixels = garden.draw(garden.Scene(petal="blue", centre="white", flowers=(flower,)), 64)
    assert np.abs(pixels[48, 16] - np.array(garden.CENTRE_COLOURS["white"])).max() < 10
    assert np.abs(pixels[48, 24] - np.array(garden.PETAL_COLOURS["blue"])).max() < 10
    assert np.abs(pixels[32, 56] - np.array(garden.BACKGROUNDS["grass"])).max() < 10


def test_garden_shapes_and_colours_are_distinct():
    masks = [garden.draw(garden.Scene(shape=shape), 64)[..., 0] > 150 for shape in garden.SHAPES]
    assert all((a & b).sum() / (a | b).sum() < 0.7 for a, b in itertools.combinations(masks, 2))
    colours = [*garden.BACKGROUNDS.values(), *garden.PETAL_COLOURS.values()]
    assert min(math.dist(a, b) for a, b in itertools.combinations(colours, 2)) > 70


def test_a_folder_named_like_a_built_in_set_is_not_passed_over_silently(
    tmp_path, monkeypatch, capsys
):
    monkeypatch.chdir(write(tmp_path, {"garden/a.png": 0, "garden/a.txt": "mine"}))
    assert open_dataset("garden").format == "garden"
    assert "./garden" in capsys.readouterr().err
    assert open_dataset("./garden").format == "sidecar"


def digits(folder, part, count, pack=gzip.compress, ending=".gz"):
    images = np.zeros((count, 28, 28), np.uint8)
    images[:, 10:18, 10:18] = 255
    labels = (np.arange(count) % 10).astype(np.uint8)
    files = {f"{part}-images-idx3-ubyte": idx(images), f"{part}-labels-idx1-ubyte": idx(labels)}
    return write(folder, {name + ending: pack(content) for name, content in files.items()})


def test_mnist_cb_from_a_copy_of_the_test_digits(tmp_path, monkeypatch):
    monkeypatch.setenv("DIPTYCH_MNIST", str(digits(tmp_path, "t10k", 200)))
    found = prepared("mnist-cb", size=32)
    assert (found.dataset.name, found.dataset.mirror) == ("mnist-cb", False)
    assert found.examples[7].captions == ("the digit seven",)
    assert 0 < len(found.rows("test")) < 30
    assert len({(e.factors["ink"], e.factors["ground"]) for e in found.examples}) == 16
    for example, pixels in zip(found.examples, found.centre(found.rows("all")), strict=True):
        assert tuple(pixels[16, 16]) == mnist.INKS[example.factors["ink"]]
        assert tuple(pixels[0, 0]) == mnist.GROUNDS[example.factors["ground"]]
    assert prepared(tmp_path, size=32).fingerprint == found.fingerprint


def test_all_of_mnist_keeps_its_own_split(tmp_path):
    dataset = open_dataset(digits(digits(tmp_path, "t10k", 10), "train", 30, bytes, ""))
    assert [e.split for e in dataset.examples] == ["test"] * 10 + ["train"] * 30


def test_a_wrong_local_copy_is_explained(tmp_path, monkeypatch):
    monkeypatch.setenv("DIPTYCH_MNIST", str(tmp_path))
    with pytest.raises(DataError, match="DIPTYCH_MNIST"):
        open_dataset("mnist-cb")
    (digits(tmp_path, "t10k", 10) / "t10k-labels-idx1-ubyte.gz").unlink()
    with pytest.raises(DataError, match="no labels"):
        open_dataset("mnist-cb")
