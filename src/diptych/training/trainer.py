"""The training loop and the training step, which serve every recipe and device.

Under `torchrun`, rank 0 runs `fit` as a lone process would, and announces each step. The other
ranks run `follow`: they take that step with it, and touch no file.
"""

import time
from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.optim import Optimizer

from diptych.data.loading.batches import Batches
from diptych.networks.base import Networks
from diptych.recipes.base import Terms, Update
from diptych.recipes.replayable import Replayable
from diptych.runtime.distributed import ALONE, Ranks
from diptych.runtime.errors import RunError
from diptych.runtime.graphs import Graphs, has_graphs
from diptych.runtime.interrupts import deferred_interrupts
from diptych.runtime.progress import bar
from diptych.training.state import Stream, TrainState, weights_of
from diptych.training.tracker import Tracker

_BAR = "{desc}: {percentage:3.0f}%|{bar}| {elapsed} so far, {remaining} left{postfix}"


class _NextStep(NamedTuple):
    pretraining: bool
    progress: float


class _Snapshot(NamedTuple):
    tensors: dict[str, Tensor]
    steps: int
    text_steps: int


class Trainer(TrainState):
    """A state that can take steps."""

    def __init__(self, batches: Batches, ranks: Ranks = ALONE) -> None:
        super().__init__(batches)
        self.ranks, self._shared = ranks, False
        self._full_rates = {
            name: [group["lr"] for group in optimiser.param_groups]
            for name, optimiser in self.optimisers.items()
        }
        self.graphs: Graphs | None = None
        if has_graphs(self.device) and ranks.count == 1 and isinstance(self.recipe, Replayable):
            self.graphs = Graphs(self.device)
            for group in (g for each in self.recipe.optimisers.values() for g in each.param_groups):
                # A graph would keep a plain number as it was when recorded.
                group.update(lr=torch.zeros((), device=self.device), capturable=True)

    def fit(self, tracker: Tracker, source: Networks | None = None) -> None:
        """Train until the budget is spent. A new run begins with the weights of `source`."""
        unstarted = tracker.new or tracker.pretraining
        if tracker.pretraining and self.pretraining:
            self.pretraining.prepare()
            self._loop(tracker, "Training the text encoder")
        if unstarted:
            self.start(source)
            tracker.checkpoint()
        self._loop(tracker, "Training")

    def _loop(self, tracker: Tracker, label: str) -> None:
        """Steps, with saves between them. One is taken however small the budget is."""
        tracker.begin()
        with deferred_interrupts() as interrupts:
            with bar(label, 1.0, initial=min(tracker.progress(), 1), bar_format=_BAR) as shown:
                while not tracker.taken or not (interrupts or tracker.progress() >= 1):
                    step = _NextStep(tracker.pretraining, min(tracker.progress(), 0.9999))
                    tracker.save_if_due()
                    before = time.monotonic()
                    self._share_state()
                    tracker.note(self._take(self.ranks.broadcast_object(step)), before)
                    shown.set_postfix_str(tracker.status(), refresh=False)
                    shown.update(max(min(tracker.progress(), 1) - shown.n, 0))
            tracker.end()

    def _take(self, step: _NextStep) -> Terms:
        return self.text_step() if step.pretraining else self.step(step.progress)

    def start(self, source: Networks | None = None) -> None:
        """Get a new run ready for its first step, from nothing or from the weights of `source`."""
        if source is not None:
            self.recipe.networks.inherit(source)
        else:
            with self.seeded(Stream.START), self.autocast():
                self.recipe.start(self.batches)
        self.update_ema(decay=0.0)
        self._shared = False

    def step(self, progress: float) -> Terms:
        """Learn from one batch, with a share `progress` of the budget spent."""
        epoch = self.steps * self.config.train.batch / len(self.batches.rows)
        recipe = self.recipe
        self._set_rates(recipe.optimisers, recipe.rate(self.steps, epoch, progress))
        with self.seeded(Stream.STEP, self.steps, self.ranks.rank), self.autocast():
            if self.graphs and isinstance(recipe, Replayable):
                inputs = recipe.inputs(self.batches, self.steps)
                terms = self.graphs.run(lambda *x: self._optimise(recipe.learn(*x)), inputs)
            else:
                terms = self._optimise(recipe.updates(self.batches, self.steps))
        self.steps += 1
        self.update_ema(decay=min(self.config.train.averaging, self.steps / (self.steps + 9)))
        return terms

    def text_step(self) -> Terms:
        """Pretrain the text encoder on one batch."""
        assert self.pretraining is not None
        seed = [self.config.seed, Stream.TEXT, self.text_steps, self.ranks.rank]
        self._set_rates(self.pretraining.optimisers, self.pretraining.rate(self.text_steps))
        with self.autocast():
            terms = self._optimise(self.pretraining.updates(np.random.default_rng(seed)))
        self.text_steps += 1
        return terms

    def _set_rates(self, optimisers: Mapping[str, Optimizer], factor: float) -> None:
        self.rates = {}
        for name, optimiser in optimisers.items():
            for index, group in enumerate(optimiser.param_groups):
                rate = self._full_rates[name][index] * factor
                group["lr"] = group["lr"].fill_(rate) if isinstance(group["lr"], Tensor) else rate
                if logged := group.get("name", "" if index else name):
                    self.rates[logged] = rate

    def _optimise(self, updates: Iterable[Update]) -> Terms:
        """Apply each update before the next is computed."""
        terms: Terms = {}
        for update in updates:
            with self.autocast(enabled=False):
                self._apply(update)
            terms |= {name: term.detach() for name, term in update.terms.items()}
        self.ranks.broadcast(self.recipe.buffers())
        return terms

    def _apply(self, update: Update) -> None:
        optimisers = [self.optimisers[name] for name in update.losses]
        for optimiser, loss in zip(optimisers, update.losses.values(), strict=True):
            last = optimiser is optimisers[-1]
            loss.backward(inputs=weights_of(optimiser), retain_graph=not last)
        weights = (weight for optimiser in optimisers for weight in weights_of(optimiser))
        self.ranks.all_reduce_mean(weight.grad for weight in weights if weight.grad is not None)
        for optimiser in optimisers:
            optimiser.step()
            optimiser.zero_grad()

    def follow(self) -> None:
        """Do as rank 0 says, until it says `release`. If it fails, the connection is lost."""
        with deferred_interrupts() as interrupts:  # rank 0 is told too, and stops between steps
            try:
                while message := self.ranks.broadcast_object():
                    if isinstance(message, _Snapshot):
                        self.restore(*message)
                    else:
                        self._take(message)
            except RunError:
                if not interrupts:
                    raise

    def release(self) -> None:
        """Let the other ranks go, each with the final state."""
        self._share_state()
        self.ranks.broadcast_object(None)

    def _share_state(self) -> None:
        if self.ranks.count > 1 and not self._shared:
            tensors = {name: tensor.cpu() for name, tensor in self.tensors().items()}
            self.ranks.broadcast_object(_Snapshot(tensors, self.steps, self.text_steps))
            self._shared = True
