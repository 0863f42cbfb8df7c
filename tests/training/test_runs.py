"""Whole runs: budgets, what they leave on disk, and small or odd data."""

import json
import pickle
import shutil

import numpy as np
import pytest
import torch
from support import contents, same, train_narrow, train_tiny, write_folder
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import diptych
from diptych import DataError, RunError
from diptych.training import tracker
from diptych.training.trainer import Trainer
from diptych.training.validation import Validation


def test_what_a_run_leaves(run):
    assert {path.suffix for path in (run / "checkpoint").iterdir()} == {".safetensors"}
    assert (run / "previews" / "step-0000012.png").is_file()
    assert (run / "validation.png").is_file()
    lines = [json.loads(line) for line in (run / "log.jsonl").read_text().splitlines()]
    board = EventAccumulator(str(run / "tensorboard")).Reload()
    assert [(event.step, event.value) for event in board.Scalars("loss/dual")] == [
        (line["step"], pytest.approx(line["loss/dual"])) for line in lines if "loss/dual" in line
    ]
    assert lines[-1].keys() == {"step", "validation/kid"}
    assert board.Images("preview")[-1].step == 12


def test_the_same_command_changes_nothing_and_a_larger_budget_extends(run, folder, tmp_path):
    out = shutil.copytree(run, tmp_path / "run")
    moved = shutil.copytree(folder, tmp_path / "moved")
    for budget in ({"steps": 12}, {"steps": 5}, {}):
        assert train_tiny(moved, out, **budget).record.steps == 12
        assert contents(out) == contents(run)
    assert train_tiny(moved, out, steps=14).record.steps == 14


def test_a_resumed_run_keeps_all_that_the_command_leaves_out(cli, run, tmp_path):
    data = write_folder(tmp_path / "data", 4)
    rows = "".join(f"{number:04d}.png,red,blue\n" for number in range(4))
    (data / "metadata.csv").write_text(f"file_name,text,caption\n{rows}")
    columns = {"data.caption_column": "caption"}
    firsts = {
        "small": train_tiny(data, tmp_path / "small", columns, size=32, seed=3, steps=1),
        "hdgan": train_narrow(data, tmp_path / "hdgan", "hdgan", columns, steps=1),
        "from": train_tiny(data, tmp_path / "from", columns, start_from=run, steps=1),
    }
    for name, first in firsts.items():
        assert cli("train", data, "--out", tmp_path / name, "--steps", 2, "--device=cpu")[0] == 0
        resumed = diptych.load(tmp_path / name)
        assert (resumed.config, resumed.record.steps) == (first.config, 2)
    assert "--from run/model" in resumed.record.command


def test_a_run_takes_no_default_for_a_setting_that_its_file_lacks(run, folder, tmp_path):
    out = shutil.copytree(run, tmp_path / "run")
    manifest = json.loads((out / "run.json").read_text())
    del manifest["settings"]["loss"]["leak"]
    (out / "run.json").write_text(json.dumps(manifest))
    with pytest.raises(RunError, match=r"loss\.leak is missing"):
        train_tiny(folder, out, steps=20)


def test_epochs_count_pictures(folder, tmp_path):
    record = train_tiny(folder, tmp_path, epochs=2).record
    assert 0 <= record.pictures_seen - 2 * record.pictures < 4


def test_minutes_cover_preparation_and_fit_the_schedule(folder, tmp_path, monkeypatch):
    now, shares, step = [0.0], [], Trainer.step

    def slow_start(self, source):
        now[0] += 30

    def slow_step(self, progress):
        now[0] += 5
        shares.append(progress)
        return step(self, progress)

    monkeypatch.setattr("time.monotonic", lambda: now[0])
    monkeypatch.setattr(Trainer, "start", slow_start)
    monkeypatch.setattr(Trainer, "step", slow_step)
    record = train_tiny(folder, tmp_path, minutes=1).record
    assert (record.steps, record.seconds) == (6, 60)
    assert shares[-1] > 0.9
    assert train_tiny(folder, tmp_path, minutes=1).record.steps == 6
    assert train_tiny(folder, tmp_path, minutes=1.5).record.steps == 12


def test_best_keeps_the_lowest_score(folder, tmp_path, monkeypatch):
    scores = iter([5.0, 2.0, 3.0])
    monkeypatch.setattr(Validation, "score", lambda self, model: next(scores))
    monkeypatch.setattr(tracker, "_VALIDATION_SHARE", 0)
    drawn = [train_tiny(folder, tmp_path, steps=steps).generate("red") for steps in (1, 2, 3)]
    assert same(diptych.load(tmp_path / "best", device="cpu").generate("red"), drawn[1])
    assert diptych.load(tmp_path).record.steps == 3


def test_scoring_keeps_to_its_share_of_the_time(folder, tmp_path, monkeypatch):
    now, step = [0.0], Trainer.step

    def slow_step(self, progress):
        now[0] += 60
        return step(self, progress)

    def slow_score(self, model):
        now[0] += 9
        return 1.0

    monkeypatch.setattr("time.monotonic", lambda: now[0])
    monkeypatch.setattr(Trainer, "step", slow_step)
    monkeypatch.setattr(Validation, "score", slow_score)
    train_tiny(folder, tmp_path, steps=12)
    assert 9 < now[0] - 12 * 60 <= 0.05 * now[0]


