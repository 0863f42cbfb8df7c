"""Scores of a whole set, in flat memory. The maths of all but FID is torch-fidelity's."""

from collections.abc import Callable

import numpy as np
import torch
from torch_fidelity.metric_isc import isc_features_to_metric
from torch_fidelity.metric_prc import calculate_precision_recall_part

from diptych.metrics.estimate import Estimate, groups_of, jackknife, mean_of
from diptych.metrics.features import Features

NEIGHBOURS = 3
MOST_FOR_COVERAGE = 5_000
"""Precision and recall compare all pairs, so they take no more than this from each side."""

_FID_GROUPS = 5


def frechet_distance(real: Features, drawn: Features) -> Estimate:
    """‖m₁ − m₂‖² + tr(C₁ + C₂ − 2(C₁C₂)^½), in float64.

    With C = RᵀR, the trace of the root is the sum of the singular values of R₁R₂ᵀ. That is exact
    where few samples leave C singular, and far quicker there than the libraries' eigenvalues.
    """

    def score(left_out: int) -> float:
        kept = (side[groups_of(len(side), _FID_GROUPS) != left_out] for side in (real, drawn))
        (mean, root), (other_mean, other_root) = map(_moments, kept)
        traces = np.square(root).sum() + np.square(other_root).sum()
        shared = np.linalg.svd(root @ other_root.T, compute_uv=False).sum()
        value = np.square(mean - other_mean).sum() + traces - 2 * shared
        return max(float(value), 0.0)  # rounding can leave equal sets a hair below zero

    return jackknife(score(-1), [score(group) for group in range(_FID_GROUPS)])


def _moments(features: Features) -> tuple[np.ndarray, np.ndarray]:
    """The mean, and an R with RᵀR the covariance and no more rows than samples or features."""
    mean = np.asarray(sum(block.sum(0) for block in features.blocks()) / len(features))
    centred = ((block - mean) / np.sqrt(len(features) - 1) for block in features.blocks())
    if len(features) <= len(mean):
        return mean, np.concatenate(list(centred))
    variances, axes = np.linalg.eigh(np.asarray(sum(block.T @ block for block in centred)))
    return mean, (axes * np.sqrt(variances.clip(0))).T


def inception_splits(count: int) -> int:
    """The usual ten, or fewer for a small set: a split's size is a ceiling on its score."""
    return min(10, max(2, count // 50))


def inception_score(drawn: Features, logits: Callable[[np.ndarray], np.ndarray]) -> Estimate:
    """exp(mean KL(p(y|x) ‖ p(y))), averaged over shuffled splits."""
    splits = inception_splits(len(drawn))
    groups, scores = groups_of(len(drawn), splits), []
    for split in range(splits):
        judged = np.concatenate([logits(block) for block in drawn[groups == split].blocks()])
        scores.append(isc_features_to_metric(torch.tensor(judged), 1)["inception_score_mean"])
    return mean_of(scores)


def precision_and_recall(real: Features, drawn: Features) -> tuple[Estimate, Estimate]:
    """The share of drawn pictures that lie among the real ones, and the reverse (Kynkäänniemi et
    al., 2019). The errors are binomial, and so leave out the other side's sampling."""
    sides = [side.at_most(MOST_FOR_COVERAGE).read() for side in (drawn, real)]
    shares = calculate_precision_recall_part(*map(torch.from_numpy, sides), NEIGHBOURS, 1000)
    precision, recall = (
        Estimate(share, (share * (1 - share) / len(side)) ** 0.5)
        for share, side in zip(shares, sides, strict=True)
    )
    return precision, recall
