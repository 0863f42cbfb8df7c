"""What the training loop needs of a recipe."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import NamedTuple

from torch import Tensor, nn
from torch.optim import Optimizer

from diptych.data.loading.batches import Batches
from diptych.networks.base import Networks

Terms = dict[str, Tensor]
"""Unweighted scalar losses by name, for the log."""


class Update(NamedTuple):
    """Losses from one forward pass. All gradients are taken before any weight moves."""

    losses: dict[str, Tensor]
    """By the name of the optimiser that minimises each."""

    terms: Terms


class Recipe[N: Networks](nn.Module, ABC):
    """Networks, their discriminators and their objective. Its state dict goes into checkpoints."""

    networks: N
    optimisers: dict[str, Optimizer]
    """By name, under which the first group's rate is logged. A group may have its own `name`."""

    @abstractmethod
    def updates(self, batches: Batches, step: int) -> Iterator[Update]:
        """One step's updates. Each is applied before the next is computed."""

    def rate(self, step: int, epoch: float, progress: float) -> float:
        """The factor on all learning rates, once a share `progress` of the budget is spent."""
        return 1.0

    def start(self, batches: Batches) -> None:
        """Do what untrained networks need before their first step."""

    def calibrate(self, ema: N, batches: Batches, count: int) -> None:
        """Measure on `count` pictures the batch statistics of `ema`, the moving average of
        `networks`. Otherwise it keeps those of `networks`."""
