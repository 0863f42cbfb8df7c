import pytest
import torch
from torch import nn

from diptych.recipes.fast.muon import MuonAdam, groups, orthogonalised


def test_uneven_directions_come_out_about_even_and_unturned():
    torch.manual_seed(0)
    left, right = torch.linalg.qr(torch.randn(32, 32)).Q, torch.linalg.qr(torch.randn(90, 32)).Q
    matrix = left * torch.logspace(0, -1.3, 32) @ right.T
    small, large, nothing = orthogonalised([1e-5 * matrix, 1e3 * matrix, 0 * matrix])
    sizes = left.T @ large @ right
    assert 0.6 < sizes.diagonal().min() < sizes.diagonal().max() < 1.25
    torch.testing.assert_close(sizes, sizes.diagonal().diag(), atol=5e-3, rtol=0)
    torch.testing.assert_close(small, large, atol=5e-3, rtol=0)
    assert not nothing.any()


@pytest.mark.parametrize("shape", [(40, 8, 3), (100, 32, 1)])
def test_a_filter_moves_by_muon_and_its_bias_by_adam(shape):
    torch.manual_seed(0)
    outputs, inputs, side = shape
    layer = nn.Conv2d(inputs, outputs, side).to(memory_format=torch.channels_last)
    weight, bias = (parameter.detach().clone() for parameter in layer.parameters())
    layer(torch.randn(64, inputs, 5, 5)).sin().sum().backward()
    gradient, slope = layer.weight.grad.flatten(1).clone(), layer.bias.grad.clone()
    MuonAdam(*groups([layer], (0.01, 0.9), (0.5, 0.9))).step()

    u, _, v = torch.linalg.svd(gradient, full_matrices=False)
    moved = (weight - layer.weight.detach()).flatten(1)
    assert torch.cosine_similarity(moved.flatten(), (u @ v).flatten(), 0) > 0.97
    assert moved.square().mean().sqrt() == pytest.approx(0.002, rel=0.2)
    torch.testing.assert_close(bias - layer.bias.detach(), 0.5 * slope.sign())
