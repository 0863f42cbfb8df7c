"""Each of the paper's losses against a value worked by hand."""

import math

import pytest
import torch

from diptych.recipes.paper import losses
from diptych.training.text_pretraining import joint_embedding

# R(d) = mean (d − 1)² and F(d) = mean d²
REAL = torch.tensor([1.0, 0.0])  # R = ½
WRONG = torch.tensor([3.0, -1.0])  # R = 4, F = 5
FAKE = torch.tensor([2.0, 0.5])  # R = ⅝, F = 2⅛


def score(*probabilities):
    return torch.tensor(probabilities).logit()


def test_the_text_critic():
    assert losses.text_critic(REAL, WRONG, FAKE).item() == 0.5 + (5 + 2.125) / 2


def test_the_image_critic_takes_a_mismatched_picture_as_real():
    assert losses.image_critic(REAL, WRONG, FAKE).item() == (0.5 + 4) / 2 + 2.125


def test_the_generator_wants_both_scores_at_one():
    assert losses.t2i((FAKE, WRONG)).item() == 0.625 + 4


def test_the_dual_term():
    real, fake = (score(0.5), score(0.25)), (score(0.2), score(0.9))
    assert losses.dual(losses.LOG, real, fake).item() == pytest.approx(
        -math.log(0.5 * 0.25 * 0.8 * 0.1)
    )
    assert losses.dual(losses.LOG, fake, real).item() == pytest.approx(
        -math.log(0.2 * 0.9 * 0.5 * 0.75)
    )


def test_the_cycle_terms():
    same, rebuilt = score(0.8, 0.5), score(0.25, 0.1)
    assert losses.cycle_critic(losses.LOG, same, rebuilt).item() == pytest.approx(
        -math.log(0.4 * 0.675) / 2
    )
    assert losses.LOG.as_real(rebuilt).item() == pytest.approx(-math.log(0.025) / 2)


def test_the_added_terms_by_least_squares():
    assert losses.dual(losses.SQUARES, (REAL, WRONG), (WRONG, FAKE)).item() == 0.5 + 4 + 5 + 2.125
    assert losses.cycle_critic(losses.SQUARES, REAL, FAKE).item() == 0.5 + 2.125


def test_the_pixel_cycles():
    picture, rebuilt = torch.zeros(1, 1, 2, 2), torch.tensor([[[[1.0, -1.0], [0.5, 0.0]]]])
    assert losses.PIXEL_CYCLES["l1"](rebuilt, picture).item() == 2.5 / 4
    assert losses.PIXEL_CYCLES["l2"](rebuilt, picture).item() == 2.25 / 4


def test_style_inversion_sums_over_the_code():
    found = torch.tensor([[3.0, 4.0], [0.0, 1.0]])
    assert losses.style_inversion(found, torch.zeros(2, 2)).item() == (25 + 1) / 2


def test_the_joint_embedding():
    pictures, texts = torch.eye(2), torch.tensor([[2.0, 0.5], [1.5, 1.0]])
    # s = [[2, 1.5], [0.5, 1]]. By picture: 0.5 and 0.5. By text: 0 and 1.5.
    assert joint_embedding(pictures, texts).item() == 2.5 / 4
