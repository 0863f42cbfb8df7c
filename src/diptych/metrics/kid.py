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

    No picture is paired with itself, even if it is on both sides: a set scores 0 against itself.
    """
    groups = min(_GROUPS, len(real), len(drawn))
    within_real, real_copies = _pair_sums(real, real, groups)
    within_drawn, drawn_copies = _pair_sums(drawn, drawn, groups)
    across, _ = _pair_sums(real, drawn, groups, (real_copies, drawn_copies))

    def score(kept: np.ndarray) -> float:
        sums = [t[:, kept][:, :, kept].sum((1, 2)) for t in (within_real, within_drawn, across)]
        if not all(pairs for _, pairs in sums):
            return 0.0
        return float(np.dot([total / pairs for total, pairs in sums], [1, 1, -2]))

    everything = np.arange(groups)
    return jackknife(score(everything), [score(np.delete(everything, g)) for g in everything])


def _pair_sums(
    left: Features, right: Features, groups: int, copies: tuple[np.ndarray, ...] = ()
) -> tuple[np.ndarray, np.ndarray]:
    """For each two groups, the sum of k over their pairs and the number of those, as (2, G, G);
    and how many equals each left row has on the right.

    With no `copies`, both sides are one set. Otherwise they give each row's equals within its own
    side: of the a·b pairs of a picture that the sides hold a and b times, min(a, b) are left out.
    """
    sums, equals = np.zeros((2, groups, groups)), np.zeros(len(left))
    left_groups, right_groups = (groups_of(len(side), groups) for side in (left, right))
    for rows, x in left.placed_blocks():
        for columns, y in right.placed_blocks():
            dots, squares = x @ y.T, (x * x).sum(1)[:, None] + (y * y).sum(1)
            equal = squares - 2 * dots <= 1e-9 * squares
            equals[rows] += equal.sum(1)
            if copies:
                weights = 1 - equal / np.maximum.outer(copies[0][rows], copies[1][columns])
            else:
                weights = 1 - np.eye(len(x), len(y), rows.start - columns.start)
            base = dots / x.shape[1] + 1
            down, along = np.eye(groups)[left_groups[rows]], np.eye(groups)[right_groups[columns]]
            sums[0] += down.T @ (base * base * base * weights) @ along
            sums[1] += down.T @ weights @ along
    return sums, equals