def test_a_run_says_when_the_style_has_stopped_mattering(folder, tmp_path, monkeypatch, capsys):
    from diptych.recipes.fast.networks import FastNetworks

    decode = FastNetworks.decode
    monkeypatch.setattr(FastNetworks, "decode", lambda self, z, c: decode(self, 0 * z, c))
    train_tiny(folder, tmp_path, steps=3)
    assert "ignores the style" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("options", "words"),
    [({"seed": 1}, "seed is 1, but was 0"), ({"settings": {"loss.dual": 9}}, "loss.dual is 9")],
)
def test_other_settings_are_refused(run, folder, options, words):
    before = contents(run)
    with pytest.raises(RunError, match=words):
        train_tiny(folder, run, steps=20, **options)
    assert contents(run) == before


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda data: (data / "0003.txt").write_text("a weed"), "captions"),
        (lambda data: shutil.copy(data / "0001.png", data / "0003.png"), "pictures have changed"),
        (lambda data: write_folder(data, 1, start=50), "25 pictures, but had 24"),
    ],
)
def test_changed_data_is_refused(run, folder, tmp_path, change, words):
    data = shutil.copytree(folder, tmp_path / "data")
    change(data)
    with pytest.raises(RunError, match=words):
        train_tiny(data, run, steps=20)


@pytest.mark.parametrize("name", ["thesis.txt", ".hidden", "model/config.json", "run.json"])
def test_a_folder_that_is_no_run_is_left_alone(folder, tmp_path, name):
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).write_text("{}")
    before = contents(tmp_path)
    with pytest.raises(diptych.DiptychError, match="not a Diptych run"):
        train_tiny(folder, tmp_path, steps=1)
    assert contents(tmp_path) == before


def test_a_model_without_its_checkpoint_is_not_trained_over(run, folder, tmp_path):
    out = shutil.copytree(run, tmp_path / "run", ignore=shutil.ignore_patterns("checkpoint"))
    with pytest.raises(RunError, match="no checkpoint"):
        train_tiny(folder, out, steps=20)


def test_a_damaged_picture_is_named_before_the_first_step(tmp_path, capsys):
    data = write_folder(tmp_path / "data", 6)
    (data / "0002.png").write_bytes(b"not a picture")
    train_tiny(data, tmp_path / "run", steps=1)
    err = capsys.readouterr().err
    assert err.index("0002.png") < err.index("Training on")


@pytest.mark.parametrize("count", [1, 2, 20])
def test_few_pictures_with_one_caption(tmp_path, count, capsys):
    data = write_folder(tmp_path / "data", count, caption="my flower")
    model = train_tiny(data, tmp_path / "run", steps=6)
    assert np.array(model.generate("my flower", n=2)).std() > 0
    assert "ignores the content" not in capsys.readouterr().err


def test_captions_that_english_minilm_cannot_read(tmp_path):
    data = write_folder(tmp_path / "data", 4, caption="ดอกไม้สีแดง")
    write_folder(data, 4, start=4, caption="ดอกไม้สีเหลือง")
    train_tiny(data, tmp_path / "run", steps=1)
    model = train_tiny(data, tmp_path / "run", steps=2)
    assert model.config.text.encoder == "multilingual"
    assert not torch.equal(*model.encode_text(["ดอกไม้สีแดง", "ดอกไม้สีเหลือง"]))


def test_missing_embeddings_are_explained(folder, tmp_path):
    with pytest.raises(DataError, match="no precomputed embeddings"):
        train_tiny(folder, tmp_path / "run", {"text.encoder": "precomputed"}, steps=1)
    assert not (tmp_path / "run").exists()


def test_ready_embeddings_stand_in_for_captions(tmp_path):
    random = np.random.default_rng(0)
    for split in ("train", "test"):
        (tmp_path / "data" / split).mkdir(parents=True)
        for name, content in {
            "filenames": [f"{split}/{number}" for number in range(6)],
            "char-CNN-RNN-embeddings": random.standard_normal((6, 3, 1024), np.float32),
            "76images": list(random.integers(256, size=(6, 76, 76, 3), dtype=np.uint8)),
        }.items():
            (tmp_path / "data" / split / f"{name}.pickle").write_bytes(pickle.dumps(content, 2))
    model = train_tiny(tmp_path / "data", tmp_path / "run", steps=3)
    assert model.config.text.encoder == "precomputed"
    first, second = model.generate(random.standard_normal((2, 1024)))
    assert not same([first], [second])
    with pytest.raises(diptych.ModelError, match="cannot read text"):
        model.generate("a red flower")


def test_a_budget_that_preparation_used_up_is_pointed_out(folder, tmp_path, capsys):
    assert train_tiny(folder, tmp_path, minutes=1e-6).record.steps == 1
    assert "larger total to train" in capsys.readouterr().err
