"""Scores of a whole set. The maths is torch-fidelity's; this feeds it in flat memory."""

from collections.abc import Callable

import numpy as np
import torch
from torch_fidelity.metric_fid import fid_statistics_to_metric
from torch_fidelity.metric_isc import isc_features_to_metric
from torch_fidelity.metric_prc import calculate_precision_recall_part

from diptych.metrics.estimate import Estimate, groups_of, jackknife, mean_of
from diptych.metrics.features import Features

NEIGHBOURS = 3
MOST_FOR_COVERAGE = 5_000
"""Precision and recall compare all pairs, so they take no more than this from each side."""

_FID_GROUPS = 5


def frechet_distance(real: Features, drawn: Features) -> Estimate:
    """‖m₁ − m₂‖² + tr(C₁ + C₂ − 2(C₁C₂)^½), in float64."""

    def score(left_out: int) -> float:
        kept = (side[groups_of(len(side), _FID_GROUPS) != left_out] for side in (real, drawn))
        (value,) = fid_statistics_to_metric(*map(_moments, kept), verbose=False).values()
        return max(value, 0.0)  # rounding can leave equal sets a hair below zero

    return jackknife(score(-1), [score(group) for group in range(_FID_GROUPS)])


def _moments(features: Features) -> dict[str, np.ndarray]:
    mean = sum(block.sum(0) for block in features.blocks()) / len(features)
    centred = (block - mean for block in features.blocks())
    scatter = sum(block.T @ block for block in centred)
    return {"mu": np.asarray(mean), "sigma": np.asarray(scatter) / (len(features) - 1)}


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
    return mean_of(np.array(scores))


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
