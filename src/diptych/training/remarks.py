"""What the user is told before training and after it."""

from diptych.inference.model import Model
from diptych.runtime.progress import say
from diptych.training.forecast import forecast
from diptych.training.tracker import Tracker
from diptych.training.trainer import Trainer

_FEWEST_TO_DRAW = 100


def announce(trainer: Trainer, tracker: Tracker) -> None:
    precision = "bfloat16" if trainer.bfloat16 else "float32"
    verb = f"Resuming at step {trainer.steps:,}," if trainer.steps else "Training"
    ranks = f"{trainer.ranks.count} ranks, " * (trainer.ranks.count > 1)
    say(
        f"{verb} on {len(trainer.batches.rows):,} pictures ({ranks}{trainer.device.type}, "
        f"{precision}, width {trainer.config.networks.width})."
    )
    if trainer.text_steps and not tracker.pretraining and tracker.text_progress() < 0.5:
        say(
            f"The text encoder stays as it is after its {trainer.text_steps:,} steps. A new run "
            "with this budget would give it over twice as many."
        )
    if total := tracker.total_steps:
        text_steps = tracker.total_text_steps - trainer.text_steps if tracker.pretraining else 0
        forecast(trainer.batches, total - trainer.steps, text_steps)


def conclude(trainer: Trainer, tracker: Tracker) -> None:
    history = tracker.history
    if history.budget.unit == "minutes" and trainer.steps < _FEWEST_TO_DRAW:
        say(
            f"Preparing and saving took {history.seconds - history.step_seconds:.0f} seconds of "
            f"{history.budget}. There was time for only {trainer.steps:,} steps, and pictures take "
            "shape after a few hundred. Run the command again with a larger budget to train on."
        )
    elif trainer.ema.takes_style:
        for warning in tracker.validation.variation(Model(trainer.ema, trainer.config)).warnings():
            say(f"{warning} Train for longer, or see `diptych diagnose`.")
