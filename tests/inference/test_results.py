"""Plain pictures, atlases, scales and GIFs, also of a tall, transparent model of pixel art."""

import json
import zlib

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageSequence
from support import contents, same

from diptych import UsageError
from diptych.data.frames import Frame
from diptych.inference.animations import save_animation
from diptych.inference.outputs import Output, save_png
from diptych.inference.positions import read_places
from diptych.inference.scaling import scaled
from diptych.inference.sheets import Label, make_sheet, placed_label

SPRITE = Frame(16, 24, crop=False, alpha=True, pixel_art=True)


def box(number):
    picture = Image.new("RGBA", SPRITE.shape)
    corners = (1 + number % 6, 2 + number % 5, 8 + number % 6, 20)
    ImageDraw.Draw(picture).rectangle(corners, ("red", "white", "#fe0101")[number % 3], "black")
    return picture


@pytest.fixture
def draw(cli, sprite_model, tmp_path, monkeypatch):
    """Runs a command on `sprite_model`, in an empty folder."""
    monkeypatch.chdir(tmp_path)
    return lambda *words: cli(*words, "--model", sprite_model.path, "--device=cpu")


def test_a_plain_picture_is_that_picture_by_whole_pixels(draw, sprite_model, tmp_path):
    for _ in range(2):  # it is Diptych's to replace
        assert draw("generate", "red", "--plain", "--scale", 3, "--out", "one.png")[0] == 0
    written, expected = Image.open("one.png"), np.array(sprite_model.generate("red")[0])
    assert same(written, expected.repeat(3, 0).repeat(3, 1))
    assert (written.info["prompt"], list(contents(tmp_path))) == ("red", ["one.png"])


def test_an_atlas_has_each_picture_where_its_index_says(draw, sprite_model, tmp_path):
    _, out, _ = draw("generate", "red", "a one", "-n", 3, "--plain", "--out", "a.png", "--json")
    atlas, index = Image.open("a.png"), json.loads((tmp_path / "a.json").read_text())
    assert (atlas.mode, index["meta"]["size"]) == ("RGBA", {"w": 60, "h": 56})
    pictures = sprite_model.generate(["red", "a one"], n=3)
    for entry, picture in zip(json.loads(out)["pictures"], pictures, strict=True):
        x, y, w, h = map(index["frames"][entry["frame"]]["frame"].get, "xywh")
        assert same(atlas.crop((x, y, x + w, y + h)), picture)
    written = contents(tmp_path)
    sprite_model.save(pictures, "a.png", plain=True, columns=3)
    assert contents(tmp_path) == written
    sprite_model.save(pictures * 50, "a.png", plain=True)
    assert Image.open("a.png").size == (420, 420)
    sprite_model.save(pictures, "a.png")
    assert list(contents(tmp_path)) == ["a.png"]
    with pytest.raises(UsageError, match="share a size"):
        sprite_model.save([pictures[0], atlas], "a.png")


@pytest.mark.parametrize("command", ["reconstruct", "interpolate", "blend"])
def test_every_command_scales_and_writes_plain(draw, photos, command):
    size = {"reconstruct": (40, 112), "interpolate": (320, 448), "blend": (40, 56)}[command]
    assert draw(command, *photos[:2], "--plain", "--scale", 2, "--out", "a.png")[0] == 0
    assert Image.open("a.png").size == size


def test_an_index_that_is_the_users_stays(draw, tmp_path):
    command, index = ["generate", "red", "-n", 2, "--plain", "--out", "a.png"], tmp_path / "a.json"
    draw(*command)
    for text in (index.read_text().replace("00000-red", "hero"), "[]", "notes"):
        index.write_text(text)
        before = contents(tmp_path)
        status, _, err = draw(*command)
        assert (status, "a.json exists" in err, contents(tmp_path)) == (2, True, before)
    assert draw(*command[:2], *command[-3:])[0] == 0
    assert index.read_text() == "notes"
    assert draw(*command, "--force")[0] == draw(*command)[0] == 0


def test_too_many_pixels_are_refused_before_any_is_drawn(draw, tmp_path):
    for scale, reason in ((10**6, "--scale"), (147, "146 or less"), (146, "lower scale")):
        status, _, err = draw("generate", "red", "-n", 20, "--scale", scale, "--out", "a.gif")
        assert (status, reason in err, contents(tmp_path)) == (2, True, {})


def test_a_signature_covers_alpha_and_is_as_ever_without_it(sprite_model, tmp_path):
    old, out = Image.new("RGB", (8, 8), "red"), tmp_path / "a.png"
    old.info["comment"] = f"diptych {zlib.crc32(old.tobytes()):08x}"
    save_png(old, out)
    sprite_model.save(box(1), out, plain=True)
    edited = Image.open(out).copy()
    edited.putpixel((5, 10), (255, 255, 255, 0))  # on white, it looks as before
    save_png(edited, out)
    with pytest.raises(UsageError, match="--force"):
        Output(out, 1)


@pytest.mark.parametrize("pixel_art", [True, False])
def test_a_gif_is_transparent_and_leaves_no_trails(pixel_art, tmp_path):
    pictures = [*map(box, range(5)), Image.new("RGBA", SPRITE.shape), box(5)]
    pictures[1].paste("#fe0101", (3, 5, 4, 6))
    pictures[1].paste("red", (4, 5, 5, 6))
    save_animation(pictures, tmp_path / "a.gif", 0.1, pixel_art)
    frames = ImageSequence.Iterator(Image.open(tmp_path / "a.gif"))
    shown, given = np.array([f.convert("RGBA") for f in frames], int), np.array(pictures)
    assert same(shown[..., 3], given[..., 3])
    assert np.abs(shown - given)[given[..., 3] > 0].max() <= (0 if pixel_art else 8)
    Output(tmp_path / "a.gif", 1)


def test_a_smooth_scale_leaves_no_fringe():
    pixels = np.zeros((8, 8, 4), np.uint8)
    pixels[2:6, 2:6], pixels[0] = (200, 120, 40, 255), (255, 255, 255, 0)
    large = np.array(scaled(Image.fromarray(pixels), 8, Frame(8, 8, alpha=True)))
    assert len(np.unique(large[..., 3])) > 8
    assert (large[large[..., 3] > 0][:, :3] == (200, 120, 40)).all()


def test_a_sheet_shows_whole_pixels_on_a_checkerboard():
    head = box(1).resize((64, 96), Image.Resampling.NEAREST)
    sheet = np.array(make_sheet([box(1)], [Label(picture=head)], [Label()], SPRITE))
    label, cell = sheet[12:-12, 12 : 12 + 112], sheet[12:-12, -12 - 112 : -12]
    expected = np.array(box(1)).repeat(7, 0).repeat(7, 1)
    opaque = expected[..., 3] > 0
    assert same(label, cell)
    assert same(cell[opaque], expected[opaque][:, :3])
    assert np.unique(cell[~opaque]).tolist() == [196, 228]


def test_a_label_names_what_is_at_each_place():
    own = read_places(["0,0,1,a rose", "1,1,1,a lily", "0,1,1,a rose"])
    assert placed_label(Label("a rose"), own) == Label("a rose; a lily")
    mixed = [*read_places("1,0,1"), *own]
    assert placed_label(Label("cat", "cat.png"), mixed) == Label("cat; a rose; a lily", "cat.png")
    assert placed_label(Label("red"), []) == Label("red")
