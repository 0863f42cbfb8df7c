import json
import shutil
import subprocess
import sys

import pytest
from PIL import Image
from safetensors.torch import load_file
from support import TINY_FLAGS, contents, same

import diptych


@pytest.fixture
def draw(cli, run):
    """Run a drawing command on the tiny model, and return its pictures' JSON."""

    def call(*arguments):
        status, out, err = cli(*arguments, "--model", run, "--device", "cpu", "--json")
        assert status == 0, err
        return json.loads(out)["pictures"]

    return call


@pytest.mark.parametrize(
    "arguments",
    [
        ["--help"],
        ["train", "--help"],
        ["generate", "red"],
        ["generate", "", "--out", "x"],
        ["train", "garden", "--out", "x", "--set", "nonsense=1"],
        ["evaluate", "garden", "--metrics", "nonsense"],
    ],
)
def test_help_and_usage_errors_do_not_import_torch(arguments, tmp_path):
    command = [sys.executable, "-X", "importtime", "-m", "diptych", *arguments]
    done = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path)
    assert done.returncode == (0 if "--help" in arguments else 2)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "click" in imported
    assert not imported & {"torch", "pydantic"}


def test_a_folder_holds_the_librarys_pictures_in_order(draw, model, photos, tmp_path):
    prompts = ["red", "blå red <b>../x"]
    styles = ["--style", photos[0], "--style", photos[1]]
    listed = draw("generate", *prompts, *styles, "-n", 2, "--seed", 4, "--out", tmp_path)
    assert [(p["prompt"], p["style"], p["seed"]) for p in listed] == [
        (prompt, style, seed) for prompt in prompts for style in photos[:2] for seed in (4, 5)
    ]
    assert [p["path"] for p in listed] == sorted(map(str, tmp_path.iterdir()))
    files = [Image.open(p["path"]) for p in listed]
    assert same(files, model.generate(prompts, style=photos[:2], n=2, seed=4))
    assert files[-1].text == {"prompt": prompts[1], "style": "0001.png", "seed": "5"}


def test_a_place_without_its_option_is_not_taken_for_a_prompt(cli, tmp_path):
    status, _, error = cli("generate", "red", "--place", "0,0,1", ".7,.7,.3", "--out", tmp_path)
    assert status == 2
    assert "Put --place before each place" in error


def test_earlier_results_are_kept(draw, tmp_path):
    (first,) = draw("generate", "red", "--out", tmp_path)
    assert first["style"] is None
    before = contents(tmp_path)
    draw("generate", "red", "--seed", 1, "--out", tmp_path)
    assert before.items() < contents(tmp_path).items()


def test_a_prompts_file_as_windows_saves_it(draw, tmp_path):
    (tmp_path / "p.txt").write_bytes("\ufeffred\r\n\r\n  red café  \r\n".encode())
    listed = draw("generate", "blue", "--prompts", tmp_path / "p.txt", "--out", tmp_path / "o")
    assert [p["prompt"] for p in listed] == ["blue", "red", "red café"]


def test_a_sheet_has_content_in_rows_and_style_in_columns(draw, model, photos, tmp_path):
    styles = [word for photo in photos[:3] for word in ("--style", photo)]
    draw("generate", "red", "--content", photos[4], *styles, "--out", tmp_path / "s.PNG")
    sheet = Image.open(tmp_path / "s.PNG")
    left, top = sheet.width - 12 - 128, sheet.height - 12 - 128 - 132
    wanted = model.generate("red", style=photos[2])[0].resize((128, 128), Image.Resampling.LANCZOS)
    assert same([sheet.crop((left, top, left + 128, top + 128))], [wanted])


def test_interpolate_gives_a_grid_a_row_or_an_animation(draw, photos, tmp_path):
    start = ("interpolate", *photos[:2], "--steps", 3)
    assert len(draw(*start, "--out", tmp_path / "grid.png")) == 9
    assert len(draw(*start, "--prompt", "red", "--out", tmp_path / "row.png")) == 3
    draw(*start, "--out", tmp_path / "move.gif")
    assert Image.open(tmp_path / "move.gif").n_frames == 3


