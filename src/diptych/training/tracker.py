"""What goes on around the steps: the clock, the log of losses, validation and saves."""

import math
import time
from functools import cached_property

import torch

from diptych.inference.model import Model
from diptych.inference.model_folder import stored_steps
from diptych.inference.model_names import FINDER
from diptych.inference.words.word_list import WordList
from diptych.recipes.base import Terms
from diptych.runtime.errors import RunError
from diptych.runtime.progress import say
from diptych.training.budget import Budget, default_budget
from diptych.training.checkpoint import History, copy_text_encoder, load_checkpoint, save_checkpoint
from diptych.training.publishing import add_finder, learned_words, publish
from diptych.training.run.folder import RunFolder
from diptych.training.run.log import Log
from diptych.training.state import TrainState
from diptych.training.validation import Validation

_LOG_EVERY = 10
_FIRST_SAVE_SECONDS, _EXIT_SECONDS = 10, 2.5
_CALIBRATION, _LAST_CALIBRATION = 96, 256  # pictures
_FINDER_AFTER, _FINDER_SECONDS = 12_000, 150  # pictures, or time. A shorter run has none to spare
_SAVING_SHARE, _VALIDATION_SHARE = 0.02, 0.04  # of the wall time, at most
_TEXT_SHARE, _TEXT_SHARE_IF_SET = 0.15, 0.5  # of a budget in minutes


class DivergedError(RunError):
    """A loss or a weight has stopped being finite."""


