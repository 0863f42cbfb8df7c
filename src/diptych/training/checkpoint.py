"""All that resuming needs, in one file, so that one rename replaces it.

The position in the data and the random state both follow from the seed and the step count.
"""

import dataclasses
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import torch
from torch import Tensor
from torch.optim import Optimizer

from diptych.errors import ModelError
from diptych.formats import FORMAT_VERSION, check_version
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
    write_tensors(path, _tensors(learner), notes)


def load_checkpoint(path: Path, learner: Learner) -> History:
    """Put a new `learner` in the state that was saved."""
    stored, notes = read_tensors(path)
    check_version(notes, path, "checkpoint")
    try:
        learner.steps, learner.text_steps = notes["steps"], notes.get("text_steps", 0)
        history = History(**notes["history"] | {"budget": Budget(**notes["history"]["budget"])})
        check_frozen(learner.averaged, notes["frozen"])
    except (KeyError, TypeError) as error:
        raise ModelError(f"{path} is damaged ({error!r}). Restore it from a copy.") from None
    for name, weight, optimiser in _trained_weights(learner):
        prefix = f"optimiser.{name}."
        for key in (key for key in stored if key.startswith(prefix)):
            # Made like the weight, because fused optimisers take both to lie alike in memory.
            empty = torch.empty_like(weight) if stored[key].ndim else weight.new_empty(())
            optimiser.state[weight][key.removeprefix(prefix)] = empty
    live = _tensors(learner)
    check_fit(path, stored, live)
    for name, tensor in live.items():
        tensor.copy_(stored[name])
    return history


def _tensors(learner: Learner) -> dict[str, Tensor]:
    """The learner's own tensors, not copies."""
    tensors = learner.recipe.state_dict(prefix="live.") | learner.averaged.state_dict(
        prefix="averaged."
    )
    for name, weight, optimiser in _trained_weights(learner):
        state = optimiser.state.get(weight, {})
        tensors |= {f"optimiser.{name}.{key}": value for key, value in state.items()}
    return tensors


def _trained_weights(learner: Learner) -> Iterator[tuple[str, Tensor, Optimizer]]:
    names = {id(weight): name for name, weight in learner.recipe.named_parameters()}
    for optimiser in learner.optimisers.values():
        for group in optimiser.param_groups:
            yield from ((names[id(weight)], weight, optimiser) for weight in group["params"])
