import pytest
import torch
import torch.nn.functional as F

from diptych.data import Frame
from diptych.networks.tokens import Tokens
from diptych.recipes.fast.config import FastNetworkConfig
from diptych.recipes.fast.encoders import StyleScale, TextHead
from diptych.recipes.fast.generator import Generator, upsampling_conv
from diptych.recipes.fast.prior import StylePrior

SMALL = FastNetworkConfig(width=16, style_channels=1, style_globals=2)
STYLE = 64 + 2


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def test_the_fused_upsampling_is_the_plain_one():
    x, weight = torch.randn(2, 3, 5, 5), torch.randn(4, 3, 3, 3)
    plain = F.conv2d(F.interpolate(x, scale_factor=2.0), weight, padding=1)
    torch.testing.assert_close(upsampling_conv(x, weight), plain)


def test_the_generator_cannot_draw_a_checkerboard():
    generator = Generator(SMALL, Frame(64, 64))
    with torch.no_grad():
        generator.to_pixels.weight.zero_()
        generator.to_pixels.bias.copy_(torch.tensor([1.0, -1, -1, 1]).repeat(3))
        drawn = generator(torch.randn(2, STYLE), torch.randn(2, SMALL.content_size))
    assert drawn.abs().max() < 1e-6


def test_the_map_keeps_its_power_however_loud_the_globals_are():
    raw = torch.cat([torch.randn(500, 64) * 0.1 + 7, torch.randn(500, 2) * 100], 1)
    scale = StyleScale(SMALL)
    style = scale(raw, measure=True)
    assert style[:, :64].square().mean() == pytest.approx(1, abs=0.01)
    assert style[:, 64:].square().mean() == pytest.approx(1, abs=0.01)
    torch.testing.assert_close(scale(raw[:3]), style[:3])


def test_padding_does_not_change_a_content():
    head, features = TextHead(SMALL, 8).eval(), torch.randn(1, 9, 8)
    short = head(Tokens(features[:, :4], torch.ones(1, 4, dtype=torch.bool)))
    torch.testing.assert_close(head(Tokens(features, torch.arange(9)[None] < 4)), short)


def test_the_prior_draws_one_subject_in_the_right_shares():
    places = torch.multinomial(torch.tensor([0.7, 0.2, 0.1]), 2000, replacement=True)
    prior = StylePrior(SMALL, STYLE)
    prior.fit(8 * F.one_hot(places, STYLE) + 0.1 * torch.randn(2000, STYLE))
    subjects = prior(torch.randn(1000, 1 + STYLE)) > 4
    assert (subjects.sum(1) == 1).all()
    assert subjects[:, :3].float().mean(0).tolist() == pytest.approx([0.7, 0.2, 0.1], abs=0.05)


def test_the_prior_keeps_no_pictures_own_style_and_variety_narrows_it():
    styles, prior = torch.randn(SMALL.prior_size, STYLE), StylePrior(SMALL, STYLE)
    prior.fit(styles)
    assert torch.cdist(prior.styles, styles).min() > 1
    noise = torch.randn(300, 1 + STYLE)
    plain, usual, wild = (prior(noise, variety) for variety in (0.0, 1.0, 2.0))
    torch.testing.assert_close(wild - usual, usual - plain)
    assert len(plain.unique(dim=0)) < 0.8 * len(usual.unique(dim=0))


@pytest.mark.parametrize("variety", [0.0, 1.0])
def test_the_prior_draws_the_styles_that_came_with_a_content(variety):
    kinds, prior = torch.arange(2000) % 4, StylePrior(SMALL, STYLE)
    contents = torch.eye(SMALL.content_size)
    prior.fit(8 * F.one_hot(kinds, STYLE) + torch.randn(2000, STYLE) / 2, contents[kinds])
    noise = torch.randn(200, 1 + STYLE)
    suited = prior(noise, variety, contents[kinds[:200]])
    assert torch.equal(suited[:, :4].argmax(1), kinds[:200])
    assert len(suited.unique(dim=0)) > 20
    assert prior(noise, variety)[:, :4].argmax(1).unique().tolist() == [0, 1, 2, 3]
