"""Whatever stops a run, it goes on to exactly the weights of an unbroken one."""

import errno
import json
import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
import torch
from safetensors.torch import load_file
from support import SMALL_SAVES, TINY_FLAGS, contents, start, train_tiny

import diptych
from diptych import ModelError, RunError
from diptych.training.trainer import Trainer

OFTEN = {"train.checkpoint_seconds": 0}

# Dies by SIGKILL with half of the named file's n-th write on disk.
DIE_WRITING = """
import os, pathlib, signal, sys
from diptych.cli import main
name, left, write = sys.argv[1], [int(sys.argv[2])], pathlib.Path.write_bytes
def write_bytes(path, content):
    left[0] -= name in path.name
    if not left[0]:
        write(path, content[: len(content) // 2])
        os.kill(os.getpid(), signal.SIGKILL)
    return write(path, content)
pathlib.Path.write_bytes = write_bytes
main(sys.argv[3:])
"""


def command(folder, out, steps=12):
    return ["train", folder, "--out", out, "--steps", steps, "--device", "cpu", *TINY_FLAGS]


def assert_resumes_exactly(folder, out, unbroken):
    train_tiny(folder, out, steps=12)
    weights = "model/model.safetensors"
    assert contents(out)[weights] == contents(unbroken)[weights]
    assert not list(out.rglob("*.partial"))
    lines = [json.loads(line) for line in (out / "log.jsonl").read_text().splitlines()]
    steps = [line["step"] for line in lines if "seconds" in line]
    assert steps == sorted(set(steps))


def at_step(monkeypatch, number, action):
    step = Trainer.step

    def stepping(self, progress):
        if self.steps == number:
            action(self)
        return step(self, progress)

    monkeypatch.setattr(Trainer, "step", stepping)


@pytest.mark.skipif(sys.platform == "win32", reason="needs SIGKILL")
@pytest.mark.parametrize(
    ("name", "write", "resumed"),
    [
        ("run.json", 1, "Training on"),
        ("state.safetensors", 4, "Resuming at step 2"),
        ("model.safetensors", 2, "Resuming at step 2"),
    ],
)
def test_a_kill_in_the_middle_of_a_write(run, folder, tmp_path, name, write, resumed, capsys):
    words = [name, write, *command(folder, tmp_path), "--set", "train.checkpoint_seconds=0"]
    killed = subprocess.run([sys.executable, "-c", SMALL_SAVES + DIE_WRITING, *map(str, words)])
    assert killed.returncode == -signal.SIGKILL
    assert_resumes_exactly(folder, tmp_path, run)
    assert resumed in capsys.readouterr().err


def test_ctrl_c_saves_the_step_it_was_on(run, folder, tmp_path, monkeypatch, capsys):
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        at_step(patch, 6, lambda trainer: signal.raise_signal(signal.SIGINT))
        train_tiny(folder, tmp_path, steps=12)
    assert_resumes_exactly(folder, tmp_path, run)
    assert "Resuming at step 7" in capsys.readouterr().err


@pytest.mark.skipif(sys.platform == "win32", reason="needs SIGTERM")
def test_a_second_command_is_kept_out_and_sigterm_saves(folder, tmp_path):
    log, first = tmp_path / "log.jsonl", start(*command(folder, tmp_path, steps=10**6))
    try:
        while first.poll() is None and not (log.exists() and log.stat().st_size):
            time.sleep(0.05)
        with pytest.raises(RunError, match="Another command is training"):
            train_tiny(folder, tmp_path, steps=10**6)
        first.terminate()
        _, err = first.communicate(timeout=120)
    finally:
        first.kill()
    assert first.returncode == -signal.SIGTERM
    assert f"Stopped at step {train_tiny(folder, tmp_path, steps=1).record.steps:,}." in err


@pytest.mark.parametrize("name", ["state.safetensors", "model.safetensors"])
def test_a_full_disk(cli, run, folder, tmp_path, monkeypatch, name):
    write = Path.write_bytes

    def write_bytes(path, content):
        if name not in path.name:
            return write(path, content)
        write(path, content[:100])
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with monkeypatch.context() as patch:
        at_step(patch, 2, lambda trainer: patch.setattr(Path, "write_bytes", write_bytes))
        status, _, err = cli(*command(folder, tmp_path), "--set", "train.checkpoint_seconds=0")
    assert status == 1
    assert f"{name}: No space left on device. Free some space" in err
    assert_resumes_exactly(folder, tmp_path, run)


@pytest.mark.parametrize(
    ("name", "step"), [("state.safetensors", 12), ("model.safetensors", 14), ("config.json", 14)]
)
def test_a_failed_extension_leaves_no_model_ahead(run, folder, tmp_path, monkeypatch, name, step):
    out, write = shutil.copytree(run, tmp_path / "run"), Path.write_bytes

    def write_bytes(path, content):
        if name in path.name:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        return write(path, content)

    monkeypatch.setattr("diptych.training.validation.Validation.score", lambda *_: -1.0)
    with monkeypatch.context() as patch, pytest.raises(OSError, match="No space"):
        patch.setattr(Path, "write_bytes", write_bytes)
        train_tiny(folder, out, steps=14)
    assert [diptych.load(out / part).record.steps for part in ("model", "best")] == [12, 12]

    model, stored = train_tiny(folder, out), load_file(out / "checkpoint" / "state.safetensors")
    assert model.record.steps == diptych.load(out / "best").record.steps == step
    for key, tensor in model.networks.state_dict().items():
        assert torch.equal(tensor, stored[f"averaged.{key}"])


def no_memory_on_mps(*_):
    raise RuntimeError("MPS backend out of memory (MPS allocated: 9.01 GB, max allowed: 9.07 GB).")


@pytest.mark.parametrize(
    "exhaust",
    [lambda *_: torch.empty(2**58), lambda *_: np.empty(2**58), no_memory_on_mps],
    ids=["torch", "numpy", "mps"],
)
def test_running_out_of_memory_is_explained(cli, run, folder, tmp_path, monkeypatch, exhaust):
    monkeypatch.setattr("diptych.recipes.fast.networks.FastNetworks.decode", exhaust)
    status, _, err = cli(*command(folder, tmp_path / "run"))
    assert (status, "run out of memory" in err, "train.batch" in err) == (1, True, True)
    status, _, err = cli("generate", "red", "--model", run, "--out", tmp_path / "a.png")
    assert (status, "Memory has run out" in err) == (1, True)


def test_a_loss_that_is_not_finite_spares_the_checkpoint(run, folder, tmp_path, monkeypatch):
    saved = {}

    def poison(trainer):
        saved.update(contents(tmp_path))
        trainer.recipe.networks.generator.to_pixels.bias.data.fill_(torch.nan)

    with monkeypatch.context() as patch, pytest.raises(RunError, match=r"finite.*after step 3"):
        at_step(patch, 3, poison)
        train_tiny(folder, tmp_path, OFTEN, steps=12)
    for name in ("checkpoint/state.safetensors", "model/model.safetensors"):
        assert contents(tmp_path)[name] == saved[name]
    assert_resumes_exactly(folder, tmp_path, run)


def test_a_damaged_checkpoint_is_not_started_over(run, folder, tmp_path):
    out = shutil.copytree(run, tmp_path / "run")
    os.truncate(out / "checkpoint" / "state.safetensors", 5000)
    before = contents(out)
    with pytest.raises(ModelError, match="damaged"):
        train_tiny(folder, out, steps=20)
    assert contents(out) == before
