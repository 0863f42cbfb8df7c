"""A frozen ResNet-18, whose one pass over a picture feeds encoder, discriminators and losses.

It runs straight from the published weights, with batch norm folded in. Importing timm would
take longer than all the rest of a `generate` command; a test holds this to timm's result.
"""

import torch
import torch.nn.functional as F
from torch import Tensor
from torch.nn.utils.fusion import fuse_conv_bn_weights

from diptych.networks.pretrained import identity, load_weights

REPO = "timm/resnet18.a1_in1k"
CHANNELS = (64, 128, 256)
"""The channels of the first three maps, which are 16, 8 and 4 wide for a 64 px picture."""


class ImagenetInput:
    """Standardises pictures in [-1, 1] by ImageNet's mean and deviation."""

    def __init__(self, device: torch.device) -> None:
        figures = torch.tensor([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]], device=device)
        mean, deviation = figures[..., None, None]
        self.scale, self.shift = 0.5 / deviation, (0.5 - mean) / deviation

    def __call__(self, pictures: Tensor) -> Tensor:
        return pictures * self.scale + self.shift


class Backbone:
    """The first `stages` of ResNet-18."""

    def __init__(self, device: torch.device, stages: int = 3) -> None:
        self.stages = [f"layer{stage + 1}" for stage in range(stages)]
        weights = load_weights(REPO, lambda name: name.startswith(("conv1", "bn1", *self.stages)))
        self.identity = identity(REPO, weights)
        self.standardise = ImagenetInput(device)
        self.filters: dict[str, tuple[Tensor, Tensor]] = {}
        for key, weight in weights.items():
            if weight.ndim == 4:
                name = key.removesuffix(".weight")
                norm = name.replace("conv", "bn").replace("downsample.0", "downsample.1")
                mean, variance, scale, shift = (
                    weights[f"{norm}.{part}"]
                    for part in ("running_mean", "running_var", "weight", "bias")
                )
                fused, bias = fuse_conv_bn_weights(weight, None, mean, variance, 1e-5, scale, shift)
                self.filters[name] = (
                    fused.detach().to(device, memory_format=torch.channels_last),
                    bias.detach().to(device),
                )

    def __call__(self, pictures: Tensor) -> list[Tensor]:
        """The map after each stage, at a quarter, an eighth, ... of the pictures' size."""
        x = self._convolve("conv1", self.standardise(pictures), 2)
        x = F.max_pool2d(x, 3, 2, 1).relu()
        maps = []
        for stage in self.stages:
            x = self._block(f"{stage}.1", self._block(f"{stage}.0", x))
            maps.append(x)
        return maps

    def _block(self, name: str, x: Tensor) -> Tensor:
        shortcut = f"{name}.downsample.0"
        stride = 2 if shortcut in self.filters else 1
        y = self._convolve(f"{name}.conv2", self._convolve(f"{name}.conv1", x, stride).relu_(), 1)
        return y.add_(self._convolve(shortcut, x, 2) if stride == 2 else x).relu_()

    def _convolve(self, name: str, x: Tensor, stride: int) -> Tensor:
        weight, bias = self.filters[name]
        return F.conv2d(x, weight, bias, stride, weight.shape[-1] // 2)
