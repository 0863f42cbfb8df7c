"""From a study's points to one figure for each experiment and score."""

from collections.abc import Sequence

import numpy as np

from diptych.experiments.study.folder import Point
from diptych.metrics.estimate import Estimate, mean_of

Results = dict[str, dict[str, Estimate]]
"""By experiment, and then by score."""


def pooled(points: Sequence[Point]) -> dict[str, Estimate]:
    """The mean of each score. Its error joins the sampling error, which the points share, with the
    standard error between them."""
    found = {}
    for name in points[0]["scores"]:
        values = [point["scores"][name] for point in points]
        if None not in values:
            sampling = np.mean([point["errors"].get(name, 0.0) for point in points])
            between = mean_of(values).error if len(values) > 1 else 0.0
            found[name] = Estimate(float(np.mean(values)), float(np.hypot(sampling, between)))
    return found


def late_results(points: dict[str, list[Point]], late: Sequence[float]) -> Results:
    """Over all seeds and late points."""
    return {name: pooled([p for p in own if p["share"] in late]) for name, own in points.items()}
