"""`edit` and `cutout`, with the default model."""

import json
import shutil
from functools import partial

import numpy as np
import pytest
from edits import commonest_colour, labelled, scores
from PIL import ExifTags, Image
from support import contents, sprite, train_tiny

import diptych
from diptych.data import garden
from diptych.editing.finder import Finder
from diptych.inference.photo_files import photos_in
from diptych.training import tracker

LEFT, RIGHT = (0.2, 0.5), (0.84, 0.5)
ON_LEFT = np.indices((240, 384))[1] < 215


def overlap(cut, truth):
    found = np.array(cut)[..., 3] > 127
    return (found & truth).sum() / (found | truth).sum()


@pytest.fixture(scope="module")
def selected(default_model, two_flowers):
    """Results for the one photo, which is looked at only once."""
    editor = default_model.editor
    selection = editor.select(two_flowers[0])
    return lambda prompt=None, at=None, not_at=None: editor.apply(
        selection, editor.request(prompt, at, not_at)
    )


def test_real_photos_are_cut_out_and_recoloured(default_model, real_data):
    photos = list(labelled(real_data / "flower-masks", tuning=True))[::14]
    found = scores(default_model, photos, peer=False)
    assert found["IoU"] > 0.94 and found["detail"] > 0.9 and found["ground kept"] > 0.97
    assert found["named colour"] == found["subject found"] == 1


def test_points_choose_among_subjects(selected, two_flowers):
    truth = two_flowers[1]
    assert overlap(selected(), truth) > 0.93
    assert overlap(selected(at=RIGHT), truth & ~ON_LEFT) > 0.9
    assert overlap(selected(not_at=RIGHT), truth & ON_LEFT) > 0.9
    assert overlap(selected(at=[LEFT, RIGHT]), truth) > 0.93


def test_points_correct_a_mask(selected):
    assert selected(at=(0.97, 0.04)).getpixel((372, 9))[3] > 127
    less = selected(at=LEFT, not_at=(0.34, 0.5))
    assert less.getpixel((130, 120))[3] == 0 and less.getpixel((76, 120))[3] == 255


def test_parts_take_their_own_colours(selected, two_flowers):
    (photo, truth), edited = two_flowers, selected("white petals with a red centre")
    brown = truth & (np.array(photo)[..., 1] < 90)
    assert commonest_colour(edited, truth) == "white"
    red, green, _ = np.median(np.array(edited)[brown], 0)
    assert red > 2 * green and "remark" not in edited.info


def test_a_camera_file_comes_out_upright_whole_and_without_its_place(two_flowers, cli, tmp_path):
    (photo, truth), exif = two_flowers, Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    exif.get_ifd(ExifTags.IFD.GPSInfo)[ExifTags.GPS.GPSLatitudeRef] = "N"
    stored = photo.convert("RGBA")
    stored.paste((40, 85, 35, 99), (0, 0, 9, 9))
    stored.transpose(Image.Transpose.ROTATE_90).save(tmp_path / "in.png", exif=exif)
    out = tmp_path / "out.png"
    status, printed, _ = cli("edit", tmp_path / "in.png", "--prompt=blue", "--out", out, "--json")
    edited = Image.open(out)
    assert status == 0 and json.loads(printed)["pictures"][0]["subject"]
    assert edited.size == photo.size and not edited.getexif()
    assert str(tmp_path).encode() not in out.read_bytes()
    assert commonest_colour(edited.convert("RGB"), truth) == "blue"
    assert np.array_equal(np.array(edited)[..., 3], np.array(stored)[..., 3])
    assert np.array_equal(np.array(edited)[:15], np.array(stored)[:15])


def test_bad_and_foreign_photos_are_named_and_the_rest_are_done(cli, tmp_path):
    (folder := tmp_path / "in").mkdir()
    (folder / "a.jpg").write_text("not a picture")
    Image.linear_gradient("L").save(folder / "b.png")
    sprite(40, 40).save(folder / "c.png")
    before = contents(folder)
    status, printed, error = cli("cutout", folder, "--out", tmp_path / "out", "--json")
    found = json.loads(printed)
    assert status == 1 and "a.jpg" in error and "b.png: It has no subject" in error
    assert [entry["subject"] for entry in found["pictures"]] == [False, True]
    assert len(found["skipped"]) == 1 and contents(folder) == before
    same = Image.open(tmp_path / "out" / "b-cutout.png")
    assert np.array_equal(same, Image.linear_gradient("L").convert("RGBA"))


