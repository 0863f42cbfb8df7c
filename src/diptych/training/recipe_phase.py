"""The phase of a recipe's own steps, whose saves also publish, preview and score the model."""

import time

from PIL import Image

from diptych.model_folder import TrainingRecord, stored_steps, write_model
from diptych.pipeline import Model
from diptych.training.keeper import Keeper
from diptych.training.loop import Phase
from diptych.training.record import training_command
from diptych.training.source import Start
from diptych.training.validation import Validation, plot_scores

_FIRST_SAVE_SECONDS = 10
_VALIDATION_SHARE = 0.04  # of the wall time, at most
_EXIT_SECONDS = 2.5


class RecipePhase(Phase):
    """`start` is the model that the run started from, if any."""

    label = "Training"

    def __init__(self, keeper: Keeper, validation: Validation, start: Start | None) -> None:
        super().__init__(keeper)
        self.validation, self._start, self._validation_cost = validation, start, 0.0
        if not self.taken:
            self.first_save = _FIRST_SAVE_SECONDS

    @property
    def taken(self) -> int:
        return self.learner.steps

    def progress(self) -> float:
        if steps := self.keeper.total_steps:
            return self.taken / steps
        # The last save is more thorough than the others, and always scores.
        scoring = self._validation_cost or 2 * self.saving_cost
        closing_time = 2 * self.saving_cost + scoring + _EXIT_SECONDS
        return self.keeper.seconds / max(60 * self.history.budget.amount - closing_time, 1e-3)

    def step(self, progress: float) -> str:
        before = time.monotonic()
        self.keeper.note(self.learner.step(progress), self.taken)
        self.history.step_seconds += time.monotonic() - before
        return f"step {self.taken:,}, {self._rate():.0f} pictures/s"

    def save(self) -> Model:
        """The checkpoint comes first, so that no model on disk is ever ahead of it."""
        keeper, history, before = self.keeper, self.history, time.monotonic()
        keeper.log_terms()
        model = Model(self.learner.settled(256 if history.finished else 96), self.learner.config)
        keeper.check_finite()
        preview, spent = self.validation.preview(model), history.validation_seconds
        if history.finished or spent + 2 * self._validation_cost < self._validation_allowance():
            self._validate(model)
        keeper.write_checkpoint()
        self._publish(preview)
        self.saving_cost = time.monotonic() - before - (history.validation_seconds - spent)
        return model

    def catch_up(self) -> None:
        """Finish the save of the checkpoint that was resumed, if a failure cut it short."""
        if stored_steps(self.keeper.run.model) != self.taken:
            model = Model(self.learner.averaged, self.learner.config)
            self._publish(self.validation.preview(model))

    def _publish(self, preview: Image.Image) -> None:
        """Write what follows from the checkpoint. `model/` comes last, to show that all is done."""
        run, scores = self.keeper.run, self.history.scores
        stored = self.learner.averaged, self.learner.config, self._record()
        self.keeper.log.preview(self.taken, preview)
        if scores and scores[-1][0] == self.taken:
            plot_scores(scores, run.curve)
            if all(scores[-1][1] < earlier for _, earlier in scores[:-1]):
                write_model(run.best, *stored)
        write_model(run.model, *stored)

    def _validation_allowance(self) -> float:
        """Seconds that scoring may have taken so far. The first save is too early to score."""
        return _VALIDATION_SHARE * self.keeper.seconds if self.keeper.saved_step else 0.0

    def _validate(self, model: Model) -> None:
        before, score = time.monotonic(), self.validation.score(model)
        self.history.scores.append((self.taken, score))
        self.keeper.log.numbers(self.taken, {"validation/kid": score})
        self._validation_cost = time.monotonic() - before
        self.history.validation_seconds += self._validation_cost

    def _rate(self) -> float:
        return self.keeper.pictures_seen / self.history.step_seconds

    def _record(self) -> TrainingRecord:
        batches, budget = self.learner.batches, self.history.budget
        dataset, start = batches.data.dataset, self._start
        inherited = (
            [credit for credit in start.credits if credit != dataset.credit] if start else []
        )
        return TrainingRecord(
            data=dataset.name,
            credit=dataset.credit,
            inherited_credits=inherited,
            command=training_command(
                batches.config, dataset, budget, start.name if start else None
            ),
            pictures=len(batches.rows),
            steps=self.taken,
            pictures_seen=self.keeper.pictures_seen,
            seconds=round(self.keeper.seconds, 1),
            pictures_per_second=round(self._rate(), 1),
        )
