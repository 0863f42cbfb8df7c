"""The width and the batch of a run that leaves them to `auto`."""

import math
from dataclasses import replace

import torch

from diptych.config import Config
from diptych.data import Prepared
from diptych.training.budget import Budget, default_budget

_BATCH = {"cpu": 32, "mps": 32, "cuda": 128}
"""For each rank. A GPU spends a small batch's time on launching kernels."""

_RATE = {"cpu": 80, "mps": 300, "cuda": 3_000}
"""Real pictures a second and rank at 64 px. They are nominal, not timed, so that one command
makes the same networks whatever else the machine is doing."""

_COST = {32: 0.9, 64: 1.0, 128: 1.25, 256: 2.0}
"""Of a picture at each size."""

_WIDTHS = ((15_000, 96), (3_000_000, 128), (30_000_000, 192), (math.inf, 256))
"""For a run that will see up to so many pictures."""


def choose_sizes(
    config: Config, budget: Budget | None, data: Prepared, device: torch.device, ranks: int
) -> Config:
    """`config` with its width and batch decided. A short run gains more from steps than from
    width; a long one, or one with larger pictures to fill, the other way round."""
    most = _BATCH[device.type] * 128 // max(config.size, 128)
    batch = config.train.batch or min(most * ranks, 4096)
    budget = budget or default_budget(config, data.dataset)
    if steps := budget.steps(len(data.rows("train")), batch):
        pictures = float(steps * batch)
    else:
        pictures = 60 * budget.amount * ranks * _RATE[device.type] / _COST[config.size]
    width = next(width for most, width in _WIDTHS if pictures * config.size / 64 <= most)
    return replace(
        config,
        networks=replace(config.networks, width=config.networks.width or width),
        train=replace(config.train, batch=batch),
    )
