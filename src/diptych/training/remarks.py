"""What the user is told before training, such as how long it will take, and after it."""

import statistics
import time
from collections.abc import Callable

from diptych.data.loading.batches import Batches
from diptych.inference.model import Model
from diptych.recipes.base import Terms
from diptych.runtime.progress import say
from diptych.training.tracker import Tracker
from diptych.training.trainer import Trainer

_FEWEST_TO_DRAW = 100
_FEWEST_STEPS = 100
_BEFORE_REPLAYS = 12  # steps
_LONG_SECONDS, _TOO_LONG_SECONDS = 5 * 60, 12 * 3600
_UNITS = {"days": 86_400, "hours": 3_600, "minutes": 60}


def announce(trainer: Trainer, tracker: Tracker) -> None:
    precision = "bfloat16" if trainer.bfloat16 else "float32"
    verb = f"Resuming at step {trainer.steps:,}," if trainer.steps else "Training"
    ranks = f"{trainer.ranks.count} ranks, " * (trainer.ranks.count > 1)
    say(
        f"{verb} on {len(trainer.batches.rows):,} pictures ({ranks}{trainer.device.type}, "
        f"{precision}, width {trainer.config.networks.width})."
    )
    data, config = trainer.batches.data, trainer.config
    if not data.dataset.published or not data.frame.is_papers:
        only = f" The {config.recipe} recipe draws only opaque squares." * (not config.any_pictures)
        say(f"Pictures are {data.frame}.{only}")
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
            "shape after a few hundred. Run the command again with a larger total to train on."
        )
    elif trainer.ema.takes_style:
        for warning in tracker.validation.variation(Model(trainer.ema, trainer.config)).warnings():
            say(f"{warning} Train for longer, or see `diptych diagnose`.")


def forecast(batches: Batches, steps: int, text_steps: int) -> None:
    """Say how long so many more steps will take, if that is long."""
    if steps + text_steps < _FEWEST_STEPS:
        return
    seconds = seconds_for(batches, steps, text_steps)
    if seconds >= _LONG_SECONDS:
        say(
            f"These {steps:,} steps will take about {duration(seconds)} on this machine. Ctrl-C "
            "stops them, and the same command goes on from there."
        )
    if seconds >= _TOO_LONG_SECONDS and batches.config.default_budget[0] == "epochs":
        say("For a shorter run, give --minutes; on a CPU, also --size 32 --set networks.width=32.")


def seconds_for(batches: Batches, steps: float, text_steps: int) -> float:
    """What so many steps take, going by a few of a spare trainer."""
    spare = Trainer(batches)
    for _ in range(_BEFORE_REPLAYS if spare.graphs else 0):
        spare.step(0.0)
    seconds = steps * _seconds_each(lambda: spare.step(0.0))
    if text_steps and spare.pretraining:
        seconds += text_steps * _seconds_each(spare.text_step)
    return seconds


def duration(seconds: float) -> str:
    """In the largest unit of which it is two or more."""
    unit = next((unit for unit, length in _UNITS.items() if seconds >= 2 * length), "minutes")
    return f"{seconds / _UNITS[unit]:,.0f} {unit}"


def _seconds_each(step: Callable[[], Terms]) -> float:
    """The median over half a second or one step, whichever is longer, after one that warms up."""

    def take() -> float:
        started = time.monotonic()
        next(iter(step().values())).item()  # waits for the device
        return time.monotonic() - started

    take()
    taken = [take()]
    while sum(taken) < 0.5:
        taken.append(take())
    return statistics.median(taken)
