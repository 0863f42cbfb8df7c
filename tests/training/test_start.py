"""A new run begins from the pretrained start, wherever that fits."""

import pytest
import torch
from support import TINY

import diptych
from diptych.io.tensor_files import read_tensors
from diptych.recipes.configs import make_config
from diptych.recipes.fast import start
from diptych.recipes.fast.config import START_SIZES
from diptych.training.run.folder import RunFolder

QUICK = {name: value for name, value in TINY.items() if name != "networks.width"}


def test_a_new_run_has_the_starts_weights_whatever_its_pictures(sprites, tmp_path):
    model = diptych.train(sprites, tmp_path, steps=1, settings=QUICK, device="cpu")
    assert model.config.train.start == "pretrained" and "train.start" not in model.record.command
    (theirs, notes), mine = (
        read_tensors(start.FILE),
        read_tensors(RunFolder(tmp_path).checkpoint)[0],
    )
    assert START_SIZES.items() <= notes["settings"]["networks"].items()
    for name in ("networks.generator.blocks.1.conv.weight", "detail_critic.heads.0.0.weight"):
        torch.testing.assert_close(mine[f"live.{name}"], theirs[name].float(), atol=2e-3, rtol=0)


def test_a_run_that_reads_text_otherwise_has_a_head_of_its_own(sprites, tmp_path):
    settings = QUICK | {"text.layers": 1}
    model = diptych.train(sprites, tmp_path, steps=1, settings=settings, device="cpu")
    red, green = model.encode_text(["a red one", "a green one"])
    assert model.config.train.start == "pretrained" and (red - green).abs().max() > 0.01


def test_other_runs_begin_without_it(model):
    assert model.config.train.start == "none" and "train.start" not in model.record.command
    usual = {"networks.width": 128}
    assert make_config(usual).with_start(inherits=True).train.start == "none"
    assert make_config(usual | {"train.start": "none"}).with_start(False).train.start == "none"
    with pytest.raises(diptych.UsageError, match=r"needs networks\.width=128"):
        make_config({"networks.width": 64, "train.start": "pretrained"}).with_start(False)


def test_the_enlarged_discriminator_learns_and_teaches(sprites, tmp_path):
    def weights(name, settings):
        settings = TINY | settings
        diptych.train(sprites, tmp_path / name, steps=1, settings=settings, device="cpu")
        return read_tensors(RunFolder(tmp_path / name).checkpoint)[0]

    plain, enlarged = weights("a", {"loss.enlarged": 1e-9}), weights("b", {"loss.enlarged": 100})
    name = "live.networks.generator.blocks.1.conv.weight"
    assert not torch.allclose(plain[name], enlarged[name], atol=1e-5)
    assert any(name.startswith("optimiser.enlarged_critic.") for name in enlarged)
