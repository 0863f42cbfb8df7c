import math

import pytest
import torch

from diptych.recipes.fast.losses import (
    alignment,
    hinge,
    info_nce,
    mean_square_cosine,
    mismatch,
    precision_gain,
    root_mean_square,
)


def test_hinge():
    assert hinge(torch.tensor([2.0, 0.5]), torch.tensor([-3.0, 1.0])) == 0.25 + 1


def test_info_nce():
    queries, keys = torch.tensor([[3.0, 0]]), torch.tensor([[1.0, 1], [2, 0]])
    right, wrong = math.exp(8 / math.sqrt(2)), math.exp(8)
    assert info_nce(queries, keys) == pytest.approx(-math.log(right / (right + wrong)))


def test_alignment_pulls_even_when_all_captions_are_the_same():
    said = torch.ones(2, 2)
    assert alignment(said, said) == pytest.approx(math.log(2))
    assert alignment(-said, said) == pytest.approx(math.log(2) + 0.5 * 4)


def test_root_mean_square_is_taken_per_picture():
    gaps = torch.tensor([[3.0, -3, 3, 3], [0, 0, 0, 2]]).view(2, 1, 2, 2)
    assert root_mean_square(gaps) == pytest.approx((3 + 1) / 2, abs=1e-3)


def test_precision_gain():
    errors = torch.tensor([0.7, 0.35, 0.175, 0.0])
    assert precision_gain(errors).tolist() == pytest.approx([1, 1, 4, 12])


def test_mismatch_spares_captions_that_are_the_same():
    def scores(content):
        return torch.ones(2, 3)

    assert mismatch(scores, torch.eye(2)) == pytest.approx(0.5 * 2)
    assert mismatch(scores, torch.ones(2, 2)) == pytest.approx(0, abs=1e-6)


def test_mean_square_cosine():
    assert mean_square_cosine(torch.tensor([[1.0, 0], [-2, 0], [0, 3]])) == pytest.approx(2 / 6)
