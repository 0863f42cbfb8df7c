"""The phase in which a char-CNN-RNN learns, and how much of a run's budget it gets."""

import time

from diptych.training.keeper import Keeper
from diptych.training.loop import Phase
from diptych.training.text_lesson import TextLesson

_SHARE, _SHARE_IF_SET = 0.15, 0.5  # of a budget in minutes


class TextPhase(Phase):
    label = "Training the text encoder"

    def __init__(self, keeper: Keeper, lesson: TextLesson) -> None:
        super().__init__(keeper)
        self.lesson, self._set_steps = lesson, self.learner.config.text.steps

    @property
    def taken(self) -> int:
        return self.learner.text_steps

    @property
    def total(self) -> int:
        """Its steps: as set; or else Reed's, but no more than the generator gets."""
        full = self.lesson.syllabus.steps
        return self._set_steps or min(full, self.keeper.total_steps or full)

    def progress(self) -> float:
        if self.keeper.total_steps:
            return self.taken / self.total
        allowed = 60 * self.history.budget.amount * (_SHARE_IF_SET if self._set_steps else _SHARE)
        return max(self.taken / self.total, self.history.text_seconds / allowed)

    def step(self, progress: float) -> str:
        before = time.monotonic()
        self.keeper.note(self.learner.text_step(), self.taken)
        self.history.text_seconds += time.monotonic() - before
        return f"step {self.taken:,}"

    def save(self) -> None:
        """There is no model yet."""
        before = time.monotonic()
        self.keeper.checkpoint()
        self.saving_cost = time.monotonic() - before
