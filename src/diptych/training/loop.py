"""The training loop: steps until the budget is spent, with saves along the way."""

import math
import shlex
import time

import torch
from torch import Tensor

from diptych.config import Config
from diptych.data import Prepared
from diptych.errors import RunError
from diptych.model_folder import CONFIG, TrainingRecord, write_model
from diptych.pipeline import Model
from diptych.progress import bar, say
from diptych.settings import settings_of
from diptych.training.batches import Batches
from diptych.training.budget import DEFAULT_BUDGET, Budget
from diptych.training.checkpoint import History, load_checkpoint, save_checkpoint
from diptych.training.interrupts import deferred_interrupts
from diptych.training.learner import Learner
from diptych.training.log import Log
from diptych.training.run_folder import RunFolder
from diptych.training.validation import Validation, cut_validation, plot_scores

_LOG_EVERY = 10
_FIRST_SAVE_SECONDS = 10
_SAVING_SHARE, _VALIDATION_SHARE = 0.02, 0.04  # of the wall time, at most
_EXIT_SECONDS = 2.5


class Trainer:
    """One command's work on a run. `started` is by `time.monotonic`."""

    def __init__(
        self, run: RunFolder, config: Config, data: Prepared, device: torch.device, started: float
    ) -> None:
        self.run, self.config, self.data = run, config, data
        self.rows, validation_rows = cut_validation(data)
        self.validation = Validation(data, validation_rows, config, device)
        self.learner = Learner(config, Batches(data, self.rows, config, device), device)
        self.history = History(budget=DEFAULT_BUDGET)
        self._origin, self._saved_step = started, 0
        self._pending: list[dict[str, Tensor]] = []
        self._saving_cost = self._validation_cost = 0.0

    @property
    def seconds(self) -> float:
        """Wall time of this command, and of those before it up to their last checkpoint."""
        return time.monotonic() - self._origin

    def train(self, budget: Budget | None) -> None:
        """Go on until `budget` is spent: by default, the one that the run already has.

        The caller must have claimed the run's folder.
        """
        if self.run.checkpoint.exists():
            self.history = load_checkpoint(self.run.checkpoint, self.learner)
            self._origin -= self.history.seconds
            self._saved_step = self.learner.steps
        history, learner = self.history, self.learner
        if budget is None:
            say(f"No budget was given, so this run takes {history.budget}.")
        elif budget != history.budget:
            history.budget, history.finished = budget, False
        if learner.steps and (history.finished or self._progress() >= 1):
            say(f"The run is finished, at step {learner.steps:,}. A larger budget extends it.")
            if not (self.run.model / CONFIG).exists():
                self._publish(final=True)
            return
        precision = "bfloat16" if learner.bfloat16 else "float32"
        verb = f"Resuming at step {learner.steps:,}," if learner.steps else "Training"
        say(f"{verb} on {len(self.rows):,} pictures ({learner.device}, {precision}).")
        if not self.run.checkpoint.exists():
            learner.start()
            self._check_finite()
            self._checkpoint()
        if not learner.steps and self._progress() > 0.7:
            say(
                f"Preparation took {self.seconds:.0f} seconds, which leaves little or nothing of "
                f"{history.budget}. Run the command again with a larger budget to train the model."
            )
        log = Log(self.run, learner.steps, history.log_bytes)
        with deferred_interrupts() as interrupts:
            history.finished = self._take_steps(log, interrupts)
            model = self._save(log)
            if not history.finished:
                say(f"Stopped at step {learner.steps:,}. The same command goes on from there.")
        for warning in self.validation.variation(model).warnings():
            say(f"{warning} Train for longer, or see `diptych diagnose`.")

    def _take_steps(self, log: Log, interrupts: list[int]) -> bool:
        """Returns whether the budget is spent. A new run takes one step however small that is."""
        learner, interval = self.learner, self.config.train.checkpoint_seconds
        next_save = self.seconds + min(interval, math.inf if learner.steps else _FIRST_SAVE_SECONDS)
        layout = "{desc}: {percentage:3.0f}%|{bar}| {elapsed} so far, {remaining} left{postfix}"
        with bar("Training", 1.0, initial=min(self._progress(), 1), bar_format=layout) as shown:
            while (progress := self._progress()) < 1 or not learner.steps:
                if interrupts and learner.steps:
                    return False
                if self.seconds >= next_save and self._pending:
                    self._save(log)
                    patience = min(self._saving_cost / _SAVING_SHARE, 10 * interval)
                    next_save = self.seconds + max(interval, patience)
                before = time.monotonic()
                self._pending.append(learner.step(min(progress, 0.9999)))
                if learner.steps % _LOG_EVERY == 0:
                    self._log_terms(log)
                self.history.step_seconds += time.monotonic() - before
                note = f"step {learner.steps:,}, {self._rate():.0f} pictures/s"
                shown.set_postfix_str(note, refresh=False)
                shown.update(max(min(self._progress(), 1) - shown.n, 0))
        return True

    def _progress(self) -> float:
        """The share of the budget that is spent."""
        budget = self.history.budget
        if steps := budget.steps(len(self.rows), self.config.train.batch):
            return self.learner.steps / steps
        # The last save is more thorough than the others, and always scores.
        scoring = self._validation_cost or 2 * self._saving_cost
        closing_time = 2 * self._saving_cost + scoring + _EXIT_SECONDS
        return self.seconds / max(60 * budget.amount - closing_time, 1e-3)

    def _rate(self) -> float:
        return self.learner.steps * self.config.train.batch / self.history.step_seconds

    def _log_terms(self, log: Log) -> None:
        """Log the mean of each term since last time. Only here are they read from the device."""
        if not self._pending:
            return
        names = list(self._pending[0])
        rows = torch.stack([torch.stack(list(terms.values())) for terms in self._pending])
        self._pending.clear()
        means = dict(zip(names, rows.mean(0).tolist(), strict=True))
        if broken := [name for name, value in means.items() if not math.isfinite(value)]:
            raise self._diverged(f"The loss '{broken[0]}'")
        seen = self.learner.steps * self.config.train.batch
        counts = {"pictures_seen": seen, "seconds": round(self.seconds, 2)}
        log.numbers(self.learner.steps, counts | {f"loss/{k}": v for k, v in means.items()})

    def _check_finite(self) -> None:
        for part in (self.learner.recipe, self.learner.averaged):
            if not all(tensor.isfinite().all() for tensor in part.state_dict().values()):
                raise self._diverged("A weight")

    def _diverged(self, what: str) -> RunError:
        other = ", or resume with --set train.precision=float32" if self.learner.bfloat16 else ""
        return RunError(
            f"{what} stopped being finite by step {self.learner.steps:,}. Nothing was saved after "
            f"step {self._saved_step:,}, and what {self.run.path} holds is intact. Start a new run "
            f"with lower learning rates{other}."
        )

    def _save(self, log: Log) -> Model:
        """The checkpoint comes last, so that all it speaks of is already on disk."""
        history, before = self.history, time.monotonic()
        self._log_terms(log)
        model = self._publish(history.finished)
        log.preview(self.learner.steps, self.validation.preview(model))
        spent = history.validation_seconds
        if history.finished or spent + 2 * self._validation_cost < self._validation_allowance():
            self._validate(model, log)
        history.log_bytes = log.size
        self._checkpoint()
        self._saving_cost = time.monotonic() - before - (history.validation_seconds - spent)
        return model

    def _validation_allowance(self) -> float:
        """Seconds that scoring may have taken so far. The first save is too early to score."""
        return _VALIDATION_SHARE * self.seconds if self._saved_step else 0.0

    def _publish(self, final: bool) -> Model:
        networks = self.learner.settled(256 if final else 96)
        self._check_finite()
        write_model(self.run.model, networks, self.config, self._record())
        return Model(networks, self.config)

    def _validate(self, model: Model, log: Log) -> None:
        before, scores = time.monotonic(), self.history.scores
        score = self.validation.score(model)
        if all(score < earlier for _, earlier in scores):
            write_model(self.run.best, model.networks, self.config, self._record())
        scores.append((self.learner.steps, score))
        log.numbers(self.learner.steps, {"validation/kid": score})
        plot_scores(scores, self.run.curve)
        self._validation_cost = time.monotonic() - before
        self.history.validation_seconds += self._validation_cost

    def _checkpoint(self) -> None:
        self.history.seconds = self.seconds
        save_checkpoint(self.run.checkpoint, self.learner, self.history)
        self._saved_step = self.learner.steps

    def _record(self) -> TrainingRecord:
        defaults, dataset = settings_of(Config()) | {"text.encoder": "minilm"}, self.data.dataset
        words = [
            "diptych",
            "train",
            dataset.name,
            "--out",
            "RUN",
            *str(self.history.budget).split(),
        ]
        for name, value in settings_of(self.config).items():
            if value != defaults[name]:
                words += ["--set", f"{name}={value}"]
        return TrainingRecord(
            data=dataset.name,
            credit=dataset.credit,
            command=shlex.join(words),
            pictures=len(self.rows),
            steps=self.learner.steps,
            pictures_seen=self.learner.steps * self.config.train.batch,
            seconds=round(self.seconds, 1),
            pictures_per_second=round(self._rate(), 1),
        )
