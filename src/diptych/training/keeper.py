"""What every phase of a run keeps: the clock, the log and the checkpoint."""

import math
import time
from functools import cached_property

import torch

from diptych.errors import RunError
from diptych.training.budget import default_budget
from diptych.training.checkpoint import History, load_checkpoint, save_checkpoint
from diptych.training.learner import Learner, Terms
from diptych.training.log import Log
from diptych.training.run_folder import RunFolder

_LOG_EVERY = 10


class DivergedError(RunError):
    """A loss or a weight has stopped being finite."""


class Keeper:
    """Puts `learner` in the state that `run` holds, if any. `started` is by `time.monotonic`."""

    def __init__(self, run: RunFolder, learner: Learner, started: float) -> None:
        self.run, self.learner, self.new = run, learner, not run.checkpoint.exists()
        if self.new:
            self.history = History(
                budget=default_budget(learner.config, learner.batches.data.dataset)
            )
        else:
            self.history = load_checkpoint(run.checkpoint, learner)
        self.saved_step = learner.steps
        self._origin = started - self.history.seconds
        self._pending: list[Terms] = []

    @property
    def seconds(self) -> float:
        """Wall time of this command, and of those before it up to their last checkpoint."""
        return time.monotonic() - self._origin

    @property
    def total_steps(self) -> int | None:
        """The recipe's steps that the budget allows, or None if that is up to the clock."""
        return self.history.budget.steps(
            len(self.learner.batches.rows), self.learner.config.train.batch
        )

    @property
    def pictures_seen(self) -> int:
        return self.learner.steps * self.learner.config.train.batch

    @cached_property
    def log(self) -> Log:
        """Opened on first use, so that a command with nothing to do changes no file."""
        return Log(self.run, self.saved_step, self.history.log_bytes)

    def note(self, terms: Terms, taken: int) -> None:
        """Take the terms of a phase's `taken`-th step, and log them now and then."""
        self._pending.append(terms)
        if taken % _LOG_EVERY == 0:
            self.log_terms()

    def log_terms(self) -> None:
        """Log the mean of each term since last time. Only here are they read from the device."""
        if not self._pending:
            return
        names = list(self._pending[0])
        rows = torch.stack([torch.stack(list(terms.values())) for terms in self._pending])
        self._pending.clear()
        means = dict(zip(names, rows.mean(0).tolist(), strict=True))
        if broken := [name for name, value in means.items() if not math.isfinite(value)]:
            raise self._diverged(f"The loss '{broken[0]}'")
        counts = {"pictures_seen": self.pictures_seen, "seconds": round(self.seconds, 2)}
        counts |= {} if self.learner.steps else {"text_step": self.learner.text_steps}
        losses = {f"loss/{name}": mean for name, mean in means.items()}
        rates = {f"rate/{name}": rate for name, rate in self.learner.rates.items()}
        self.log.numbers(self.learner.steps, counts | losses | rates)

    def check_finite(self) -> None:
        for part in (self.learner.recipe, self.learner.averaged):
            if not torch.stack([t.isfinite().all() for t in part.state_dict().values()]).all():
                raise self._diverged("A weight")

    def checkpoint(self) -> None:
        """Log what is pending, check the weights, and write them."""
        self.log_terms()
        self.check_finite()
        self.write_checkpoint()

    def write_checkpoint(self) -> None:
        """For a caller that has just logged and checked."""
        self.history.seconds, self.history.log_bytes = self.seconds, self.log.size
        save_checkpoint(self.run.checkpoint, self.learner, self.history)
        self.saved_step = self.learner.steps

    def _diverged(self, what: str) -> DivergedError:
        other = ", or resume with --set train.precision=float32" if self.learner.bfloat16 else ""
        return DivergedError(
            f"{what} stopped being finite by step {self.learner.steps:,}. Nothing was saved after "
            f"step {self.saved_step:,}, and what {self.run.path} holds is intact. Start a new run "
            f"with lower learning rates{other}."
        )
