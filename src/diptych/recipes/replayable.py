"""Recipes whose step can be recorded once as a CUDA graph, and then replayed."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from typing import Any, final

from diptych.data.loading.batches import Batches
from diptych.networks.base import Networks
from diptych.recipes.base import Recipe, Update
from diptych.runtime.graphs import Input


class Replayable[N: Networks](Recipe[N]):
    """A step in two halves: `inputs` does all that needs the host, and `learn` does the rest.

    Its optimisers must take a tensor as their learning rate, as fused ones do.
    """

    @abstractmethod
    def inputs(self, batches: Batches, step: int) -> Sequence[Input]:
        """What `learn` takes. Each new shape or number costs a graph, so they must recur."""

    @abstractmethod
    def learn(self, *inputs: Any, **_: Any) -> Iterator[Update]:
        """The step's updates. A replay repeats its kernels and none of its Python, so it must read
        no tensor's value, draw random numbers on the device, and change buffers in place."""

    @final
    def updates(self, batches: Batches, step: int) -> Iterator[Update]:
        return self.learn(*self.inputs(batches, step))
