"""Whole runs of the paper's recipes, and every command on their models."""

import json
import os
import shutil
import signal
from dataclasses import replace

import numpy as np
import pytest
from support import contents, same, train_narrow, write_folder

import diptych
from diptych import ModelError, RunError, UsageError
from diptych.data import open_dataset
from diptych.training import remarks
from diptych.training.trainer import Trainer

WEIGHTS = "model/model.safetensors"


@pytest.fixture(scope="module")
def runs(cache, folder, tmp_path_factory):
    """Finished runs of 6 steps, by recipe. Do not change them."""
    home = tmp_path_factory.mktemp("paper")
    for recipe in ("paper", "hdgan"):
        train_narrow(folder, home / recipe, recipe, steps=6)
    train_narrow(folder, home / "detached", "detached", steps=6, start_from=home / "hdgan")
    return home


@pytest.mark.parametrize("recipe", ["paper", "hdgan", "detached"])
def test_a_model_draws_and_needs_nothing_from_the_hub(runs, recipe, monkeypatch):
    monkeypatch.setattr("diptych.io.hub.try_to_load_from_cache", lambda *names: pytest.fail(names))
    model = diptych.load(runs / recipe, device="cpu")
    assert model.config.text.encoder == "char-cnn-rnn"
    pictures = model.generate("a red flower", n=3, seed=5)
    assert np.array(pictures).std(0).mean() > 1
    assert same(pictures[2:], model.generate("a red flower", seed=7))


@pytest.mark.parametrize(
    ("words", "needs"),
    [
        (["generate", "a flower"], ""),
        (["generate", "a flower", "--style", 0], "style"),
        (["interpolate", 0, 1, "--prompt", "a flower"], "style"),
        (["generate", "a flower", "--like", 0], "style"),
        (["generate", "--like", 0], "both"),
        (["generate", "--content", 0], "both"),
        (["interpolate", 0, 1], "both"),
        (["reconstruct", 0], "both"),
        (["encode", 0], "both"),
    ],
)
def test_each_command_works_or_says_why_not(cli, runs, photos, tmp_path, words, needs):
    words = [photos[word] if isinstance(word, int) else word for word in words]
    refusals = {
        "paper": None,
        "hdgan": needs and "baseline has no encoder",
        "detached": needs == "both" and "infers the style alone",
    }
    for recipe, refusal in refusals.items():
        out = tmp_path / recipe
        status, _, err = cli(*words, "--model", runs / recipe, "--out", out)
        assert (status, out.exists()) == ((1, False) if refusal else (0, True))
        assert not refusal or refusal in err


@pytest.mark.parametrize("recipe", ["paper", "hdgan", "detached"])
def test_a_diagnosis_leaves_out_what_a_model_cannot_do(runs, folder, tmp_path, recipe):
    found = diptych.diagnose(folder, runs / recipe, out=tmp_path, device="cpu")
    assert any("left out" in verdict for verdict in found["verdicts"]) == (recipe != "paper")
    assert ("recovery" in found) == (recipe != "hdgan")
    assert found["variation"]["both"] > 0


def test_reconstruction_is_not_scored_without_an_encoder(runs, folder):
    options = {"metrics": "reconstruction", "split": "all", "samples": 10, "device": "cpu"}
    assert 0 < diptych.evaluate(folder, runs / "paper", **options)["reconstruction"] < 1
    with pytest.raises(diptych.DataError, match="hdgan model does not infer"):
        diptych.evaluate(folder, runs / "hdgan", **options)


@pytest.mark.parametrize(("method", "count"), [("text_step", "text_steps"), ("step", "steps")])
def test_a_stopped_run_ends_with_the_same_weights(runs, folder, tmp_path, method, count):
    step = getattr(Trainer, method)

    def stopping(self, *arguments):
        if getattr(self, count) == 3:
            os.kill(os.getpid(), signal.SIGINT)
        return step(self, *arguments)

    with pytest.MonkeyPatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Trainer, method, stopping)
        train_narrow(folder, tmp_path, "paper", steps=6)
    train_narrow(folder, tmp_path, "paper")
    assert contents(tmp_path)[WEIGHTS] == contents(runs / "paper")[WEIGHTS]


def test_an_extended_run_is_the_longer_run(runs, folder, tmp_path):
    for steps in (2, 6):
        train_narrow(folder, tmp_path, "paper", {"text.steps": 6}, steps=steps)
    assert contents(tmp_path)[WEIGHTS] == contents(runs / "paper")[WEIGHTS]


def test_the_text_encoder_gets_a_share_of_a_budget_in_minutes(folder, tmp_path, monkeypatch):
    clock = [0.0]
    monkeypatch.setattr("time.monotonic", lambda: clock[0])
    for method in ("step", "text_step"):

        def slow(self, *arguments, step=getattr(Trainer, method)):  # noqa: B008
            clock[0] += 2
            return step(self, *arguments)

        monkeypatch.setattr(Trainer, method, slow)
    model = train_narrow(folder, tmp_path, "hdgan", minutes=1)
    first = json.loads((tmp_path / "log.jsonl").read_text().splitlines()[0])
    assert (first["text_step"], model.record.steps) == (5, 24)


