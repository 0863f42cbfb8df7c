"""A recipe from outside: the example, by `register_recipe` and by its entry point."""

import json
import os
import runpy
import subprocess
import sys
import tomllib
from dataclasses import dataclass, field, replace
from pathlib import Path

import pytest
import torch
from support import same

import diptych
from diptych import ModelError, UsageError
from diptych.config import Config, NetworkConfig, TrainConfig
from diptych.recipes import registry
from diptych.recipes.configs import make_config

EXAMPLE = Path(__file__).parents[2] / "examples" / "tiny_recipe"
SMALL = {"recipe": "tiny", "device": "cpu", "settings": {"networks.width": 16, "train.batch": 4}}


@pytest.fixture
def spec(monkeypatch):
    monkeypatch.setattr(registry, "_RECIPES", dict(registry._RECIPES))
    return diptych.register_recipe(runpy.run_path(EXAMPLE / "tiny_recipe.py")["SPEC"])


def test_the_example_trains_resumes_draws_and_is_scored(spec, folder, photos, quick, tmp_path):
    unbroken = diptych.train(folder, tmp_path / "unbroken", steps=40, **SMALL)
    diptych.train(folder, tmp_path / "resumed", steps=15, **SMALL)
    resumed = diptych.train(folder, tmp_path / "resumed", steps=40, device="cpu")
    assert resumed.fingerprint == unbroken.fingerprint

    lines = map(json.loads, (tmp_path / "unbroken" / "log.jsonl").read_text().splitlines())
    first, *_, last = (line["loss/pixels"] for line in lines if "loss/pixels" in line)
    assert "rate/networks" in (tmp_path / "unbroken" / "log.jsonl").read_text()
    assert last < 0.8 * first
    red, blue = resumed.generate(["red", "blue"], style=photos[0])
    assert red.size == (64, 64)
    assert not same([red], [blue])
    assert diptych.evaluate(folder, resumed, metrics="kid", samples=10, split="all")["kid"] > 0


def test_a_model_and_a_run_name_the_recipe_that_is_missing(spec, folder, tmp_path):
    diptych.train(folder, tmp_path, steps=1, **SMALL)
    del registry._RECIPES["tiny"]
    with pytest.raises(ModelError, match="needs the recipe 'tiny', which is not installed"):
        diptych.load(tmp_path)
    with pytest.raises(ModelError, match="needs the recipe 'tiny'"):
        diptych.train(folder, tmp_path, steps=2)


def test_a_setting_that_is_added_later_has_its_listed_value_in_older_runs(spec, folder, tmp_path):
    @dataclass(frozen=True, kw_only=True)
    class Later(spec.config):
        sharpen: bool = True

    diptych.train(folder, tmp_path, steps=1, **SMALL)
    diptych.register_recipe(replace(spec, config=Later))
    with pytest.raises(diptych.RunError, match=r"sharpen is missing.*added_settings"):
        diptych.train(folder, tmp_path, steps=2)
    diptych.register_recipe(replace(spec, config=Later, added_settings={"sharpen": False}))
    assert diptych.train(folder, tmp_path, steps=2).config.sharpen is False
    assert make_config({"recipe": "tiny"}).sharpen is True


def test_a_recipes_own_defaults_optimiser_and_source_are_honoured(spec, folder, tmp_path):
    @dataclass(frozen=True, kw_only=True)
    class Deeper(NetworkConfig):
        depth: int = 2

    @dataclass(frozen=True, kw_only=True)
    class Mine(spec.config):
        builds_on = "tiny"
        networks: Deeper = field(default_factory=Deeper)
        train: TrainConfig = field(default_factory=lambda: TrainConfig(batch=6))

    def step(config, networks, device):
        recipe = spec.step(config, networks, device)
        recipe.optimisers = {"networks": torch.optim.Adafactor(networks.parameters())}
        return recipe

    diptych.register_recipe(replace(spec, name="mine", config=Mine, step=step))
    source = diptych.train(folder, tmp_path / "tiny", steps=1, **SMALL)
    diptych.train(folder, tmp_path / "mine", recipe="mine", start_from=source, steps=1)
    assert diptych.train(folder, tmp_path / "mine", steps=2).record.pictures_seen == 12


def test_a_generator_that_draws_another_size_is_refused(spec, folder, tmp_path):
    model = diptych.train(folder, tmp_path, steps=1, **SMALL)
    model.networks.size = 16
    with pytest.raises(ModelError, match=r"decode gives \[1, 3, 16, 16\], but the size is 64"):
        model.generate("red")


def test_a_broken_package_is_named(tmp_path, monkeypatch):
    (tmp_path / "broken-1.0.dist-info").mkdir()
    points = "[diptych.recipes]\nbroken = no_such_module:SPEC"
    (tmp_path / "broken-1.0.dist-info" / "entry_points.txt").write_text(points)
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(ModelError, match=r"no_such_module:SPEC.*No module named"):
        make_config({"recipe": "broken"})


def test_the_command_line_and_torchrun_find_an_installed_recipe(folder, tmp_path):
    points = tomllib.loads((EXAMPLE / "pyproject.toml").read_text())["project"]["entry-points"]
    (tmp_path / "tiny_recipe-1.0.dist-info").mkdir()
    (tmp_path / "tiny_recipe-1.0.dist-info" / "entry_points.txt").write_text(
        "".join(f"[{group}]\ntiny = {named['tiny']}\n" for group, named in points.items())
    )
    path = os.pathsep.join([str(tmp_path), str(EXAMPLE), os.environ.get("PYTHONPATH", "")])
    torchrun = "torch.distributed.run --standalone --local-addr 127.0.0.1 --nproc-per-node 2 -m"
    for words in (
        [*torchrun.split(), "diptych", "train", folder, "--out=run", "--recipe=tiny", "--steps=2"],
        ["diptych", "generate", "red", "--model=run", "--out=red.png"],
    ):
        command = [sys.executable, "-m", *words, "--device=cpu"]
        subprocess.run(command, check=True, cwd=tmp_path, env=os.environ | {"PYTHONPATH": path})
    assert (tmp_path / "red.png").exists()


def test_a_built_in_recipe_cannot_be_replaced_and_an_unknown_one_is_explained(spec):
    with pytest.raises(UsageError, match="Diptych's own"):
        diptych.register_recipe(replace(spec, name="Fast"))
    with pytest.raises(UsageError, match=r"recipe is 'slow'\. Use one of: fast, paper,.*tiny"):
        make_config({"recipe": "slow"})


def test_a_config_is_checked_when_it_is_created():
    config = make_config({})
    with pytest.raises(UsageError, match=r"batch is '1'\. Use a whole number from 2"):
        replace(config.train, batch=1)
    with pytest.raises(UsageError, match="size is 48, but the mine recipe draws only"):
        Config(recipe="mine", size=48)
    with pytest.raises(UsageError, match="Use a FastLossConfig"):
        replace(config, loss={"dual": 1})
