import math

import pytest
import torch
from torch import nn

from diptych.networks.char_cnn_rnn import CharCnnRnn, one_hot, slots_of
from diptych.recipes.building import build_networks
from diptych.recipes.configs import make_config
from diptych.recipes.paper.discriminators import TextDiscriminator
from diptych.recipes.paper.distributions import Bernoulli, Gaussian
from diptych.recipes.paper.networks import HdganNetworks

CPU = torch.device("cpu")


def count(network):
    return sum(weight.numel() for weight in network.parameters())


def narrow(recipe, **settings):
    config = make_config({"recipe": recipe, "networks.width": 16, "size": 32} | settings)
    return build_networks(config, CPU).eval()


def test_the_full_networks_have_hdgans_parameter_counts():
    config = make_config({"recipe": "hdgan", "text.encoder": "precomputed"})
    with torch.device("meta"):
        assert count(HdganNetworks(config, CPU)) == 40_634_880
        assert count(TextDiscriminator(config.networks.width, config.size, 1024)) == 8_510_466


def test_the_full_encoder_has_a_feature_of_1024_numbers():
    networks = build_networks(make_config({"recipe": "paper"}), CPU)
    assert networks.encoder[:-1](torch.zeros(2, 3, 64, 64)).shape == (2, 1024)
    assert [code.shape[1] for code in networks.encode(torch.zeros(2, 3, 64, 64))] == [100, 128]


def test_weights_start_as_hdgans_do():
    layers = list(narrow("hdgan", **{"networks.width": 64}).generator.modules())
    filters = torch.cat([m.weight.flatten() for m in layers if isinstance(m, nn.Conv2d)])
    scales = torch.cat([m.weight for m in layers if isinstance(m, nn.BatchNorm1d | nn.BatchNorm2d)])
    assert filters.std().item() == pytest.approx(0.02, rel=0.02)
    assert (scales.mean().item(), scales.std().item()) == pytest.approx((1, 0.02), abs=0.002)


@pytest.mark.parametrize(("z", "used"), [("sampled", True), ("fixed", False), ("removed", False)])
def test_only_a_sampled_z_reaches_the_generator(z, used):
    networks = narrow("hdgan", **{"networks.z": z})
    content = torch.ones(1, 128)
    first, second = (networks.decode(torch.full((1, 100), v), content) for v in (0.0, 1.0))
    assert torch.equal(first, second) != used
    assert networks.generator.stem[0].in_features == (128 if z == "removed" else 228)


def test_the_gaussian_by_hand():
    parameters = torch.tensor([[1.0, 0.0, 0.0, math.log(2)]])  # μ = (1, 0), σ = (1, 2)
    assert Gaussian().sample(parameters, torch.tensor([[0.5, -1.0]])).tolist() == [[1.5, -2.0]]
    # A mean over the two numbers, not a sum: ½·1 and ½·3 − log 2.
    assert Gaussian().kl(parameters).item() == pytest.approx((0.5 + 1.5 - math.log(2)) / 2)


def test_the_bernoulli_by_hand():
    logits = torch.tensor([[math.log(3), 0.0]])  # p = (¾, ½)
    divergence = 0.75 * math.log(1.5) + 0.25 * math.log(0.5)
    assert Bernoulli().kl(logits).item() == pytest.approx(divergence / 2, abs=1e-6)
    assert Bernoulli().kl(torch.tensor([[200.0]])).item() == pytest.approx(math.log(2))

    logits.requires_grad_()
    noise = torch.randn(20_000, 2, generator=torch.Generator().manual_seed(0))
    codes = Bernoulli().sample(logits, noise)
    assert set(codes.flatten().tolist()) == {0.0, 1.0}
    assert codes.mean(0).tolist() == pytest.approx([0.75, 0.5], abs=0.01)
    codes.mean(0).sum().backward()
    assert logits.grad[0].tolist() == pytest.approx([0.75 * 0.25, 0.25], abs=1e-4)


def test_both_kinds_of_content_are_binary_under_the_bernoulli_constraint():
    networks = narrow("paper", **{"networks.content": "bernoulli"})
    said = networks.sample_content(
        networks.condition(networks.text(["a", "b"])), torch.randn(2, 128)
    )
    seen = networks.encode(torch.rand(2, 3, 32, 32)).content
    assert set(torch.cat([said, seen]).flatten().tolist()) == {0.0, 1.0}


def test_characters_take_reeds_slots():
    (characters,) = one_hot(slots_of(["Ab-é z"]))
    assert characters.shape == (70, 201)
    slots, places = characters.nonzero().T
    assert dict(zip(places.tolist(), (slots + 1).tolist(), strict=True)) == {
        0: 1,
        1: 2,
        2: 60,
        4: 70,
        5: 26,
    }


def test_the_char_cnn_rnn_has_reeds_shapes():
    encoder, x, shapes = CharCnnRnn(512), one_hot(slots_of(["a bird"])), []
    for layer in encoder.convolutions:
        x = layer(x)
        shapes += [tuple(x.shape[1:])] * isinstance(layer, nn.MaxPool1d)
    assert shapes == [(384, 66), (512, 21), (256, 8)]
    assert encoder(["a bird"]).mean().shape == (1, 1024)
    assert max(weight.abs().max() for weight in encoder.parameters()) <= 0.08


def test_the_char_cnn_rnn_owns_up_to_what_it_does_not_read():
    encoder = CharCnnRnn(16)
    assert encoder.tokenise("A red\tflower!").unread == ""
    assert encoder.tokenise("花 " + "a" * 199 + "end").unread == "花end"
