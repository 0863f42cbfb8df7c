"""What commands may replace, and what their files tell."""

import json
import shutil
from contextlib import nullcontext
from pathlib import Path

import pytest
from PIL import Image
from PIL.PngImagePlugin import PngInfo
from support import contents, same, write_folder

from diptych.io.files import write_bytes


@pytest.fixture
def commands(run, folder, photos):
    """Each writes the file that is put after it."""
    model = ["--model", run, "--device=cpu", "--out"]
    return {
        "generate": [
            "generate",
            "red",
            "-n",
            2,
            "--style",
            photos[0],
            "--content",
            photos[1],
            *model,
        ],
        "reconstruct": ["reconstruct", photos[0], *model],
        "interpolate": ["interpolate", *photos[:2], "--steps", 2, *model],
        "blend": ["blend", *photos[:2], *model],
        "encode": ["encode", photos[0], *model],
        "inspect": ["inspect", folder, "--sheet"],
    }


@pytest.mark.parametrize(
    ("command", "name"),
    [
        *((c, "holiday.png") for c in ("generate", "reconstruct", "interpolate", "blend")),
        ("inspect", "holiday.png"),
        ("encode", "holiday.png"),
        ("generate", "holiday.gif"),
    ],
)
def test_only_force_replaces_a_foreign_file(cli, commands, command, name, tmp_path):
    out = tmp_path / name
    Image.new("RGB", (300, 200), "blue").save(out)
    before = contents(tmp_path)
    status, _, err = cli(*commands[command], out)
    assert (status, "--force" in err, contents(tmp_path)) == (2, True, before)
    assert cli(*commands[command], out, "--force")[0] == 0
    assert contents(tmp_path) != before
    written = out.stat().st_ino
    assert cli(*commands[command], out)[0] == 0
    assert out.stat().st_ino != written


def test_a_sheet_that_was_painted_on_is_the_users(cli, commands, tmp_path):
    out, notes = tmp_path / "sheet.png", PngInfo()
    cli(*commands["generate"], out)
    sheet = Image.open(out).copy()
    sheet.putpixel((0, 0), (255, 0, 0))
    notes.add_text("comment", sheet.info["comment"])
    sheet.save(out, pnginfo=notes)
    assert cli(*commands["generate"], out)[0] == 2


def test_a_sheet_replaces_no_picture_of_a_data_set(cli, commands, tmp_path):
    data = write_folder(tmp_path / "data", 4)
    (data / "0001.txt").unlink()
    cli(*commands["generate"], data / "drawn")
    before = contents(data)
    for picture in (data / "0000.png", data / "0001.png", next((data / "drawn").iterdir())):
        assert cli("inspect", data, "--sheet", picture)[0] == 2
    assert contents(data) == before


@pytest.mark.parametrize("command", ["generate", "reconstruct", "interpolate", "blend", "encode"])
def test_results_hold_their_inputs_names_and_no_folder(cli, commands, command, folder, tmp_path):
    assert cli(*commands[command], tmp_path / "out")[0] == 0
    files = [path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()]
    assert files
    for content in files:
        assert b"0000.png" in content
        assert folder.parent.name.encode() not in content


def test_blend_draws_the_librarys_picture(cli, commands, model, photos, tmp_path):
    cli(*commands["blend"], tmp_path, "--content", 0.3, "--style", 1)
    expected = model.blend(*photos[:2], content=0.3, style=1)
    assert same(list(map(Image.open, tmp_path.iterdir())), [expected])


def test_wildcards_are_expanded_in_pictures_but_not_prompts(
    cli, run, photos, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    for name in ("[x] b.png", "[x] a.png", "c.png"):
        shutil.copy(photos[0], name)

    def drawn(*words):
        pictures = json.loads(cli(*words, "--model", run, "--out", "o", "--json")[1])["pictures"]
        return [(picture["prompt"], picture["style"]) for picture in pictures]

    shutil.copy(photos[0], "red.jpg")
    expected = [("red*", "[x] a.png"), ("red*", "[x] b.png")]
    assert drawn("generate", "red*", "--style", "[x]*.png") == expected
    assert drawn("reconstruct", "?.png") == [(None, "c.png")]


@pytest.mark.parametrize(("refusals", "expected"), [(3, b"new"), (99, b"old")])
def test_a_rename_waits_for_a_reader_to_let_go(tmp_path, monkeypatch, refusals, expected):
    path, rename, waits = tmp_path / "model", Path.replace, []
    path.write_bytes(b"old")

    def as_on_windows(partial, target):
        if len(waits) < refusals:
            raise PermissionError(13, "Access is denied")
        return rename(partial, target)

    monkeypatch.setattr("time.sleep", waits.append)
    monkeypatch.setattr(Path, "replace", as_on_windows)
    with pytest.raises(PermissionError) if expected == b"old" else nullcontext():
        write_bytes(path, b"new")
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [expected]
