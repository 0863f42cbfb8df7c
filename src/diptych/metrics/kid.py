"""KID (Bińkowski et al., 2018): the unbiased MMD² with the kernel k(x, y) = (x·y / D + 1)³.

The libraries' versions average over random subsets, need equally many pictures on both sides,
and report the subsets' spread, which is zero for a small set. This takes every pair, in flat
memory. A test holds it to torchmetrics'.
"""

import numpy as np

from diptych.metrics.estimate import Estimate, groups_of, jackknife
from diptych.metrics.features import Features

_GROUPS = 20


def kernel_distance(real: Features, drawn: Features) -> Estimate:
    """mean k(real, real′) + mean k(drawn, drawn′) − 2 · mean k(real, drawn).

    No picture is paired with itself, even if it is on both sides, so a set scores 0 against itself.
    """
    groups = min(_GROUPS, len(real), len(drawn))
    tables = [_pair_sums(a, b, groups) for a, b in ((real, real), (drawn, drawn), (real, drawn))]

    def score(kept: np.ndarray) -> float:
        sums = [table[:, kept][:, :, kept].sum((1, 2)) for table in tables]
        if not all(pairs for _, pairs in sums):
            return 0.0
        within_real, within_drawn, across = (total / pairs for total, pairs in sums)
        return within_real + within_drawn - 2 * across

    everything = np.arange(groups)
    return jackknife(score(everything), [score(np.delete(everything, g)) for g in everything])


def _pair_sums(left: Features, right: Features, groups: int) -> np.ndarray:
    """(2, G, G): for each two groups, the sum of k over their pairs, and the number of those."""
    sums = np.zeros((2, groups, groups))
    left_groups, right_groups = (groups_of(len(side), groups) for side in (left, right))
    top = 0
    for x in left.blocks():
        edge = 0
        for y in right.blocks():
            dots = x @ y.T
            if left is right:
                counted = ~np.eye(len(x), len(y), top - edge, dtype=bool)
            else:
                squares = (x * x).sum(1)[:, None] + (y * y).sum(1)
                counted = squares - 2 * dots > 1e-9 * squares
            base = dots / x.shape[1] + 1
            rows = np.eye(groups)[left_groups[top : top + len(x)]]
            columns = np.eye(groups)[right_groups[edge : edge + len(y)]]
            sums[0] += rows.T @ (base * base * base * counted) @ columns
            sums[1] += rows.T @ counted @ columns
            edge += len(y)
        top += len(x)
    return sums
