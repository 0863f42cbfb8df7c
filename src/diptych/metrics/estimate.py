"""A number with its uncertainty."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np


class Estimate(NamedTuple):
    value: float
    error: float
    """The standard error that comes from the choice of pictures."""


def mean_of(values: np.ndarray | Sequence[float]) -> Estimate:
    """The mean of independent values."""
    values = np.asarray(values, np.float64)
    return Estimate(float(values.mean()), float(values.std(ddof=1) / np.sqrt(len(values))))


def jackknife(value: float, without_each: Sequence[float]) -> Estimate:
    """`value`, with the error shown by working it out again without each of G equal groups.

    error² = (G − 1) · the mean over g of (without_each[g] − their mean)²
    """
    return Estimate(float(value), float(np.sqrt((len(without_each) - 1) * np.var(without_each))))


def groups_of(count: int, groups: int) -> np.ndarray:
    """A group for each of `count` pictures: equal in size, and unrelated to their order."""
    return np.random.default_rng(0).permutation(count) % groups
