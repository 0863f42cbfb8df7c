"""Models that are not opaque squares, through all that is done with a model."""

import shlex

import numpy as np
import pytest
import torch
from PIL import Image
from support import sprite, train_tiny, write_pictures

import diptych
from diptych.data import Frame
from diptych.recipes.building import build_networks
from diptych.recipes.configs import make_config
from diptych.recipes.fast.alpha import on_checkerboard, premultiplied
from diptych.recipes.fast.layers import thumbnail
from diptych.recipes.fast.palette import Palette, palette_of
from diptych.training.source import config_from


def colours(pictures):
    return {tuple(pixel) for picture in pictures for pixel in np.array(picture).reshape(-1, 4)}


def test_sprites_are_drawn_at_their_size_in_their_palette(sprite_model, sprites):
    real = [Image.open(path) for path in sprites.glob("*.png")]
    photo = Image.effect_noise((300, 200), 50)
    drawn = [
        *sprite_model.generate("red", n=4),
        *sprite_model.generate("red", style=photo),
        *sprite_model.generate("red", place=(0.3, 0.7, 0.5)),
        *sprite_model.reconstruct(real[:2]),
    ]
    assert {(picture.size, picture.mode) for picture in drawn} == {((20, 28), "RGBA")}
    assert len(colours(drawn)) > 2 and colours(drawn) <= colours(real)


def test_a_run_keeps_its_frame_and_its_card_gives_a_command_that_runs(
    sprite_model, sprites, cli, tmp_path, monkeypatch
):
    monkeypatch.chdir(sprites.parent)
    words = shlex.split(sprite_model.record.command)[1:]
    words[words.index("RUN")], words[words.index("--steps") + 1] = tmp_path, 1
    assert "Pictures are 20×28, transparent, pixel art." in cli(*words, "--device=cpu")[2]
    assert diptych.train(sprites, tmp_path, steps=2, device="cpu").frame == sprite_model.frame
    with pytest.raises(diptych.RunError, match="size is 64, but was 20x28"):
        diptych.train(sprites, tmp_path, size=64)


def test_scores_and_a_diagnosis_take_the_models_frame(sprite_model, sprites, quick, tmp_path):
    wanted = {"metrics": "kid,reconstruction", "samples": 12, "split": "all"}
    result = diptych.evaluate(sprites, sprite_model, **wanted)
    assert result.protocol["framing"] == "20×28, transparent, pixel art; on white"
    assert 0 < result["reconstruction"] < 1
    assert diptych.diagnose(sprites, sprite_model, out=tmp_path)["variation"]["style"] > 0


def test_a_run_starts_from_a_model_of_another_size_and_other_channels(
    flowers, sprite_model, sprites, tmp_path
):
    settings = {"train.batch": 2}
    first = diptych.train(sprites, tmp_path / "a", steps=1, start_from=flowers, settings=settings)
    assert first.frame == sprite_model.frame
    theirs, mine = (m.networks.style_encoder.near.weight.cpu() for m in (flowers, first))
    torch.testing.assert_close(mine[:, :-4], theirs, atol=0.01, rtol=0)

    photos = write_pictures(tmp_path / "photos", [Image.effect_noise((300, 150), 50)] * 3)
    second = train_tiny(photos, tmp_path / "b", steps=1, start_from=sprite_model)
    assert second.frame == Frame(96, 48, crop=False)  # not the area of a sprite


@pytest.mark.parametrize("size", ["32", "56x72", "256"])
def test_at_another_size_a_source_still_draws_its_pictures(size, flowers):
    config = config_from(flowers.config, {"size": size, "pictures.alpha": "keep"})
    networks = build_networks(config, torch.device("cpu"))
    networks.inherit(flowers.networks)
    networks.eval()
    codes = flowers.sample_styles(range(8)), flowers.encode_text(["red", "yellow"] * 4)
    with torch.no_grad():
        pair = [
            thumbnail(n.generator(*codes)[:, :3]).flatten() for n in (networks, flowers.networks)
        ]
    assert torch.corrcoef(torch.stack(pair))[0, 1] > 0.6


def test_a_few_soft_pixels_stay_out_of_a_palette():
    pixels = np.array([sprite(32, 32, seed) for seed in range(4)])
    pixels[0, 0, :5] = 90
    assert palette_of(pixels)[:, 3].unique().tolist() == [-1, 1]


@pytest.mark.parametrize("size", ["8", "16x256", "56x72", "33x17", "136x88", "200"])
def test_the_networks_take_any_shape(size):
    config = make_config({"size": size, "pictures.alpha": "keep", "networks.width": 16})
    networks = build_networks(config, torch.device("cpu")).eval()
    pictures = torch.rand(2, 4, config.shape.height, config.shape.width) * 2 - 1
    pictures[:, 3, :4] = -1
    stained = pictures.clone()
    stained[:, :3, :4] = 1
    with torch.no_grad():
        codes = networks.encode(pictures)
        assert all(map(torch.equal, codes, networks.encode(stained), strict=True))
        assert networks.decode(*codes).shape == pictures.shape


def test_white_and_black_parts_both_differ_from_what_is_clear():
    white, black, clear = (
        premultiplied(torch.tensor([level] * 3 + [alpha]).view(1, 4, 1, 1))[0, :3]
        for level, alpha in ((1.0, 1), (-1.0, 1), (1.0, -1))
    )
    assert (white - clear).min() == (clear - black).min() == 1


def test_a_palette_of_too_many_colours_keeps_a_rare_one_that_stands_apart():
    pixels = np.random.default_rng(0).integers(40, size=(3, 32, 32, 3), dtype=np.uint8)
    pixels[0, 0, 0] = 255, 0, 0
    palette = Palette(3)
    palette.colours.copy_(palette_of(pixels))
    reddish = torch.tensor([0.8, -0.9, -0.7]).view(1, 3, 1, 1)
    assert palette(reddish).flatten().tolist() == [1, -1, -1]


def test_a_hole_does_not_pass_for_paint(sprite_model):
    grey = torch.zeros(2, 4, 8, 8)
    grey[0, 3], grey[1, 3] = 1, -1
    solid, clear = on_checkerboard(premultiplied(grey))
    assert solid.std() == 0 and clear.std() > 0.2
    solid, clear = sprite_model.networks.frozen_maps(grey.to(sprite_model.device))[0]
    assert (solid - clear).abs().mean() > 0.01
