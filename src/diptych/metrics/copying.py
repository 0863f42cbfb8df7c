"""Whether samples sit closer to training pictures than new real pictures do."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from diptych.metrics.estimate import Estimate, mean_of
from diptych.metrics.features import Features

CONTROL_SHARE = 0.05


class Copying(NamedTuple):
    share: Estimate
    """The share of samples nearer to a training picture than 95% of the held-out pictures."""

    distance: Estimate
    """The mean distance from a sample to its nearest training picture."""

    control_distance: Estimate
    """The same from a held-out picture."""


def measure_copying(
    drawn: Sequence[Features], held_out: Sequence[Features], training: Features
) -> Copying:
    """Each side comes in several views, such as plain and mirrored, and the nearest one counts."""
    near, control = (
        np.min([_nearest(view, training) for view in views], 0) for views in (drawn, held_out)
    )
    # The slack counts an exact copy even where held-out pictures are duplicates themselves.
    bar = np.quantile(control, CONTROL_SHARE) + 1e-3
    share = mean_of(near <= bar)
    # The bar is itself an estimate, whose error is that of a 5% share of the control.
    error = np.hypot(share.error, (CONTROL_SHARE * (1 - CONTROL_SHARE) / len(control)) ** 0.5)
    return Copying(Estimate(share.value, float(error)), mean_of(near), mean_of(control))


def _nearest(queries: Features, training: Features) -> np.ndarray:
    """Euclidean distances to the nearest training row, for rows of length 1."""
    cosines = [
        np.max([(block @ others.T).max(1) for others in training.blocks()], 0)
        for block in queries.blocks()
    ]
    return np.sqrt(np.maximum(2 - 2 * np.concatenate(cosines), 0))
