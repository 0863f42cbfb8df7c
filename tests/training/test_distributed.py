"""Two CPU ranks on loopback, under torchrun."""

import json
import os
import signal
import subprocess
import sys
import time

import pytest
import torch
from safetensors.torch import load_file
from support import SMALL_SAVES, TINY, TINY_FLAGS, train_tiny, write_folder

import diptych
from diptych.data import open_dataset, prepare
from diptych.data.loading.batches import Batches
from diptych.recipes.configs import make_config
from diptych.runtime.distributed import Ranks

EACH_RANK = """
import json, os, sys
import torch, diptych
from diptych.training.trainer import Trainer

rank, options = os.environ["RANK"], json.loads(sys.argv[1])
step = Trainer.step

def watched(self, progress):
    terms = step(self, progress)
    tensors = {name: tensor.clone() for name, tensor in self.tensors().items()}
    tensors = {name: t for name, t in tensors.items() if not name.startswith("averaged.")}
    seen = self.batches._of_step(self.steps - 1)[0].tolist()
    torch.save({"terms": terms, "tensors": tensors, "rows": seen}, f"rank{rank}.pt")
    return terms

Trainer.step = watched
data, out = (options.pop(name).format(rank=rank) for name in ("data", "out"))
for call in ("trains", "finds it finished"):
    model = diptych.train(data, out, device="cpu", **options)
torch.save(list(model.networks.parameters()), f"model{rank}.pt")
"""


def torchrun(*arguments, cwd=None):
    launcher = ["-m", "torch.distributed.run", "--standalone", "--local-addr", "127.0.0.1"]
    command = [sys.executable, *launcher, "--nproc-per-node", "2", *map(str, arguments)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen(command, text=True, cwd=cwd, **pipes)


def command(data, out, *more):
    return torchrun(
        "-m", "diptych", "train", data, "--out", out, "--device=cpu", *TINY_FLAGS, *more
    )


def in_python(folder, **options):
    (folder / "each.py").write_text(SMALL_SAVES + EACH_RANK)
    process = torchrun("each.py", json.dumps(options), cwd=folder)
    return process.communicate(timeout=200)[1], process.returncode


def test_ranks_share_out_the_rows_of_a_step(folder):
    data, config = prepare(open_dataset(folder), 64), make_config({"train.batch": 7})

    def rows(ranks):
        batches = Batches(data, data.rows("train"), config, torch.device("cpu"), ranks)
        return batches._of_step(1)[0].tolist()

    shares = [rows(Ranks(rank, 3)) for rank in range(3)]
    assert list(map(len, shares)) == [3, 2, 2]
    assert sorted(row for share in shares for row in share) == sorted(rows(Ranks()))


@pytest.mark.parametrize("recipe", ["fast", "paper"])
def test_ranks_see_different_data_stay_in_step_and_one_writes(recipe, folder, tmp_path):
    settings = TINY if recipe == "fast" else {"networks.width": 16, "train.batch": 4, "size": 32}
    options = {"recipe": recipe, "settings": settings, "steps": 3}
    errors, status = in_python(tmp_path, data=str(folder), out="run{rank}", **options)
    assert status == 0, errors
    first, second = (torch.load(tmp_path / f"rank{rank}.pt") for rank in range(2))
    weighted = vars(make_config({"recipe": recipe}).loss)
    assert {n for n, w in weighted.items() if w and isinstance(w, float)} <= first["terms"].keys()
    assert len({*first["rows"], *second["rows"]}) == 4
    models = [torch.load(tmp_path / f"model{rank}.pt") for rank in range(2)]
    assert all(map(torch.equal, *models, strict=True))
    assert first["tensors"].keys() == second["tensors"].keys()
    for name, tensor in first["tensors"].items():
        assert torch.equal(tensor, second["tensors"][name]), name
    assert not (tmp_path / "run1").exists()
    assert diptych.load(tmp_path / "run0").record.pictures_seen == 12


def test_a_stopped_run_resumes_exactly_and_then_with_another_number_of_ranks(folder, tmp_path):
    whole, broken = tmp_path / "whole", tmp_path / "broken"
    train_tiny(folder, whole, steps=2, size=32)  # no later command says so again
    train_tiny(folder, broken, steps=2, size=32)
    out, errors = command(folder, whole, "--steps", 20, "--json").communicate(timeout=200)
    assert json.loads(out)["steps"] == 20, errors
    assert errors.count("Resuming at step 2") == 1

    logged = (broken / "log.jsonl").stat().st_size
    process = command(folder, broken, "--steps", 20)
    while process.poll() is None and (broken / "log.jsonl").stat().st_size == logged:
        time.sleep(0.01)
    os.kill(process.pid, signal.SIGTERM)
    errors = process.communicate(timeout=200)[1]
    assert "Stopped at step" in errors
    assert "stopped answering" not in errors
    assert 2 < diptych.load(broken).record.steps < 20
    command(folder, broken, "--steps", 20).communicate(timeout=200)
    expected, found = (load_file(run / "model/model.safetensors") for run in (whole, broken))
    assert all(torch.equal(tensor, found[name]) for name, tensor in expected.items())

    assert train_tiny(folder, broken, steps=22).record.pictures_seen == 22 * TINY["train.batch"]


def test_ranks_with_different_copies_of_the_data_are_refused(tmp_path):
    for rank in range(2):
        write_folder(tmp_path / f"copy{rank}", 8, start=rank)
    errors, status = in_python(tmp_path, data="copy{rank}", out="run", settings=TINY, steps=2)
    assert status != 0
    assert "Rank 1 finds other pictures or captions" in errors