def test_a_long_run_says_how_long_before_it_starts(folder, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(remarks, "_seconds_each", lambda step: 60.0)
    monkeypatch.setattr(Trainer, "text_step", lambda self: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        train_narrow(folder, tmp_path, "paper")
    steps = -(-600 * sum(e.split == "train" for e in open_dataset(folder).examples) // 4)
    said = capsys.readouterr().err
    assert "--epochs 600" in said
    assert f"{steps:,} steps will take about {round(2 * steps / 1440)} days" in said


def test_the_detached_encoder_leaves_the_baseline_as_it_was(runs):
    baseline, detached = (diptych.load(runs / n, device="cpu") for n in ("hdgan", "detached"))
    theirs = detached.networks.state_dict()
    assert all(t.equal(theirs[name]) for name, t in baseline.networks.state_dict().items())
    assert "--from hdgan/model" in detached.record.command


def test_a_start_that_cannot_work_is_refused(runs, folder, tmp_path):
    train_narrow(folder, tmp_path / "fixed", "hdgan", {"networks.z": "fixed"}, steps=1)
    for source, settings, words in [
        (None, {}, "--recipe hdgan"),
        (runs / "paper", {}, "of the hdgan recipe"),
        (tmp_path / "fixed", {}, "hold no style"),
        (runs / "hdgan", {"size": 64}, "Leave size out"),
    ]:
        with pytest.raises(UsageError, match=words):
            train_narrow(folder, tmp_path / "new", "detached", settings, start_from=source)
    assert not (tmp_path / "new").exists()


def test_a_run_resumes_only_with_its_recipe_and_its_start(runs, folder, tmp_path):
    shutil.copytree(runs, tmp_path, dirs_exist_ok=True)
    with pytest.raises(RunError, match="recipe is hdgan, but was paper"):
        train_narrow(folder, tmp_path / "paper", "hdgan")
    with pytest.raises(RunError, match="itself"):
        train_narrow(folder, tmp_path / "hdgan", "detached", start_from=tmp_path / "hdgan")
    further = train_narrow(folder, tmp_path / "hdgan", "hdgan", steps=7)
    resumed = train_narrow(folder, tmp_path / "detached", "detached", start_from=further, steps=7)
    assert resumed.record.steps == 7
    other = (tmp_path / "hdgan").rename(tmp_path / "other")
    with pytest.raises(RunError, match="started from hdgan/model"):
        train_narrow(folder, tmp_path / "detached", "detached", start_from=other)


def test_a_run_from_a_model_begins_as_that_model(run, model, folder, tmp_path):
    still = {f"train.{name}_rate": 0 for name in ("generator", "encoder")}
    again = diptych.train(folder, tmp_path, start_from=run, steps=1, settings=still, device="cpu")
    assert again.config.networks == model.config.networks
    assert again.encode_text("a red flower").allclose(model.encode_text("a red flower"), atol=1e-6)


def test_only_a_much_larger_budget_is_told_of_its_short_text_lesson(runs, folder, tmp_path, capsys):
    shutil.copytree(runs / "hdgan", tmp_path, dirs_exist_ok=True)
    for steps, told in [(8, False), (13, True)]:
        train_narrow(folder, tmp_path, "hdgan", steps=steps)
        assert ("after its 6 steps" in capsys.readouterr().err) == told


def test_ready_embeddings_are_the_default_and_the_only_prompts(cli, folder, tmp_path):
    listed, random = open_dataset(folder), np.random.default_rng(0)
    ready = random.standard_normal((len(listed.examples), 5, 1024), np.float32)
    examples = (replace(e, embeddings=rows) for e, rows in zip(listed.examples, ready, strict=True))
    model = train_narrow(
        replace(listed, examples=tuple(examples)), tmp_path / "run", "paper", steps=2
    )
    assert model.config.text.encoder == "precomputed"
    with pytest.raises(ModelError, match="lacks the encoder that made them"):
        model.generate("a red flower")

    flags = ["generate", "--model", tmp_path / "run", "--out", tmp_path / "out", "--embeddings"]
    np.save(tmp_path / "good.npy", ready[0])
    assert cli(*flags, tmp_path / "good.npy")[0] == 0
    drawn = [np.array(diptych.data.Frame(32, 32).read(p)) for p in sorted(tmp_path.glob("out/*"))]
    assert same(drawn, model.generate(ready[0]))
    for content, words in [
        (ready[0, :, :7], "1024 finite numbers"),
        (ready[0] * np.nan, "1024 finite numbers"),
        (ready, "one embedding a row"),
        (np.array([{}]), "not an array of numbers"),
    ]:
        np.save(tmp_path / "bad.npy", content)
        assert words in cli(*flags, tmp_path / "bad.npy")[2]


@pytest.mark.parametrize(("recipe", "encoder"), [("paper", "minilm"), ("fast", "char-cnn-rnn")])
def test_either_text_encoder_serves_either_recipe(folder, tmp_path, recipe, encoder):
    settings = {"text.encoder": encoder} | ({"train.align_steps": 2} if recipe == "fast" else {})
    model = train_narrow(folder, tmp_path, recipe, settings, steps=2)
    red, blue = model.encode_text(["a red flower", "two blue blossoms"])
    assert not red.equal(blue)


def test_captions_outside_the_alphabet_get_an_encoder_that_reads_them(tmp_path):
    pictures = write_folder(tmp_path / "pictures", 4, caption="красный цветок")
    model = train_narrow(pictures, tmp_path / "run", "hdgan", {"text.layers": 1}, steps=1)
    assert model.config.text.encoder == "multilingual"


def test_taking_over_a_text_encoder_gives_the_weights_of_pretraining_it(folder, tmp_path):
    train_narrow(folder, tmp_path / "first", "hdgan", steps=2)
    own, reused = (
        train_narrow(folder, tmp_path / name, "paper", steps=2, text_from=source)
        for name, source in (("own", None), ("reused", tmp_path / "first"))
    )
    assert own.fingerprint == reused.fingerprint


def test_a_run_without_a_char_cnn_rnn_has_none_to_give(run, folder, tmp_path):
    with pytest.raises(diptych.UsageError, match="no finished char-CNN-RNN"):
        train_narrow(folder, tmp_path, "paper", steps=1, text_from=run)