def test_encode_and_reconstruct(draw, model, photos, tmp_path):
    draw("encode", *photos[:2], "--out", tmp_path / "c.safetensors")
    rebuilt = draw("reconstruct", *photos[:2], "--out", tmp_path / "o")
    assert [p["style"] for p in rebuilt] == photos[:2]
    stored = load_file(tmp_path / "c.safetensors")
    assert same([Image.open(p["path"]) for p in rebuilt], model.decode(**stored))


def test_inputs_and_models_are_never_written_over(cli, run, photos, tmp_path):
    photo = shutil.copy(photos[0], tmp_path)
    weights = shutil.copy(run / "model" / "model.safetensors", tmp_path)
    (tmp_path / "0000.txt").write_text("a flower")
    (tmp_path / "report.html").write_text("my own")
    before = contents(tmp_path)
    assert cli("inspect", tmp_path, "--sheet", photo)[0] == 2
    assert cli("diagnose", "garden", "--model", run, "--out", tmp_path)[0] == 2
    assert cli("reconstruct", photo, "--model", run, "--out", photo)[0] == 2
    assert cli("encode", photo, "--model", run, "--out", weights)[0] == 2
    assert contents(tmp_path) == before


def test_train_layers_its_settings_and_reports(cli, folder, tmp_path):
    (tmp_path / "c.toml").write_text("minutes = 9\nseed = 1\nloss.dual = 0.7\ntrain.batch = 9\n")
    flags = ["--config", tmp_path / "c.toml", "--steps", 2, "--seed", 3, "--size", 32, *TINY_FLAGS]
    status, out, _ = cli("train", folder, "--out", tmp_path / "run", *flags, "--json")
    found = json.loads(out)
    assert (status, found["steps"], found["pictures_seen"]) == (0, 2, 8)
    assert found["pictures_seen"] / found["pictures_per_second"] < found["seconds"]
    model = diptych.load(found["model"])
    assert (model.config.seed, model.config.loss.dual) == (3, 0.7)
    assert model.generate("red")[0].size == (32, 32)


def test_inspect(cli, folder, tmp_path):
    status, out, _ = cli("inspect", folder, "--sheet", tmp_path / "s.png", "--json")
    found = json.loads(out)
    assert (status, found["pictures"], found["captions"]) == (0, 24, 48)
    assert Image.open(tmp_path / "s.png").height > 128


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["generate", "--out", "o"], "nothing to draw"),
        (["generate", "red", "-n", 0, "--out", "o"], "diptych generate --help"),
        (["generate", "red", "--style", __file__, __file__, "--out", "o"], "where a prompt does"),
        (["generate", "red", "--out", ""], "path is empty"),
        (["generate", "red", "--out", "o.jpg"], ".png, a .gif, or a folder"),
        (["generate", "red", "-n", 9999, "--out", "o.png"], "write them to a folder"),
        (["generate", "red", "--style", "absent.jpg", "--out", "o"], "absent.jpg"),
        (["generate", "--prompts", "absent.txt", "--out", "o"], "absent.txt"),
        (["generate", "red", "--device", "tpu", "--out", "o"], "no device 'tpu'"),
        (["train", ".", "--out", "o"], "no pictures"),
        (["train", "garden", "--out", "o", "--steps", 1, "--minutes", 1], "Choose one budget"),
        (["train", "garden", "--out", "o", "--minutes", 0], "above 0"),
    ],
)
def test_a_mistake_is_explained_and_leaves_nothing(cli, arguments, words, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    status, out, err = cli(*arguments, "--json")
    assert status != 0
    assert words in err
    assert words in json.loads(out)["error"]
    assert not list(tmp_path.iterdir())
