"""What the training loop needs of a recipe."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Any, NamedTuple

from torch import Tensor, nn
from torch.optim import Optimizer

from diptych.networks.base import Networks
from diptych.training.batches import Batches


class Update(NamedTuple):
    """Losses from one forward pass. All gradients are taken before any weight moves."""

    losses: dict[str, Tensor]
    """By the name of the optimiser that minimises each."""

    terms: dict[str, Tensor]
    """Unweighted scalars, for the log."""


class Recipe(nn.Module, ABC):
    """Networks, their critics and their objective. Its state dict goes into checkpoints."""

    networks: Networks
    optimisers: dict[str, Optimizer]

    @abstractmethod
    def updates(self, batches: Batches, step: int) -> Iterator[Update]:
        """One step's updates. Each is applied before the next is computed."""

    @abstractmethod
    def rate(self, step: int, epoch: float, progress: float) -> float:
        """The factor on all learning rates, once a share `progress` of the budget is spent."""

    def start(self, batches: Batches) -> None:
        """Do what untrained networks need before their first step."""

    def settle(self, averaged: Any, batches: Batches, count: int) -> None:
        """Measure on `count` pictures the batch statistics of `averaged`, a copy of `networks` with
        other weights. Otherwise it keeps those of `networks`."""