def test_a_folder_gives_its_pictures_but_not_hidden_ones_or_earlier_results(tmp_path):
    for name in ("b.jpg", "a/c.PNG", "a/.d.png", "e.txt", "out/b-red.png", "outer/f.png"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    expected = [str(tmp_path / name) for name in ("a/c.PNG", "b.jpg", "outer/f.png")]
    assert photos_in([str(tmp_path)], tmp_path / "out") == expected
    assert len(photos_in([str(tmp_path / "out")], tmp_path)) == 1
    (linked := tmp_path / "a" / "linked").symlink_to(tmp_path / "out")
    assert photos_in([str(tmp_path / "a")], linked) == expected[:1]


def test_nothing_of_the_users_is_replaced(cli, run, tmp_path):
    sprite(40, 40).save(photo := tmp_path / "a.png")
    shutil.copy(photo, other := tmp_path / "a-red.png")
    before, edit = contents(tmp_path), ("edit", photo, "--model", run, "--prompt=red", "--out")
    assert "never replaced" in cli(*edit, photo, "--force")[2]
    assert "never replaced" in cli(*edit, other, "--force", "--mask", other)[2]
    assert "--force" in cli(*edit, other)[2]
    assert "no transparency" in cli(*edit, tmp_path / "b.jpg")[2]
    assert contents(tmp_path) == before
    assert cli(*edit, tmp_path)[0] == 0
    assert contents(tmp_path).keys() - before.keys() == {"a-red-2.png"}
    assert cli(*edit, tmp_path / "a-red-2.png")[0] == 0  # as that is its own
    Image.new("RGB", (40, 40), "white").save(photo)
    assert [cli(*edit, tmp_path / "b.jpg", "--mask", other)[0] for _ in range(2)] == [0, 0]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"at": (120, 80)}, "not pixels"),
        ({"at": "0,3,0,6"}, "not X,Y"),
        ({"at": (0.5, 0.5), "not_at": "0.5,0.5"}, "both on and off"),
        ({"at": (0.5, 0.5), "mask": Image.new("L", (8, 8), 255)}, "used as it is"),
        ({"mask": Image.new("L", (8, 8))}, "marks nothing"),
        ({"mask": Image.new("L", (8, 16), 255)}, "of the picture's shape"),
        ({"strength": 2}, "from 0 to 1"),
    ],
)
def test_bad_arguments_are_explained(model, options, cause):
    with pytest.raises(diptych.DiptychError, match=cause):
        model.edit(Image.new("RGB", (8, 8)), "red", **options)


@pytest.mark.parametrize("size", [(1, 1), (3, 700)])
def test_a_picture_of_any_shape_is_taken(default_model, size):
    (edited,) = default_model.edit(Image.new("RGB", size, "white"), "red and blue", at=(0.5, 1))
    assert edited.size == size


def test_a_run_learns_where_its_own_subjects_are(folder, tmp_path, monkeypatch):
    monkeypatch.setattr(tracker, "_FINDER_AFTER", 4)
    monkeypatch.setattr(Finder, "of_data", partial(Finder.of_data, count=8))
    model = train_tiny(folder, tmp_path / "run", steps=3)
    assert json.loads((model.path / "config.json").read_text())["finder"]
    y, x = np.indices((128, 128)) / 128
    scene = garden.Scene(flowers=(garden.Flower(0.35, 0.6, 0.25),))
    (cut,) = model.cutout(Image.fromarray(garden.draw(scene, 128)))
    alpha, distance = np.array(cut)[..., 3], np.hypot(x - 0.35, y - 0.6)
    assert alpha[distance < 0.08].mean() > 240 and alpha[distance > 0.28].mean() < 3
