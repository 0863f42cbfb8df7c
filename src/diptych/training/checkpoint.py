"""All that resuming needs, in one file, so that one rename replaces it.

The position in the data and the random state both follow from the seed and the step count.
"""

import dataclasses
from dataclasses import dataclass, field
from pathlib import Path

from diptych.config.versions import FORMAT_VERSION, upgraded, well_formed
from diptych.inference.model_folder import check_frozen
from diptych.io.tensor_files import check_fit, read_tensors, write_tensors
from diptych.runtime.errors import UsageError
from diptych.training.budget import Budget
from diptych.training.state import TrainState


@dataclass(kw_only=True)
class History:
    """What a run has done, beyond its weights."""

    budget: Budget
    finished: bool = False
    """Whether that budget is spent."""

    teaching: bool = False
    """Whether the text encoder is still being pretrained, so that the recipe has yet to start. The
    name is a stored key."""

    seconds: float = 0.0
    """Wall time of all commands, up to the checkpoint."""

    text_seconds: float = 0.0
    step_seconds: float = 0.0
    validation_seconds: float = 0.0
    log_bytes: int = 0
    scores: list[tuple[int, float]] = field(default_factory=list)
    """The validation score at each step where it was taken."""

    def rate(self, state: TrainState) -> float:
        """Real pictures a second, over the steps alone."""
        return state.pictures_seen / self.step_seconds


def save_checkpoint(path: Path, state: TrainState, history: History) -> None:
    """Replace the checkpoint at `path`."""
    notes = {
        "format_version": FORMAT_VERSION,
        "steps": state.steps,
        "text_steps": state.text_steps,
        "frozen": state.ema.frozen_parts(),
        "history": dataclasses.asdict(history),
    }
    write_tensors(path, state.tensors(), notes)


def load_checkpoint(path: Path, state: TrainState) -> History:
    """Put a new `state` in the state that was saved."""
    stored, notes = read_tensors(path)
    notes = upgraded(notes, path, "checkpoint")
    with well_formed(path):
        steps = notes["steps"], notes["text_steps"]
        history = History(**notes["history"] | {"budget": Budget(**notes["history"]["budget"])})
        check_frozen(state.ema, notes["frozen"])
    check_fit(path, stored, state.slots_for(stored))
    state.restore(stored, *steps)
    return history


def copy_text_encoder(path: Path, state: TrainState) -> float:
    """Give `state` the pretrained text encoder of a checkpoint. Returns its training seconds."""
    stored, notes = read_tensors(path)
    notes, prefix = upgraded(notes, path, "checkpoint"), "live.networks.text."
    mine, theirs = (
        {name: tensor for name, tensor in tensors.items() if name.startswith(prefix)}
        for tensors in (state.tensors(), stored)
    )
    if (
        notes["history"]["teaching"]
        or any(t.shape != mine[n].shape for n, t in theirs.items())
        or not theirs
    ):
        raise UsageError(f"{path} holds no finished char-CNN-RNN of this run's width. Use another.")
    for name, tensor in mine.items():
        tensor.copy_(theirs[name])
    state.text_steps = notes["text_steps"]
    return notes["history"]["text_seconds"]
