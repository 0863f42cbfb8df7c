"""Sampled styles suit the content, unless a layout is to be shared."""

import pytest
import torch
from support import same

import diptych
from diptych.training.source import config_from

PROMPTS = ["a red flower", "a white flower with thin petals"]


@pytest.fixture(scope="module")
def suiting(run):
    """A model in whose prior the two prompts share no style."""
    model = diptych.load(run, device="cpu")
    contents, prior = model.encode_text(PROMPTS), model.networks.prior
    prior.fit(
        torch.randn(64, model.networks.style_size), (contents - contents.flip(0)).repeat(32, 1)
    )
    prior.sharpness = 1e4
    return model


def drawn(model, suited):
    """Both prompts with seed 3, in the style that suits each of `suited`."""
    styles = model.sample_styles([3, 3], content=suited and model.encode_text(suited))
    return model.decode(styles, model.encode_text(PROMPTS, [3, 3]))


def test_each_prompt_gets_its_own_styles_in_any_batch(suiting):
    both = suiting.generate(PROMPTS, n=2, seed=2)
    assert same(both[1::2], drawn(suiting, PROMPTS))
    assert not same(both[1::2], drawn(suiting, PROMPTS[:1]))
    assert same(both[3:], suiting.generate(PROMPTS[1], seed=3))


def test_a_fixed_style_and_a_style_prompt_serve_every_prompt(suiting, capsys):
    assert same(suiting.generate(PROMPTS, seed=3, fix="style"), drawn(suiting, None))
    assert "add --style-prompt" in capsys.readouterr().err
    shared = suiting.generate(PROMPTS, seed=3, style_prompt=PROMPTS[0])
    assert same(shared, drawn(suiting, PROMPTS[:1]))


def test_a_content_picture_gets_a_style_that_suits_it(suiting, photos):
    content = suiting.encode(photos[0]).content
    expected = suiting.decode(suiting.sample_styles(0, content=content), content)
    assert same(suiting.generate(PROMPTS[0], content=photos[0])[1:], expected)


def test_a_style_prompt_is_refused_beside_a_style_picture(suiting, photos):
    with pytest.raises(diptych.UsageError, match="style prompt is for sampled styles"):
        suiting.generate("red", style=photos[0], style_prompt="white")


def test_a_run_from_a_model_that_ignores_the_prompt_does_not(flowers):
    assert flowers.config.networks.style_match == 0
    assert config_from(flowers.config, {}).networks.style_match == 20
    assert config_from(flowers.config, {"networks.prior_size": 64}).networks.prior_size == 64
