"""One command's work on a run: which phases are left, and what to tell the user."""

import torch

from diptych.config import Config
from diptych.data import Prepared
from diptych.pipeline import Model
from diptych.progress import say
from diptych.training.batches import Batches
from diptych.training.budget import Budget
from diptych.training.forecast import forecast
from diptych.training.interrupts import deferred_interrupts
from diptych.training.keeper import Keeper
from diptych.training.loop import take_steps
from diptych.training.ranks import Ranks
from diptych.training.recipe_phase import RecipePhase
from diptych.training.run_folder import RunFolder
from diptych.training.team import Leader
from diptych.training.text_phase import TextPhase
from diptych.training.validation import Validation, cut_validation

_FEWEST_TO_DRAW = 100


class Trainer:
    """It touches no file until `train`."""

    def __init__(
        self, config: Config, data: Prepared, device: torch.device, ranks: Ranks, hide_photos: bool
    ) -> None:
        rows, validation_rows = cut_validation(data)
        self.validation = Validation(data, validation_rows, config, device, hide_photos)
        self.learner = Leader(config, Batches(data, rows, config, device, ranks), device, ranks)

    def train(
        self, run: RunFolder, budget: Budget | None, source: Model | None, started: float
    ) -> None:
        """Go on until `budget` is spent: by default, the one that the run already has.

        A new run begins with the weights of `source`. The caller must have claimed its folder.
        """
        learner, keeper = self.learner, Keeper(run, self.learner, started)
        history, start = keeper.history, run.start()
        phase = RecipePhase(keeper, self.validation, start)
        if learner.steps:
            phase.catch_up()
        text = TextPhase(keeper, learner.lesson) if learner.lesson and not start else None
        history.teaching |= keeper.new and text is not None
        if budget is None:
            say(f"No budget was given, so this run takes {history.budget}.")
        elif budget != history.budget:
            history.budget, history.finished = budget, False
        if learner.steps and (history.finished or phase.progress() >= 1):
            say(f"The run is finished, at step {learner.steps:,}. A larger budget extends it.")
            learner.share_state()
            return

        self._announce(keeper, text)
        if keeper.new or history.teaching:
            if text:
                _teach(text)
            learner.start(source.networks if source else None)
            keeper.checkpoint()
        if not learner.steps and phase.progress() > 0.7:
            say(
                f"Preparation took {keeper.seconds:.0f} seconds, which leaves little or nothing of "
                f"{history.budget}. Run the command again with a larger budget to train the model."
            )
        with deferred_interrupts() as interrupts:
            history.finished = take_steps(phase, interrupts)
            model = phase.save()
            if not history.finished:
                say(f"Stopped at step {learner.steps:,}. The same command goes on from there.")
        if history.budget.unit == "minutes" and learner.steps < _FEWEST_TO_DRAW:
            say(
                f"There was time for only {learner.steps:,} steps, and pictures take shape after a "
                "few hundred. Run the command again with a larger budget to go on."
            )
        elif model.networks.takes_style:
            for warning in self.validation.variation(model).warnings():
                say(f"{warning} Train for longer, or see `diptych diagnose`.")

    def _announce(self, keeper: Keeper, text: TextPhase | None) -> None:
        learner, teaching = self.learner, keeper.history.teaching
        precision = "bfloat16" if learner.bfloat16 else "float32"
        verb = f"Resuming at step {learner.steps:,}," if learner.steps else "Training"
        ranks = f"{learner.ranks.count} ranks, " * (learner.ranks.count > 1)
        say(
            f"{verb} on {len(learner.batches.rows):,} pictures ({ranks}{learner.device.type}, "
            f"{precision}, width {learner.config.networks.width})."
        )
        if text and not teaching and text.progress() < 0.5:
            say(
                f"The text encoder stays as it is after its {text.taken:,} steps. A new run with "
                "this budget would give it over twice as many."
            )
        if total := keeper.total_steps:
            text_steps = text.total - text.taken if text and teaching else 0
            forecast(learner.batches, total - learner.steps, text_steps)


def _teach(text: TextPhase) -> None:
    text.lesson.prepare()
    with deferred_interrupts() as interrupts:
        if not take_steps(text, interrupts):
            text.save()
            say("Stopped within the text encoder. The same command goes on from there.")
    text.history.teaching = False
