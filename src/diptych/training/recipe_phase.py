"""The phase of a recipe's own steps, whose saves also publish, preview and score the model."""

import time

from diptych.model_folder import TrainingRecord, write_model
from diptych.pipeline import Model
from diptych.training.keeper import Keeper
from diptych.training.loop import Phase
from diptych.training.record import training_command
from diptych.training.validation import Validation, plot_scores

_FIRST_SAVE_SECONDS = 10
_VALIDATION_SHARE = 0.04  # of the wall time, at most
_EXIT_SECONDS = 2.5


class RecipePhase(Phase):
    """`source` names the model that the run started from, if any."""

    label = "Training"

    def __init__(self, keeper: Keeper, validation: Validation, source: str | None) -> None:
        super().__init__(keeper)
        self.validation, self._source, self._validation_cost = validation, source, 0.0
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
        """The checkpoint comes last, so that all it speaks of is already on disk."""
        keeper, history, before = self.keeper, self.history, time.monotonic()
        keeper.log_terms()
        model = self.publish(history.finished)
        keeper.log.preview(self.taken, self.validation.preview(model))
        spent = history.validation_seconds
        if history.finished or spent + 2 * self._validation_cost < self._validation_allowance():
            self._validate(model)
        keeper.write_checkpoint()
        self.saving_cost = time.monotonic() - before - (history.validation_seconds - spent)
        return model

    def publish(self, final: bool) -> Model:
        """Write the model's folder."""
        networks, config = self.learner.settled(256 if final else 96), self.learner.config
        self.keeper.check_finite()
        write_model(self.keeper.run.model, networks, config, self._record())
        return Model(networks, config)

    def _validation_allowance(self) -> float:
        """Seconds that scoring may have taken so far. The first save is too early to score."""
        return _VALIDATION_SHARE * self.keeper.seconds if self.keeper.saved_step else 0.0

    def _validate(self, model: Model) -> None:
        before, scores, run = time.monotonic(), self.history.scores, self.keeper.run
        score = self.validation.score(model)
        if all(score < earlier for _, earlier in scores):
            write_model(run.best, model.networks, model.config, self._record())
        scores.append((self.taken, score))
        self.keeper.log.numbers(self.taken, {"validation/kid": score})
        plot_scores(scores, run.curve)
        self._validation_cost = time.monotonic() - before
        self.history.validation_seconds += self._validation_cost

    def _rate(self) -> float:
        return self.keeper.pictures_seen / self.history.step_seconds

    def _record(self) -> TrainingRecord:
        batches, budget = self.learner.batches, self.history.budget
        dataset = batches.data.dataset
        return TrainingRecord(
            data=dataset.name,
            credit=dataset.credit,
            command=training_command(batches.config, dataset.name, budget, self._source),
            pictures=len(batches.rows),
            steps=self.taken,
            pictures_seen=self.keeper.pictures_seen,
            seconds=round(self.keeper.seconds, 1),
            pictures_per_second=round(self._rate(), 1),
        )
