"""Several ranks on one run. The leader does all that a lone process would: it keeps the clock and
the folder, and announces each step. The others take that step with it, and touch no file."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch

from diptych.config import Config
from diptych.data import Prepared
from diptych.errors import DataError, RunError, UsageError
from diptych.networks.base import Networks
from diptych.pipeline import Model
from diptych.training.batches import Batches
from diptych.training.interrupts import deferred_interrupts
from diptych.training.learner import Learner, Terms
from diptych.training.ranks import Ranks
from diptych.training.validation import cut_validation


class Leader(Learner):
    """A learner whose steps the other ranks take too."""

    _in_step = False

    def start(self, source: Networks | None = None) -> None:
        super().start(source)
        self._in_step = False

    def text_step(self) -> Terms:
        self._announce("text_step")
        return super().text_step()

    def step(self, progress: float) -> Terms:
        self._announce("step", progress)
        return super().step(progress)

    def share_state(self) -> None:
        """Give the others its state, unless they have it."""
        if self.ranks.count > 1 and not self._in_step:
            tensors = {name: tensor.cpu() for name, tensor in self.tensors().items()}
            self.ranks.hear(("restore", tensors, self.steps, self.text_steps))
            self._in_step = True

    def _announce(self, *order: Any) -> None:
        self.share_state()
        self.ranks.hear(order)


@contextmanager
def leading(ranks: Ranks, config: Config, data: Prepared) -> Iterator[None]:
    """Tell the others what to train, and after the block, that it is over. If the block fails,
    they lose their connection when this process ends, and stop too."""
    if config.train.batch < 2 * ranks.count:
        raise UsageError(
            f"train.batch is {config.train.batch}, for all {ranks.count} ranks together, and each "
            f"needs two pictures. Use {config.train.batch // 2} ranks at most, or in a new run, a "
            "larger batch."
        )
    ranks.hear((config, data.fingerprint))
    yield
    ranks.hear()


def follow(ranks: Ranks, data: Prepared, device: torch.device) -> Model:
    """Do as the leader says. Returns the model as this rank has it, which is not stored."""
    config, fingerprint = ranks.hear()
    if fingerprint != data.fingerprint:
        raise DataError(
            f"Rank {ranks.rank} finds other pictures or captions in {data.dataset.name} than rank "
            "0 does. Give every machine the same copy."
        )
    batches = Batches(data, cut_validation(data)[0], config, device, ranks)
    learner = Learner(config, batches, device, ranks)
    with deferred_interrupts() as interrupts:  # the leader is told too, and stops between steps
        try:
            while order := ranks.hear():
                getattr(learner, order[0])(*order[1:])
        except RunError:
            if not interrupts:
                raise
    return Model(learner.settled(), config)
