"""Each score against a second implementation, or against a value that is known."""

import tracemalloc

import numpy as np
import pytest
import scipy.linalg
import torch
from scipy.spatial.distance import cdist
from scipy.stats import entropy
from torchmetrics.image.kid import poly_mmd

from diptych.metrics import distribution, features
from diptych.metrics.copying import measure_copying
from diptych.metrics.estimate import groups_of
from diptych.metrics.features import Features, write_rows
from diptych.metrics.kid import kernel_distance
from diptych.metrics.similarity import ranking_loss


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    monkeypatch.setattr(features, "_BLOCK", 37)


def cloud(count, seed, shift=0.0, width=12):
    return (np.random.default_rng(seed).standard_normal((count, width)) + shift).astype(np.float32)


def test_fid_against_scipys_matrix_root():
    real, drawn = cloud(200, 0), 1.5 * cloud(90, 1, shift=0.3)
    c1, c2 = np.cov(real.T), np.cov(drawn.T)
    wanted = np.square(real.mean(0) - drawn.mean(0)).sum()
    wanted += np.trace(c1 + c2 - 2 * scipy.linalg.sqrtm(c1 @ c2).real)
    found = distribution.frechet_distance(Features.of(real), Features.of(drawn))
    assert found.value == pytest.approx(wanted, rel=1e-5)


def test_fid_with_fewer_pictures_than_features():
    real, drawn = cloud(30, 0, width=200), cloud(20, 1, shift=0.1, width=200)
    a, b = ((x - x.mean(0)) / np.sqrt(len(x) - 1) for x in (real, drawn))
    wanted = np.square(real.mean(0) - drawn.mean(0)).sum() + (a * a).sum() + (b * b).sum()
    wanted -= 2 * np.linalg.norm(a @ b.T, "nuc")
    found = distribution.frechet_distance(Features.of(real), Features.of(drawn))
    assert found.value == pytest.approx(wanted, rel=1e-4)


def test_kid_against_torchmetrics():
    real, drawn = cloud(100, 0), cloud(100, 1, shift=0.4)
    wanted = poly_mmd(torch.tensor(real).double(), torch.tensor(drawn).double())
    assert kernel_distance(Features.of(real), Features.of(drawn)).value == pytest.approx(
        float(wanted)
    )


@pytest.mark.parametrize("score", [kernel_distance, distribution.frechet_distance])
@pytest.mark.parametrize("copies", [0, 20])
def test_a_set_scores_zero_against_itself(score, copies):
    real = cloud(30, 0, shift=1)[[*range(30), *[0] * copies]]
    assert score(Features.of(real), Features.of(real[::-1])).value == pytest.approx(0, abs=1e-6)


@pytest.mark.parametrize("score", [kernel_distance, distribution.frechet_distance])
def test_the_stated_error_is_the_real_one(score):
    found = [
        score(Features.of(cloud(150, 2 * k)), Features.of(cloud(100, 2 * k + 1, shift=0.4)))
        for k in range(60)
    ]
    values, errors = np.array(found).T
    assert np.sqrt(np.mean(errors**2)) == pytest.approx(values.std(), rel=0.3)


def test_inception_score_against_scipys_entropy():
    logits = 2 * cloud(500, 0)
    p, groups = scipy.special.softmax(logits.astype(float), 1), groups_of(500, 10)
    splits = [p[groups == group] for group in range(10)]
    wanted = np.mean([np.exp(entropy(part, part.mean(0), axis=1).mean()) for part in splits])
    found = distribution.inception_score(Features.of(logits), lambda x: x)
    assert found.value == pytest.approx(wanted)


def test_precision_and_recall_against_their_definition():
    real, drawn = cloud(80, 0), 0.5 * cloud(60, 1, shift=0.2)

    def inside(queries, others):
        radii = np.sort(cdist(others, others))[:, 3]
        return (cdist(queries, others) <= radii).any(1).mean()

    precision, recall = distribution.precision_and_recall(Features.of(real), Features.of(drawn))
    assert (precision.value, recall.value) == pytest.approx(
        (inside(drawn, real), inside(real, drawn))
    )
    assert precision.value > 0.9 > 0.5 > recall.value


def test_copies_are_counted_beside_the_control():
    training, held_out, fresh = (
        x / np.linalg.norm(x, axis=1, keepdims=True) for x in (cloud(400, k) for k in range(3))
    )

    def share(drawn):
        sides = ([Features.of(drawn)], [Features.of(held_out)], Features.of(training))
        return measure_copying(*sides).share.value

    assert share(fresh) == pytest.approx(0.05, abs=0.04)
    assert share(np.concatenate([training[:200], fresh[:200]])) == pytest.approx(0.525, abs=0.03)


def test_the_ranking_loss_by_hand():
    cosines = torch.tensor([[0.9, 0.8], [0.1, 0.5]])
    assert ranking_loss(cosines) == pytest.approx((0.2 - 0.9 + 0.8) + (0.2 - 0.5 + 0.8))


@pytest.mark.parametrize("score", [kernel_distance, distribution.frechet_distance])
def test_memory_does_not_follow_the_number_of_pictures(score, tmp_path):
    def peak(count):
        write_rows(tmp_path / str(count), [cloud(count, 1, width=256)])
        tracemalloc.start()
        score(Features.of(cloud(50, 0, width=256)), Features.stored(tmp_path / str(count), count))
        used = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return used

    # Both counts lie above the width. Past it, FID takes eigenvalues, whose workspace is of a fixed
    # size, but counts: NumPy allocates LAPACK's memory where tracemalloc sees it.
    assert peak(2400) - peak(400) < 2000 * 256 * 4 / 4