class Tracker:
    """Puts `state` as `run` holds it, if the run has begun. `started` is by `time.monotonic`."""

    def __init__(
        self, run: RunFolder, state: TrainState, validation: Validation, started: float
    ) -> None:
        self.run, self.state, self.validation = run, state, validation
        self.new = not run.checkpoint.exists()
        if self.new:
            budget = default_budget(state.config, state.batches.data.dataset)
            self.history = History(
                budget=budget, teaching=bool(state.pretraining and not run.source())
            )
        else:
            self.history = load_checkpoint(run.checkpoint, state)
        self._origin, self._saved_step = started - self.history.seconds, state.steps
        self._pending: list[Terms] = []
        self._next_save = self._saving_cost = self._validation_cost = 0.0
        self._unsaved = False
        self._lacks_finder = not (run.model / FINDER).exists()
        if stored_steps(run.model) < state.steps:  # a failure cut a save short
            self._publish(Model(state.ema, state.config))

    def set_budget(self, budget: Budget) -> None:
        if budget != self.history.budget:
            self.history.budget, self.history.finished = budget, False

    def reuse_text_encoder(self, other: RunFolder) -> None:
        """In place of pretraining. Its time counts as this run's, if that uses up no budget."""
        self.history.text_seconds = copy_text_encoder(other.checkpoint, self.state)
        self._origin -= self.history.text_seconds if self.total_steps else 0
        self.history.teaching = False

    @property
    def pretraining(self) -> bool:
        """Whether the next step is the text encoder's. The recipe's own come after those."""
        return self.history.teaching

    @property
    def taken(self) -> int:
        """The steps so far, of the kind that is under way."""
        return self.state.text_steps if self.pretraining else self.state.steps

    @property
    def seconds(self) -> float:
        """Wall time of this command, and of those before it up to their last checkpoint."""
        return time.monotonic() - self._origin

    @property
    def total_steps(self) -> int | None:
        """The recipe's steps that the budget allows, or None if that is up to the clock."""
        return self.history.budget.steps(
            len(self.state.batches.rows), self.state.config.train.batch
        )

    @property
    def total_text_steps(self) -> int:
        """As set; or else Reed's, but no more than the generator gets."""
        full = self.state.pretraining.sampler.steps if self.state.pretraining else 0
        return self.state.config.text.steps or min(full, self.total_steps or full)

    def progress(self) -> float:
        """The share of the budget that is spent."""
        if self.pretraining:
            return self.text_progress()
        if steps := self.total_steps:
            return self.state.steps / steps
        # The last save is more thorough than the others, and always scores.
        scoring = self._validation_cost or 2 * self._saving_cost
        closing_time = 2 * self._saving_cost + scoring + _EXIT_SECONDS
        return self.seconds / max(60 * self.history.budget.amount - closing_time, 1e-3)

    def text_progress(self) -> float:
        share = _TEXT_SHARE_IF_SET if self.state.config.text.steps else _TEXT_SHARE
        allowed = math.inf if self.total_steps else 60 * self.history.budget.amount * share
        return max(
            self.state.text_steps / self.total_text_steps, self.history.text_seconds / allowed
        )

    def status(self) -> str:
        """For the progress bar."""
        rate = "" if self.pretraining else f", {self.history.rate(self.state):.0f} pictures/s"
        return f"step {self.taken:,}{rate}"

    def begin(self) -> None:
        """Before a loop. A new run saves soon, so that there is a preview to look at."""
        soon = math.inf if self.pretraining or self.taken else _FIRST_SAVE_SECONDS
        self._next_save = self.seconds + min(self.state.config.train.checkpoint_seconds, soon)
        self._saving_cost, self._unsaved = 0.0, False

    def note(self, terms: Terms, began: float) -> None:
        """After a step that `began` at that time."""
        self._pending.append(terms)
        self._unsaved = True
        if self.taken % _LOG_EVERY == 0:
            self._log_terms()
        if self.pretraining:
            self.history.text_seconds += time.monotonic() - began
        else:
            self.history.step_seconds += time.monotonic() - began

    def save_if_due(self) -> None:
        lasted = self.state.pictures_seen >= _FINDER_AFTER or self.seconds >= _FINDER_SECONDS
        if self._lacks_finder and lasted and not self.pretraining:
            self._lacks_finder = False
            add_finder(self.run, self.state)
        if self._unsaved and self.seconds >= self._next_save:
            self.save()
            interval = self.state.config.train.checkpoint_seconds
            patience = min(self._saving_cost / _SAVING_SHARE, 10 * interval)
            self._next_save = self.seconds + max(interval, patience)

    def end(self) -> None:
        """After a loop, whether it has spent its budget or was interrupted."""
        spent = self.progress() >= 1
        if self.pretraining and spent:
            self.history.teaching = False
            return
        self.history.finished = spent
        self.save()
        if not spent:
            where = "within the text encoder" if self.pretraining else f"at step {self.taken:,}"
            say(f"Stopped {where}. The same command goes on from there.")

    def save(self) -> None:
        """The checkpoint comes first, so that no model on disk is ever ahead of it."""
        history, state, before = self.history, self.state, time.monotonic()
        scoring = history.validation_seconds
        if self.pretraining:
            self.checkpoint()
        else:
            pictures = _LAST_CALIBRATION if history.finished else _CALIBRATION
            model = Model(state.calibrated_ema(pictures), state.config)
            # The first save is too early to score.
            allowed = _VALIDATION_SHARE * self.seconds if self._saved_step else 0.0
            due = history.finished or scoring + 2 * self._validation_cost < allowed
            self.checkpoint(model if due else None)
            self._publish(model)
        self._saving_cost = time.monotonic() - before - (history.validation_seconds - scoring)

    def checkpoint(self, to_score: Model | None = None) -> None:
        """Log what is pending, check the weights, and write them."""
        self._log_terms()
        for part in (self.state.recipe, self.state.ema):
            if not torch.stack([t.isfinite().all() for t in part.state_dict().values()]).all():
                raise self._diverged("A weight")
        if to_score:
            self._validate(to_score)
        self.history.seconds, self.history.log_bytes = self.seconds, self._log.size
        save_checkpoint(self.run.checkpoint, self.state, self.history)
        self._saved_step = self.state.steps

    @cached_property
    def _log(self) -> Log:
        """Opened on first use, so that a command with nothing to do changes no file."""
        return Log(self.run, self._saved_step, self.history.log_bytes)

    @cached_property
    def _words(self) -> WordList | None:
        return learned_words(self.run, self.state)

    def _log_terms(self) -> None:
        """Log the mean of each term since last time. Only here are they read from the device."""
        if not self._pending:
            return
        state, names = self.state, list(self._pending[0])
        rows = torch.stack([torch.stack(list(terms.values())) for terms in self._pending])
        self._pending.clear()
        means = dict(zip(names, rows.mean(0).tolist(), strict=True))
        if broken := [name for name, value in means.items() if not math.isfinite(value)]:
            raise self._diverged(f"The loss '{broken[0]}'")
        counts = {"pictures_seen": state.pictures_seen, "seconds": round(self.seconds, 2)}
        counts |= {} if state.steps else {"text_step": state.text_steps}
        losses = {f"loss/{name}": mean for name, mean in means.items()}
        rates = {f"rate/{name}": rate for name, rate in state.rates.items()}
        self._log.numbers(state.steps, counts | losses | rates)

    def _validate(self, model: Model) -> None:
        before, score = time.monotonic(), self.validation.score(model)
        self.history.scores.append((self.state.steps, score))
        self._log.numbers(self.state.steps, {"validation/kid": score})
        self._validation_cost = time.monotonic() - before
        self.history.validation_seconds += self._validation_cost

    def _publish(self, model: Model) -> None:
        self._log.preview(self.state.steps, self.validation.preview(model))
        publish(self.run, self.state, self.history, self._words)

    def _diverged(self, what: str) -> DivergedError:
        other = ", or resume with --set train.precision=float32" if self.state.bfloat16 else ""
        return DivergedError(
            f"{what} stopped being finite by step {self.state.steps:,}. Nothing was saved after "
            f"step {self._saved_step:,}, and what {self.run.path} holds is intact. Start a new run "
            f"with lower learning rates{other}."
        )
