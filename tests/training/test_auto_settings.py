import pytest
import torch
from support import train_tiny

from diptych import RunError
from diptych.data import open_dataset, prepare
from diptych.recipes.configs import make_config
from diptych.training.auto_settings import choose_sizes
from diptych.training.budget import Budget

AUTO = {"networks.width": "auto", "train.batch": "auto"}


@pytest.mark.parametrize(
    ("settings", "minutes", "device", "ranks", "expected"),
    [
        ({}, 10, "cpu", 1, (128, 32)),
        ({}, 30, "cuda", 1, (192, 128)),
        ({}, 30, "cuda", 8, (256, 1024)),
        ({"size": 256}, 2, "cpu", 1, (128, 16)),
        ({"networks.width": 40, "train.batch": 6}, 30, "cuda", 2, (40, 6)),
        ({"recipe": "paper"}, 1, "cpu", 1, (512, 16)),
        ({"recipe": "hdgan"}, 1, "cpu", 1, (512, 16)),
    ],
)
def test_sizes_follow_from_the_job(folder, settings, minutes, device, ranks, expected):
    data, budget = prepare(open_dataset(folder), 64), Budget("minutes", minutes)
    chosen = choose_sizes(make_config(settings), budget, data, torch.device(device), ranks)
    assert (chosen.networks.width, chosen.train.batch) == expected


def test_a_run_keeps_the_sizes_that_it_began_with(folder, tmp_path):
    train_tiny(folder, tmp_path, steps=1)
    model = train_tiny(folder, tmp_path, AUTO, steps=2)
    assert (model.config.networks.width, model.config.train.batch) == (16, 4)
    with pytest.raises(RunError, match="width is 32, but was 16"):
        train_tiny(folder, tmp_path, {"networks.width": 32}, steps=3)


def test_a_run_keeps_the_settings_that_a_later_command_leaves_out(folder, tmp_path):
    train_tiny(folder, tmp_path, {"text.layers": 1, "train.precision": "float32"}, steps=1)
    config = train_tiny(folder, tmp_path, steps=2).config
    assert (config.text.layers, config.train.precision) == (1, "auto")
