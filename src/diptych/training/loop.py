"""The training loop: steps until the budget is spent, with saves along the way."""

import math
import time

import torch
from torch import Tensor

from diptych.config import Config
from diptych.data import Prepared
from diptych.errors import RunError
from diptych.model_folder import CONFIG, TrainingRecord, write_model
from diptych.pipeline import Model
from diptych.progress import bar, say
from diptych.training.batches import Batches
from diptych.training.budget import Budget, default_budget
from diptych.training.checkpoint import History, load_checkpoint, save_checkpoint
from diptych.training.forecast import forecast
from diptych.training.interrupts import deferred_interrupts
from diptych.training.learner import Learner
from diptych.training.log import Log
from diptych.training.record import training_command
from diptych.training.run_folder import RunFolder
from diptych.training.validation import Validation, cut_validation, plot_scores

_LOG_EVERY = 10
_FIRST_SAVE_SECONDS = 10
_SAVING_SHARE, _VALIDATION_SHARE = 0.02, 0.04  # of the wall time, at most
_TEXT_SHARE = 0.15  # of a budget in minutes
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
        self.history = History(budget=default_budget(config.recipe, data.dataset))
        self._source: str | None = None
        self._origin, self._saved_step = started, 0
        self._pending: list[dict[str, Tensor]] = []
        self._saving_cost = self._validation_cost = 0.0

    @property
    def seconds(self) -> float:
        """Wall time of this command, and of those before it up to their last checkpoint."""
        return time.monotonic() - self._origin

    def train(self, budget: Budget | None, source: Model | None = None) -> None:
        """Go on until `budget` is spent: by default, the one that the run already has.

        A new run begins with the weights of `source`. The caller must have claimed its folder.
        """
        learner, new = self.learner, not self.run.checkpoint.exists()
        self._source = source.name if source else None
        if new:
            self.history.teaching = learner.lesson is not None and source is None
        else:
            self.history = load_checkpoint(self.run.checkpoint, learner)
            self._origin -= self.history.seconds
            self._saved_step = learner.steps
        history = self.history
        if budget is None:
            say(f"No budget was given, so this run takes {history.budget}.")
        elif budget != history.budget:
            history.budget, history.finished = budget, False
        if learner.steps and (history.finished or self._progress() >= 1):
            say(f"The run is finished, at step {learner.steps:,}. A larger budget extends it.")
            if not (self.run.model / CONFIG).exists():
                self._publish(final=True)
            return
        self._announce()
        log = Log(self.run, learner.steps, history.log_bytes)
        if new or history.teaching:
            self._get_ready(log, source)
        if not learner.steps and self._progress() > 0.7:
            say(
                f"Preparation took {self.seconds:.0f} seconds, which leaves little or nothing of "
                f"{history.budget}. Run the command again with a larger budget to train the model."
            )
        with deferred_interrupts() as interrupts:
            history.finished = self._take_steps("Training", log, interrupts)
            model = self._save_model(log)
            if not history.finished:
                say(f"Stopped at step {learner.steps:,}. The same command goes on from there.")
        for warning in self.validation.variation(model).warnings():
            say(f"{warning} Train for longer, or see `diptych diagnose`.")

    def _announce(self) -> None:
        learner, total = self.learner, self._total_steps()
        precision = "bfloat16" if learner.bfloat16 else "float32"
        verb = f"Resuming at step {learner.steps:,}," if learner.steps else "Training"
        say(f"{verb} on {len(self.rows):,} pictures ({learner.device}, {precision}).")
        text_steps = (
            self._total_text_steps() - learner.text_steps
            if learner.text_steps or self.history.teaching
            else 0
        )
        if not self.history.teaching and text_steps > learner.text_steps:
            say(
                f"The text encoder stays as it is after its {learner.text_steps:,} steps. A new "
                "run with this budget would give it more."
            )
        if total is not None:
            forecast(learner.batches, total - learner.steps, text_steps * self.history.teaching)

    def _get_ready(self, log: Log, source: Model | None) -> None:
        """All that comes before the recipe's first step."""
        if self.history.teaching:
            with deferred_interrupts() as interrupts:
                if not self._take_steps("Training the text encoder", log, interrupts):
                    self._save(log)
                    say("Stopped within the text encoder. The same command goes on from there.")
            self._log_terms(log)
            self.history.teaching = False
        self.learner.start(source.networks if source else None)
        self._check_finite()
        self._checkpoint(log)

    def _take_steps(self, label: str, log: Log, interrupts: list[int]) -> bool:
        """Returns whether their budget is spent. One step is taken however small that is."""
        interval = self.config.train.checkpoint_seconds
        first_save = (
            math.inf if self.learner.steps or self.history.teaching else _FIRST_SAVE_SECONDS
        )
        next_save, saved = self.seconds + min(interval, first_save), self._taken
        layout = "{desc}: {percentage:3.0f}%|{bar}| {elapsed} so far, {remaining} left{postfix}"
        with bar(label, 1.0, initial=min(self._progress(), 1), bar_format=layout) as shown:
            while (progress := self._progress()) < 1 or not self._taken:
                if interrupts and self._taken:
                    return False
                if self.seconds >= next_save and self._taken > saved:
                    self._save(log)
                    patience = min(self._saving_cost / _SAVING_SHARE, 10 * interval)
                    next_save, saved = self.seconds + max(interval, patience), self._taken
                shown.set_postfix_str(self._step(min(progress, 0.9999), log), refresh=False)
                shown.update(max(min(self._progress(), 1) - shown.n, 0))
        return True

    def _step(self, progress: float, log: Log) -> str:
        """Returns a note for the progress bar."""
        learner, history, before = self.learner, self.history, time.monotonic()
        self._pending.append(learner.text_step() if history.teaching else learner.step(progress))
        if self._taken % _LOG_EVERY == 0:
            self._log_terms(log)
        if history.teaching:
            history.text_seconds += time.monotonic() - before
            return f"step {learner.text_steps:,}"
        history.step_seconds += time.monotonic() - before
        return f"step {learner.steps:,}, {self._rate():.0f} pictures/s"

    @property
    def _taken(self) -> int:
        """Steps of the kind that is under way."""
        return self.learner.text_steps if self.history.teaching else self.learner.steps

    def _total_steps(self) -> int | None:
        return self.history.budget.steps(len(self.rows), self.config.train.batch)

    def _total_text_steps(self) -> int:
        """As set; or else Reed's, but no more than the generator gets."""
        assert self.learner.lesson is not None
        full = self.learner.lesson.syllabus.steps
        return self.config.text.steps or min(full, self._total_steps() or full)

    def _progress(self) -> float:
        """The share of the budget that is spent, or while it learns, of the text encoder's."""
        history, steps = self.history, self._total_steps()
        allowed = 60 * history.budget.amount
        if history.teaching:
            share = 0.5 if self.config.text.steps else _TEXT_SHARE
            by_clock = 0.0 if steps else history.text_seconds / (share * allowed)
            return max(self.learner.text_steps / self._total_text_steps(), by_clock)
        if steps:
            return self.learner.steps / steps
        # The last save is more thorough than the others, and always scores.
        scoring = self._validation_cost or 2 * self._saving_cost
        closing_time = 2 * self._saving_cost + scoring + _EXIT_SECONDS
        return self.seconds / max(allowed - closing_time, 1e-3)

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
        counts |= {"text_step": self.learner.text_steps} if self.history.teaching else {}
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

    def _save(self, log: Log) -> None:
        if self.history.teaching:  # there is no model yet
            before = time.monotonic()
            self._log_terms(log)
            self._check_finite()
            self._checkpoint(log)
            self._saving_cost = time.monotonic() - before
        else:
            self._save_model(log)

    def _save_model(self, log: Log) -> Model:
        """The checkpoint comes last, so that all it speaks of is already on disk."""
        history, before = self.history, time.monotonic()
        self._log_terms(log)
        model = self._publish(history.finished)
        log.preview(self.learner.steps, self.validation.preview(model))
        spent = history.validation_seconds
        if history.finished or spent + 2 * self._validation_cost < self._validation_allowance():
            self._validate(model, log)
        self._checkpoint(log)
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

    def _checkpoint(self, log: Log) -> None:
        self.history.seconds, self.history.log_bytes = self.seconds, log.size
        save_checkpoint(self.run.checkpoint, self.learner, self.history)
        self._saved_step = self.learner.steps

    def _record(self) -> TrainingRecord:
        dataset = self.data.dataset
        return TrainingRecord(
            data=dataset.name,
            credit=dataset.credit,
            command=training_command(self.config, dataset.name, self.history.budget, self._source),
            pictures=len(self.rows),
            steps=self.learner.steps,
            pictures_seen=self.learner.steps * self.config.train.batch,
            seconds=round(self.seconds, 1),
            pictures_per_second=round(self._rate(), 1),
        )
