"""All that resuming needs, in one file, so that one rename replaces it.

The position in the data and the random state both follow from the seed and the step count.
"""

import dataclasses
from dataclasses import dataclass, field
from pathlib import Path

from diptych.errors import ModelError
from diptych.formats import FORMAT_VERSION, upgraded
from diptych.model_folder import check_frozen
from diptych.tensor_files import check_fit, read_tensors, write_tensors
from diptych.training.budget import Budget
from diptych.training.learner import Learner


@dataclass(kw_only=True)
class History:
    """What a run has done, beyond its weights."""

    budget: Budget
    finished: bool = False
    """Whether that budget is spent."""

    teaching: bool = False
    """Whether the text encoder is still learning, so that the recipe has yet to start."""

    seconds: float = 0.0
    """Wall time of all commands, up to the checkpoint."""

    text_seconds: float = 0.0
    step_seconds: float = 0.0
    validation_seconds: float = 0.0
    log_bytes: int = 0
    scores: list[tuple[int, float]] = field(default_factory=list)
    """The validation score at each step where it was taken."""


def save_checkpoint(path: Path, learner: Learner, history: History) -> None:
    """Replace the checkpoint at `path`."""
    notes = {
        "format_version": FORMAT_VERSION,
        "steps": learner.steps,
        "text_steps": learner.text_steps,
        "frozen": learner.averaged.frozen_parts(),
        "history": dataclasses.asdict(history),
    }
    write_tensors(path, learner.tensors(), notes)


def load_checkpoint(path: Path, learner: Learner) -> History:
    """Put a new `learner` in the state that was saved."""
    stored, notes = read_tensors(path)
    notes = upgraded(notes, path, "checkpoint")
    try:
        steps = notes["steps"], notes["text_steps"]
        history = History(**notes["history"] | {"budget": Budget(**notes["history"]["budget"])})
        check_frozen(learner.averaged, notes["frozen"])
    except (KeyError, TypeError) as error:
        raise ModelError(f"{path} is damaged ({error!r}). Restore it from a copy.") from None
    check_fit(path, stored, learner.slots_for(stored))
    learner.restore(stored, *steps)
    return history
