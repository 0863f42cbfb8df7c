"""How long a run goes on."""

import math
from dataclasses import dataclass
from typing import Literal

from diptych.config import Config
from diptych.config.base import BUDGET_UNITS
from diptych.data import Dataset
from diptych.runtime.errors import UsageError


@dataclass(frozen=True)
class Budget:
    """The whole of a run's allowance, over all the commands that work on it."""

    unit: Literal["minutes", "steps", "epochs"]
    amount: float

    def __str__(self) -> str:
        return f"--{self.unit} {self.amount:.12g}"

    def steps(self, pictures: int, batch: int) -> int | None:
        """The number of steps that this allows, or None if that is up to the clock."""
        if self.unit == "minutes":
            return None
        return math.ceil(self.amount * pictures / batch if self.unit == "epochs" else self.amount)


def default_budget(config: Config, dataset: Dataset) -> Budget:
    """The recipe's own. The paper gives COCO a third of the epochs."""
    unit, amount = config.default_budget
    return Budget(unit, amount / 3 if unit == "epochs" and dataset.is_coco else amount)


def choose_budget(amounts: dict[str, object]) -> Budget | None:
    """The one budget among `amounts`, which are by unit and None where not given."""
    given = [unit for unit in BUDGET_UNITS if amounts.get(unit) is not None]
    if len(given) > 1:
        raise UsageError(f"Both {given[0]} and {given[1]} are given. Choose one budget.")
    if not given:
        return None
    unit = given[0]
    try:
        amount = float(str(amounts[unit]))
    except ValueError:
        amount = math.nan
    if not 0 < amount < math.inf or (unit == "steps" and not amount.is_integer()):
        kind = "whole number" if unit == "steps" else "number"
        raise UsageError(f"{unit} is {amounts[unit]}. Use a {kind} above 0.")
    return Budget(unit, amount)  # type: ignore[arg-type]
