"""The training loop: steps until a phase is over, with saves along the way."""

import math
from abc import ABC, abstractmethod

from diptych.progress import bar
from diptych.training.keeper import Keeper

_SAVING_SHARE = 0.02  # of the wall time, at most


class Phase(ABC):
    """A stretch of like steps."""

    label: str
    first_save = math.inf
    """Seconds to the first save, if that is to come sooner than the others."""

    saving_cost = 0.0
    """Seconds that the last save took."""

    def __init__(self, keeper: Keeper) -> None:
        self.keeper, self.learner, self.history = keeper, keeper.learner, keeper.history

    @property
    @abstractmethod
    def taken(self) -> int:
        """Its steps so far."""

    @abstractmethod
    def progress(self) -> float:
        """The share of its budget that is spent."""

    @abstractmethod
    def step(self, progress: float) -> str:
        """Take one, and return a note for the progress bar."""

    @abstractmethod
    def save(self) -> object:
        """Write all that resuming needs."""


def take_steps(phase: Phase, interrupts: list[int]) -> bool:
    """Returns whether the phase is over. One step is taken however small its budget is."""
    keeper, interval = phase.keeper, phase.learner.config.train.checkpoint_seconds
    next_save, saved = keeper.seconds + min(interval, phase.first_save), phase.taken
    layout = "{desc}: {percentage:3.0f}%|{bar}| {elapsed} so far, {remaining} left{postfix}"
    with bar(phase.label, 1.0, initial=min(phase.progress(), 1), bar_format=layout) as shown:
        while (progress := phase.progress()) < 1 or not phase.taken:
            if interrupts and phase.taken:
                return False
            if keeper.seconds >= next_save and phase.taken > saved:
                phase.save()
                patience = min(phase.saving_cost / _SAVING_SHARE, 10 * interval)
                next_save, saved = keeper.seconds + max(interval, patience), phase.taken
            shown.set_postfix_str(phase.step(min(progress, 0.9999)), refresh=False)
            shown.update(max(min(phase.progress(), 1) - shown.n, 0))
    return True
