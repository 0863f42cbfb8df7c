"""Which pictures get a made-up caption, and what becomes of it."""

import json
import shutil

import pytest
from data.makers import GIVEN, captions, picture, prepared, reasons, sidecar_set, swatches, write
from PIL import Image

from diptych.data import open_dataset
from diptych.data.captions.phrases import needs_colour
from diptych.data.loading import colouring
from diptych.data.sources import FileSource
from diptych.inference.outputs import save_png, save_sheet
from diptych.metrics import evaluation
from diptych.runtime.errors import DataError
from diptych.training.run.data_record import data_change, describe

FILES = {
    "dress/IMG_1.png": "red",
    "dress/long_gown-02.png": "blue",
    "shoes/IMG_2.png": "black",
    "shoes/green_boot.png": "red",
}


def test_captions_come_from_folders_files_and_colours(tmp_path, cli):
    expected = ["a red dress", "a blue long gown, dress", "black shoes", "green boot, shoes"]
    found = prepared(swatches(tmp_path, FILES))
    assert [e.captions for e in found.examples] == [(text,) for text in expected]
    assert [e.label for e in found.examples] == ["dress", "dress", "shoes", "shoes"]
    made = json.loads(cli("inspect", tmp_path, "--json")[1])["made_up"]
    assert (made["pictures"], made["nameless"]) == (4, 0)
    assert {e["captions"][0] for e in made["examples"]} == set(expected)
    assert "Made up captions for 4 pictures" in cli("inspect", tmp_path)[1]
    given = prepared(tmp_path, options=GIVEN)
    assert [e.captions for e in given.examples] == [("dress",)] * 2 + [("shoes",)] * 2


def test_nameless_pictures_get_their_colour_and_advice(tmp_path, capsys):
    found = prepared(swatches(tmp_path / "dragons", {"IMG_0001.png": "red"}))
    found.report_made_up()
    assert captions(found) == {"IMG_0001.png": ("something red",)}
    assert "--captioner" in capsys.readouterr().err


@pytest.mark.parametrize(("written", "made"), [(1, True), (8, True), (9, False)])
def test_only_a_set_that_is_nearly_all_captioned_skips_the_rest(tmp_path, written, made):
    dataset = open_dataset(write(sidecar_set(tmp_path, written), {"owl.png": 0}))
    own = {f"{i:03d}.png": (f"picture {i}",) for i in range(written)}
    assert captions(dataset) == own | ({"owl.png": ("owl",)} if made else {})
    assert list(reasons(dataset)) == ["owl.png"] * (not made)


def test_a_faulty_caption_is_never_replaced(tmp_path):
    files = {"owl.png": 0, "owl.txt": b"caf\xe9", "fox.png": 1, "elk.png": 2, "elk.txt": "an elk"}
    dataset = open_dataset(write(tmp_path, files))
    assert captions(dataset) == {"elk.png": ("an elk",), "fox.png": ("fox",)}
    assert "UTF-8" in reasons(dataset)["owl.png"]


def test_colours_are_measured_once_and_never_block_a_resume(tmp_path, monkeypatch):
    before = prepared(swatches(tmp_path / "first", FILES))
    with monkeypatch.context() as patch:
        patch.setattr(colouring, "subject_colours", None)
        patch.setattr(FileSource, "pixels", None)
        assert prepared(tmp_path / "first").examples == before.examples
    monkeypatch.setattr(colouring, "subject_colours", lambda pictures: ["teal"] * len(pictures))
    moved = prepared(shutil.move(tmp_path / "first", tmp_path / "owls"))
    assert moved.examples[0].captions == ("a teal dress",)
    assert data_change(describe(before), moved) is None
    (tmp_path / "owls/shoes/green_boot.png").rename(tmp_path / "owls/shoes/green_clog.png")
    assert data_change(describe(before), prepared(tmp_path / "owls"))


def result(path, **info):
    drawn = picture(0)
    drawn.info = info
    save_png(drawn, path)


@pytest.mark.parametrize("folder", ["", "best/"])
def test_a_folder_of_results_is_captioned_by_its_prompts(tmp_path, folder):
    atlas = json.dumps({"frames": {"a.png": {}, "b.png": {}}, "meta": {"image": "atlas.png"}})
    write(tmp_path, {f"{folder}atlas.json": atlas})
    result(tmp_path / f"{folder}atlas.png", prompt="an owl")
    save_sheet(picture(1), tmp_path / "sheets" / "owls.png")
    with pytest.raises(DataError, match="a sheet or an atlas"):
        open_dataset(tmp_path)
    result(tmp_path / f"{folder}00000-une-fleur.png", prompt="Une fleur, 花!", seed=0)
    result(tmp_path / "00001.png", content="photo.jpg")
    result(tmp_path / "ComfyUI_00001_.png", prompt='{"3": {"inputs": {}}}')
    found = prepared(tmp_path)
    assert [e.captions for e in found.examples if e.made_from is None] == [("Une fleur, 花!",)]
    assert [e.made_from for e in found.examples].count("") == 2
    assert set(reasons(found)) == {f"{folder}atlas.png", "sheets/owls.png"}
    assert reasons(open_dataset(tmp_path, GIVEN, need_captions=False)) == reasons(found)


def test_scores_at_another_size_use_the_models_own_captions(tmp_path, model, monkeypatch):
    def stop(real, *_):
        raise StopIteration(set(real.captions))

    monkeypatch.setattr(colouring, "subject_colours", lambda p: [f"{p.shape[1]}"] * len(p))
    monkeypatch.setattr(evaluation, "Scoring", stop)
    write(tmp_path, {f"{i}.png": i for i in range(10)})
    with pytest.raises(StopIteration, match=f"something {model.frame.outer.height}"):
        evaluation.evaluate(tmp_path, model=model, size=32, split="all", samples=10)


def test_a_users_words_outlast_a_table_that_lacks_the_picture_or_has_an_apostrophe(tmp_path):
    for name in ("a", "b"):
        Image.new("RGB", (8, 8)).save(tmp_path / f"{name}.png")
    (tmp_path / "metadata.csv").write_text("file_name,text\na.png,'+' sign")
    (tmp_path / "b.txt").write_text("my own tabby")
    examples = open_dataset(tmp_path).examples
    assert [example.captions for example in examples] == [("'+' sign",), ("my own tabby",)]


@pytest.mark.parametrize(
    ("words", "needed"),
    [("dress, Black Friday", True), ("dress, Red", False), ("dress, dark blue", False)],
)
def test_an_outer_folder_gives_the_colour_only_if_it_names_one(words, needed):
    assert needs_colour(words) == needed


@pytest.mark.parametrize(
    "table", ["file,photographer\ncat/a.png,Some One", "file,width\ncat/a.png,8"]
)
def test_a_table_of_other_things_is_passed_over(table, tmp_path):
    for name in ("cat", "dog"):
        (tmp_path / name).mkdir()
        Image.new("RGB", (8, 8)).save(tmp_path / name / "a.png")
    (tmp_path / "credits.csv").write_text(table)
    assert [example.made_from for example in open_dataset(tmp_path).examples] == ["cat", "dog"]
