"""`like` and `strength`."""

import numpy as np
import pytest
from PIL import Image
from support import same

from diptych import UsageError


def test_the_distance_grows_from_the_reconstruction(flowers):
    (picture,) = flowers.generate("a red flower")
    own = np.array(flowers.reconstruct(picture), float)
    drawn = [flowers.generate(like=picture, strength=s, n=4) for s in (0, 0.2, None, 1)]
    distances = np.array([np.abs(np.array(d) - own).mean((1, 2, 3)) for d in drawn])
    assert not distances[0].any()
    assert (np.diff(distances, axis=0) > 3).all()
    assert np.abs(np.diff(np.array(drawn[2], float), axis=0)).mean((1, 2, 3)).min() > 12


def test_a_seed_redraws_its_variation_in_any_batch(model, photos):
    many = model.generate(like=photos[:2], n=5, seed=3)
    assert same(many[-1:], model.generate(like=photos[1], seed=7))
    assert many[-1].info == {"like": photos[1], "strength": 0.5, "seed": 7}


def test_a_prompt_gives_the_content(model, photos):
    prompts = ["red", "blue"]
    unmoved = model.generate(prompts, like=photos[:2], strength=0, n=2)
    assert same(unmoved, model.generate(prompts, style=photos[:2], n=2))
    assert not same(unmoved[:1], model.generate("red", like=photos[0]))


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"like": "a.png", "style": "b.png"}, "both give the layout"),
        ({"prompt": "red", "strength": 0.5}, "no picture to vary"),
        ({"like": "a.png", "strength": float("nan")}, "from 0 to 1"),
        ({"prompt": "red", "scale": 1.5}, "a whole number"),
        ({"prompt": "red", "scale": 65}, "a scale of 64 or less"),
    ],
)
def test_senseless_requests_are_refused(model, options, reason):
    with pytest.raises(UsageError, match=reason):
        model.stream(**options)


def test_placed_sprites_with_one_content_are_said_to_be_one(sprite_model, capsys):
    first, second = sprite_model.generate(place=(0.5, 0.5, 0.5, "red"), fix="content", n=2)
    assert first.tobytes() == second.tobytes() and "one and the same" in capsys.readouterr().err


def test_the_command_says_when_all_samples_are_one(cli, run, photos, tmp_path):
    generate = ["generate", "--model", run, "--device=cpu", "-n", 3, "--out"]
    status, _, err = cli(*generate, tmp_path / "a", "--content", photos[0], "--style", photos[0])
    assert (status, "one and the same" in err, "--like" in err) == (0, True, True)
    assert cli(*generate, tmp_path / "b", "--like", photos[0], "--strength", 1)[::2] == (0, "")
    written = [Image.open(file) for file in (tmp_path / "b").iterdir()]
    assert len({picture.tobytes() for picture in written}) == 3
    assert written[0].info["like"] == "0000.png"
